// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "base/task_stats.h"

#define TICKS (STAT_IS_TIME | STAT_IS_ESTIMATE | STAT_IS_SPARE)

/* Takes the waits in a bucket to be evenly spread, up to the longest wait. */
static bool runnable_percentile(const uint64_t *stats, unsigned int percent, uint64_t *value)
{
	double rank = (double)stats[STAT_RUNNABLE_COUNT] * percent / 100;
	uint64_t low = 0, high = 1024, longest = stats[STAT_RUNNABLE_MAX];

	for (enum task_stat bucket = STAT_RUNNABLE_BUCKET; bucket <= STAT_RUNNABLE_LAST_BUCKET;
	     bucket++, low = high, high *= 2) {
		if (!stats[bucket] || rank > (double)stats[bucket]) {
			rank -= (double)stats[bucket];
			continue;
		}
		if (bucket == STAT_RUNNABLE_LAST_BUCKET || longest < high)
			high = MAX(longest, low);
		*value = low + (uint64_t)((double)(high - low) * rank / (double)stats[bucket]);
		return true;
	}
	return false;
}

static bool runnable_p50(const uint64_t stats[NR_TASK_STATS], uint64_t *value)
{
	return runnable_percentile(stats, 50, value);
}

static bool runnable_p99(const uint64_t stats[NR_TASK_STATS], uint64_t *value)
{
	return runnable_percentile(stats, 99, value);
}

const struct stat_info stat_infos[NR_TASK_STATS] = {
	[STAT_USER] = { "user_ns", STATS_TICKS, TICKS, "user", "user_seconds_total",
			"Time in user mode, as the kernel estimates it from timer ticks." },
	[STAT_SYSTEM] = { "system_ns", STATS_TICKS, TICKS, "sys", "system_seconds_total",
			  "Time in the kernel, as the kernel estimates it from timer ticks." },

	[STAT_INTERRUPTED] = { "interrupted_ns", STATS_IRQS, STAT_IS_TIME | STAT_IS_SPARSE,
			       "interrupted", "interrupted_seconds_total",
			       "Time that interrupts took from threads that were on a CPU." },

	[STAT_RUNNABLE] = { "runnable_ns", STATS_WAITS, STAT_IS_TIME, "runnable",
			    "runnable_seconds_total", "Time waiting for a CPU." },
	[STAT_SLEEPING] = { "sleeping_ns", STATS_WAITS, STAT_IS_TIME, "sleeping",
			    "sleeping_seconds_total", "Time in interruptible sleep." },
	[STAT_IO] = { "io_ns", STATS_WAITS, STAT_IS_TIME, "io", "io_wait_seconds_total",
		      "Time waiting for I/O." },
	[STAT_UNINTERRUPTIBLE] = { "uninterruptible_ns", STATS_WAITS, STAT_IS_TIME, "unint",
				   "uninterruptible_seconds_total",
				   "Time in uninterruptible sleep, other than for I/O." },
	[STAT_STOPPED] = { "stopped_ns", STATS_WAITS, STAT_IS_TIME | STAT_IS_SPARE, "stopped",
			   "stopped_seconds_total", "Time stopped, traced or frozen." },
	[STAT_UNKNOWN] = { "unknown_ns", STATS_WAITS, STAT_IS_TIME, NULL, "unknown_seconds_total",
			   "Time in a state that could not be followed." },
	[STAT_LIFETIME] = { "lifetime_ns", STATS_WAITS, STAT_IS_TIME, NULL, "lifetime_seconds_total",
			    "Time that the threads existed: that on a CPU, and all waits." },
	[STAT_RUNNABLE_COUNT] = { "runnable_count", STATS_WAITS, 0, NULL, "runnable_waits_total",
				  "Waits for a CPU." },
	[STAT_RUNNABLE_MAX] = { "runnable_max_ns", STATS_WAITS, STAT_IS_TIME | STAT_IS_MAX, NULL,
				NULL, "The longest wait for a CPU." },
	[STAT_RUNNABLE_BUCKET ... STAT_RUNNABLE_LAST_BUCKET] = {
		"runnable_bucket", STATS_WAITS, STAT_IS_BUCKET,
	},
	[STAT_RUNNABLE_P50] = { "runnable_p50_ns", STATS_WAITS, STAT_IS_TIME, NULL, NULL,
				"The median wait for a CPU.", runnable_p50 },
	[STAT_RUNNABLE_P99] = { "runnable_p99_ns", STATS_WAITS, STAT_IS_TIME | STAT_IS_SPARE, "p99",
				NULL, "The 99th percentile of the waits for a CPU.", runnable_p99 },

	[STAT_THROTTLED] = { "throttled_ns", STATS_THROTTLING, STAT_IS_TIME | STAT_IS_SPARSE,
			     "throttled", "throttled_seconds_total",
			     "Time that the cgroup's CPU quota held it back, summed over CPUs." },
};

const char *const stat_group_keys[NR_STAT_GROUPS] = {
	[STATS_TICKS] = "tick_estimate",
	[STATS_IRQS] = "irqs",
	[STATS_WAITS] = "waits",
	[STATS_THROTTLING] = "waits",
};

const char *task_stat__name(enum task_stat stat)
{
	g_autofree char *name = NULL;
	enum task_stat first = stat;

	if (!task_stat__is(stat, STAT_IS_BUCKET))
		return stat_infos[stat].name;
	while (!g_strcmp0(stat_infos[first - 1].name, stat_infos[stat].name))
		first--;
	name = g_strdup_printf("%s_%u", stat_infos[stat].name, stat - first);
	return g_intern_string(name);
}

enum task_stat task_stat__find(const char *name)
{
	for_each_stat(stat)
		if (g_ascii_tolower(*name) == *stat_infos[stat].name &&
		    !g_ascii_strcasecmp(name, task_stat__name(stat)))
			return stat;
	return STAT_NONE;
}
