/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_EVENTS_TRACEPOINTS_H
#define PL_EVENTS_TRACEPOINTS_H

#include <glib.h>

/* The events directory of tracefs under @root. */
char *tracepoints__dir(const char *root, GError **err);

/* The id of "system:name", or -1. */
gint64 tracepoints__id(const char *dir, const char *name);

/* Appends, newly allocated, each "system:name" that @pattern matches. It may hold * and ?. */
void tracepoints__match(const char *dir, const char *pattern, GPtrArray *names);

#endif
