/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_EVENTS_PROBE_H
#define PL_EVENTS_PROBE_H

#include "events/event.h"

enum probe_result {
	PROBE_RUNS,
	PROBE_FAILS,
	PROBE_DENIED,	/* this user may not try */
};

typedef enum probe_result (*probe_fn)(struct event *const *events, guint nr, GError **err);

/*
 * Finds out whether hardware events really count together, on each type of core that has them,
 * beside whatever holds a counter for good, such as the NMI watchdog. The first event leads. A user
 * who may not count a whole CPU probes on the calling thread instead.
 */
enum probe_result events__probe(struct event *const *events, guint nr, GError **err);

/* One group, pinned to one CPU's PMU. It keeps its counters until it is released. */
struct cpu_probe {
	enum probe_result result;
	bool opened;		/* if so and it failed, it lacks only free counters */
	bool excludes_guests;	/* the PMU made it leave out what runs in virtual machines */
	int *fds;
	guint nr_fds;
};

enum probe_result cpu_probe__run(struct cpu_probe *probe, struct event *const *events, guint nr,
				 int cpu, GError **err);
void cpu_probe__release(struct cpu_probe *probe);

/* Whether the events have the same encodings on both CPUs, so that one probe serves for both. */
bool events__same_on(struct event *const *events, guint nr, int cpu, int other);

/* False where the kernel lets this user open no event at all, as Debian's and Ubuntu's do. */
bool events__may_probe(void);

/* Stands in for events__probe() then: a group runs if it is no larger than the PMU seems to be. */
enum probe_result events__guess(struct event *const *events, guint nr, GError **err);
unsigned int events__guessed_counters(void);

#endif
