/* SPDX-License-Identifier: GPL-2.0 */
/* Names for graphs and exports, which have no way to show a null. Free those that are not const. */
#ifndef PL_QUERY_LABELS_H
#define PL_QUERY_LABELS_H

#include "store/profile.h"

char *label__cgroup(const struct cgroup *cgroup);
const char *label__comm(const struct thread *thread);

/* Code without a symbol is named after its binary: "[libfoo.so]". */
char *label__function(const struct profile_location *location);

#endif
