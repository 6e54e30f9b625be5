/* SPDX-License-Identifier: GPL-2.0 */
/* How long CPU quotas held cgroups back. The kernel has no tracepoint for it, so this polls. */
#ifndef PL_RECORD_THROTTLING_H
#define PL_RECORD_THROTTLING_H

#include "machine/cgroups.h"
#include "record/counts.h"

struct throttling;

/* Whether CGROUP_MOUNT has all of cgroup v2. */
bool throttling__is_available(void);

/* Reads what each cgroup has so far. */
struct throttling *throttling__new(void);
void throttling__free(struct throttling *throttling);

/* Says that a followed thread ran in @cgroup. Only such cgroups and their ancestors are read. */
void throttling__watch(struct throttling *throttling, struct cgroups *cgroups, uint64_t cgroup);
void throttling__end_interval(struct throttling *throttling, struct cgroups *cgroups,
			      struct counts *counts);

#endif
