/* SPDX-License-Identifier: GPL-2.0 */
/* The CPUs on which a group of hardware events can count, found by trying it on each type of core. */
#ifndef PL_EVENTS_GROUP_CPUS_H
#define PL_EVENTS_GROUP_CPUS_H

#include "events/event.h"

struct group_cpus {
	char *list;		/* as in "0-3,8", and empty for none; NULL if all that were tried */
	bool everywhere;	/* it is known to run on every CPU, those that are offline too */
	bool excludes_guests;	/* the PMU made it leave out what runs in virtual machines */
	char *reason;		/* why not on the others, if there is a @list */

	/* private */
	const GPtrArray *events;
	GArray *tried, *running;
	GArray *probes;
};

/*
 * Fails if no CPU can even open the group, unless it is optional. A pinned group keeps its
 * counters until group_cpus__release_pmu(), so that the groups tried after it compete with it.
 */
struct group_cpus *group_cpus__new(const GPtrArray *events, GError **err);
void group_cpus__release_pmu(struct group_cpus *group);
void group_cpus__free(struct group_cpus *group);

/* Tries the group now if @cpu was offline before. */
bool group_cpus__has(const struct group_cpus *group, int cpu);

/* A sentence for the user on where it does not count, and why; NULL if it counts everywhere. */
char *group_cpus__describe(const struct group_cpus *group);

/* The group as -e spells it. */
char *event_group__name(const GPtrArray *events);

#endif
