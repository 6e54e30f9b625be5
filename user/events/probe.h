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
 * beside whatever holds a counter for good, such as the NMI watchdog. It counts the calling
 * thread, which needs less privilege than recording. The first event leads.
 */
enum probe_result events__probe(struct event *const *events, guint nr, GError **err);

/* False where the kernel lets this user open no event at all, as Debian's and Ubuntu's do. */
bool events__may_probe(void);

/* Stands in for events__probe() then: a group runs if it is no larger than the PMU seems to be. */
enum probe_result events__guess(struct event *const *events, guint nr, GError **err);
unsigned int events__guessed_counters(void);

#endif
