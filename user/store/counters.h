/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording's counters, and the events that they count. "Values" are always the time on a CPU,
 * then one raw count for each counter, and then each stat that the recording has. A stat is held as
 * its value plus one, so that zeroed values say that it was not counted.
 */
#ifndef PL_STORE_COUNTERS_H
#define PL_STORE_COUNTERS_H

#include <glib.h>
#include <json.h>

#include "store/rows.h"

#define COUNTERS_MAX	512
#define VALUES_MAX	(COUNTERS_MAX + NR_TASK_STATS)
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
	unsigned int nr_counters;	/* stats included */
	unsigned int nr_values;		/* nr_counters + 1 */
	unsigned int nr_stats;
	unsigned int stat_values[NR_TASK_STATS];	/* where each is in values; 0 if it is not */
	unsigned int stat_groups;	/* a bit for each enum stat_group that it has */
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
	return g_str_has_prefix(name, "cpu-clock") || g_str_has_prefix(name, "task-clock") ||
	       !g_strcmp0(name, WAITS_EVENT);
}

/* Appends the stored stats of @groups, a bit for each enum stat_group, to an array of counters. */
void counters__append_stats(GArray *counters, unsigned int groups);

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

/* Whether views can show @stat for this recording. */
static inline bool counter_set__shows(const struct counter_set *set, enum task_stat stat)
{
	return stat && set->stat_groups & 1U << stat_infos[stat].group &&
	       !task_stat__is(stat, STAT_IS_BUCKET);
}

/* Returns false if @stat was not counted for the row with @values. */
bool counter_set__stat(const struct counter_set *set, enum task_stat stat, const uint64_t *values,
		       uint64_t *value);

/* Where these are in a row's values, for the page's metrics.js. NULL for a computed stat. */
struct json_object *event_source__to_json(const struct event_source *source);
struct json_object *counter_set__stat_to_json(const struct counter_set *set, enum task_stat stat);

/* The number of values before the stats. Only these are in the balance of the CPUs. */
static inline unsigned int counter_set__nr_counts(const struct counter_set *set)
{
	return set->nr_values - set->nr_stats;
}

/* Adds @amount to a stat as it is held in values. */
static inline void task_stat__add(enum task_stat stat, uint64_t *held, uint64_t amount)
{
	if (task_stat__is(stat, STAT_IS_MAX))
		*held = MAX(*held, amount + 1);
	else
		*held += amount + !*held;
}

/* For values without stats. */
static inline void values__add(uint64_t *sum, const uint64_t *values, unsigned int nr_values)
{
	for (unsigned int i = 0; i < nr_values; i++)
		sum[i] += values[i];
}

static inline void counter_set__add(const struct counter_set *set, uint64_t *sum,
				    const uint64_t *values)
{
	values__add(sum, values, counter_set__nr_counts(set));
	for (unsigned int i = counter_set__nr_counts(set); i < set->nr_values; i++)
		if (values[i])
			task_stat__add(set->counters[i - 1].stat, &sum[i], values[i] - 1);
}

#endif
