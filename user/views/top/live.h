/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A collector in a process of its own, with rotated files in a temporary directory. A terminal
 * that stalls cannot hold it up, and it removes the files even if top is killed.
 */
#ifndef PL_VIEWS_TOP_LIVE_H
#define PL_VIEWS_TOP_LIVE_H

#include <glib.h>
#include <stdbool.h>

struct live;

/* The child calls @record, a verb, with @args and the options that say where to write. */
struct live *live__start(int (*record)(int argc, char **argv, GError **err), GPtrArray *args,
			 GError **err);
bool live__is_running(struct live *live);

/* The files as of now, NULL-terminated. */
char **live__paths(const struct live *live);

/* Frees @live. Fails if the collector did, or had ended by itself. */
int live__stop(struct live *live, GError **err);

#endif
