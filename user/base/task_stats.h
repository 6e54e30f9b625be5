/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Task statistics, or stats, are what a row has beside its time on a CPU and its counters. One
 * table describes them, and the store and every view work from it. To add a stat, give it a place
 * in its group in the enum and a line in the table. Recordings store names, not these numbers.
 */
#ifndef PL_BASE_TASK_STATS_H
#define PL_BASE_TASK_STATS_H

#include <stdbool.h>
#include <stdint.h>

enum task_stat {
	STAT_NONE,

	STAT_USER,
	STAT_SYSTEM,

	STAT_INTERRUPTED,

	STAT_RUNNABLE,
	STAT_SLEEPING,
	STAT_IO,
	STAT_UNINTERRUPTIBLE,
	STAT_STOPPED,
	STAT_UNKNOWN,
	STAT_LIFETIME,
	STAT_RUNNABLE_COUNT,
	STAT_RUNNABLE_MAX,
	STAT_RUNNABLE_BUCKET,	/* the first; linux/perfledger.h gives their bounds */
	STAT_RUNNABLE_LAST_BUCKET = STAT_RUNNABLE_BUCKET + 23,
	STAT_RUNNABLE_P50,
	STAT_RUNNABLE_P99,

	STAT_THROTTLED,

	NR_TASK_STATS
};

/* Neighbours in the enum that a recording has all or none of, and that an event has as an array. */
enum stat_group {
	STATS_TICKS,
	STATS_IRQS,
	STATS_WAITS,
	STATS_THROTTLING,
	NR_STAT_GROUPS
};

enum stat_flags {
	STAT_IS_TIME		= 1 << 0,	/* nanoseconds */
	STAT_IS_MAX		= 1 << 1,	/* rows combine to the largest value, not the sum */
	STAT_IS_BUCKET		= 1 << 2,	/* of a histogram: stored, but not shown */
	STAT_IS_ESTIMATE	= 1 << 3,
	STAT_IS_SPARE		= 1 << 4,	/* a table may drop it to fit a terminal */
	STAT_IS_SPARSE		= 1 << 5,	/* a row that never ran has null for it, not 0 */
};

struct stat_info {
	/* In JSON, SQL, metrics, --sort and diff. Buckets share one, and are numbered after it. */
	const char *name;
	enum stat_group group;
	unsigned int flags;
	const char *title;	/* in a table; NULL to show it there only when sorting by it */
	const char *series;	/* in Prometheus, after the prefix; NULL for none */
	const char *help;

	/*
	 * Set for a stat that is not stored but computed from others of its group, such as a
	 * percentile. Those come last in their group. Returns false if it is undefined.
	 */
	bool (*compute)(const uint64_t stats[NR_TASK_STATS], uint64_t *value);
};

extern const struct stat_info stat_infos[NR_TASK_STATS];

/* The JSON object that has a group's stats. */
extern const char *const stat_group_keys[NR_STAT_GROUPS];

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared here */
#define for_each_stat(stat) for (enum task_stat stat = STAT_NONE + 1; stat < NR_TASK_STATS; stat++)

/* The result is never freed. */
const char *task_stat__name(enum task_stat stat);

/* Ignores case. Returns STAT_NONE for an unknown name. */
enum task_stat task_stat__find(const char *name);

static inline bool task_stat__is(enum task_stat stat, enum stat_flags flag)
{
	return stat_infos[stat].flags & flag;
}

#endif
