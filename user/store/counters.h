/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording's counters, and the events that they count. "Values" are always the time on a CPU,
 * then one raw count for each counter.
 */
#ifndef PL_STORE_COUNTERS_H
#define PL_STORE_COUNTERS_H

#include <glib.h>

#include "store/rows.h"

#define COUNTERS_MAX	512
#define VALUE_ON_CPU	0

/* The first release read a group's clock a moment after the time. Within this, they are equal. */
#define CLOCK_TOLERANCE	0.005

/* One counter of an event. The numbers are indexes into values. */
struct event_source {
	unsigned int value;
	unsigned int clock;	/* its time on the PMU; VALUE_ON_CPU if it is never multiplexed */
	unsigned int enabled;	/* the time on CPUs that have it; VALUE_ON_CPU if all do */
	const char *cpus;	/* as in struct counter */
};

struct recorded_event {
	const char *name;
	struct event_source *sources;	/* one for each group that it is in */
	unsigned int nr_sources;
	bool multiplexed;
	bool is_time;			/* counts nanoseconds */
};

struct counter_set {
	struct counter *counters;
	unsigned int nr_counters;
	unsigned int nr_values;		/* nr_counters + 1 */
	struct recorded_event *events;	/* each name once, without the groups' clocks */
	unsigned int nr_events;
};

struct estimate {
	uint64_t count;		/* scaled to the whole time on the CPUs that have the event */
	uint64_t raw;
	double scale;		/* by how much; 1 if @count is exact */
	double coverage;	/* the part of the time on any CPU in which it was counted */
	bool counted;		/* if not, @count means nothing */
};

static inline bool event_name__is_time(const char *name)
{
	return g_str_has_prefix(name, "cpu-clock") || g_str_has_prefix(name, "task-clock");
}

struct counter_set *counter_set__new(const struct counter *counters, unsigned int nr);
void counter_set__free(struct counter_set *set);
bool counter_set__equal(const struct counter_set *a, const struct counter_set *b);

/* An exact match, or else one in another case. NULL if there is none. */
const struct recorded_event *counter_set__find(const struct counter_set *set, const char *name);

/* The source of one counter, for a caller that wants the counts of one particular group. */
struct event_source counter_set__source(const struct counter_set *set, unsigned int counter);

struct estimate event_source__estimate(const struct event_source *source, const uint64_t *values);
struct estimate recorded_event__estimate(const struct recorded_event *event,
					 const uint64_t *values);

static inline void values__add(uint64_t *sum, const uint64_t *values, unsigned int nr_values)
{
	for (unsigned int i = 0; i < nr_values; i++)
		sum[i] += values[i];
}

#endif
