/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel as a source: the module's records, perf's samples, and /proc. */
#ifndef PL_SOURCE_LIVE_H
#define PL_SOURCE_LIVE_H

#include "source/kernel_maps.h"
#include "source/rings.h"
#include "source/session.h"
#include "source/wait_stacks.h"

struct live_source {
	struct source source;
	struct session *session;
	struct rings *rings;		/* NULL until sampling starts */
	struct wait_stacks *wait_stacks;	/* NULL unless the caller sets it */

	/* private */
	struct kernel_maps *kernel_maps;	/* NULL unless mappings are recorded */
	guint watch;
	bool readable;
};

/* Finds the module and checks that we may use it. */
int live_source__connect(struct live_source *live, GError **err);

/* Starts the module's session, and watches it from GLib's default main context. */
int live_source__open(struct live_source *live, const struct session_params *params, GError **err);

/* Chooses the event if @sampling has none. */
int live_source__start_sampling(struct live_source *live, struct sampling *sampling, GError **err);

/* Runs the main loop once, sleeping unless a wake-up is pending already. */
int live_source__wait(struct live_source *live, GError **err);

/* Works on a zeroed or closed source too. */
void live_source__close(struct live_source *live);

#endif
