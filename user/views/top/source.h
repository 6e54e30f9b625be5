/* SPDX-License-Identifier: GPL-2.0 */
/* The recording that top shows, which may be growing. */
#ifndef PL_VIEWS_TOP_SOURCE_H
#define PL_VIEWS_TOP_SOURCE_H

#include "store/recording.h"
#include "views/top/live.h"

/* Set one of the first two, and zero the rest. */
struct source {
	char **paths;
	struct live *live;

	/* private */
	struct recording *rec;
	bool is_finished;
	uint64_t fingerprint;
};

/* Whether the files have changed since this was last asked. */
bool source__has_changed(struct source *source);

/* Valid until source__put(). Returns NULL without an error while a collector has no file yet. */
struct recording *source__get(struct source *source, GError **err);
void source__put(struct source *source);

void source__release(struct source *source);

#endif
