/* SPDX-License-Identifier: GPL-2.0 */
/* The recording that top shows, which may be growing. */
#ifndef PL_VIEWS_TOP_INPUT_H
#define PL_VIEWS_TOP_INPUT_H

#include "store/recording.h"
#include "views/top/live.h"

/* Set one of the first two, and zero the rest. */
struct input {
	char **paths;
	struct live *live;

	/* private */
	struct recording *rec;
	bool is_finished;
	uint64_t fingerprint;
};

/* Whether the files have changed since this was last asked. */
bool input__has_changed(struct input *input);

/* Valid until input__put(). Returns NULL without an error while a collector has no file yet. */
struct recording *input__get(struct input *input, GError **err);
void input__put(struct input *input);

void input__release(struct input *input);

#endif
