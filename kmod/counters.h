/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_COUNTERS_H
#define _PL_COUNTERS_H

#include <linux/perf_event.h>
#include <linux/perfledger.h>
#include <net/netlink.h>

/*
 * The switch hook keeps these counts itself, in place of perf's events. That is
 * cheaper, and for switches it is the only right way: perf counts one after the
 * tracepoint has fired, so its counter would charge the next task.
 */
struct pl_own_counts {
	u64 clock;
	u64 switches;
	u64 cgroup_switches;
};

struct pl_counter {
	struct pl_counter *next;	/* that may be counting */
	const u64 *source;	/* in a perf event, or a count of our own */
	u64 last;		/* its value at the last charge */
	unsigned int index;

	bool needs_read;	/* the event's count is stale until its PMU is asked */
	bool gated;		/* our own count, taken only while the event's group is on the PMU */
	bool group_clock;	/* a clock in a group: it counts the group's time on the PMU */
	u64 running;		/* for such a clock, perf's figure at the last refresh */
	u64 ns;			/* and the count itself */
	u64 settled;		/* last, at the last pl_counters_settle() */
	struct perf_event *event;
	struct file *file;	/* keeps the event; both are NULL for our own count in no group */
};

/* A session's counters on one CPU. Once started, only that CPU uses them, with interrupts off. */
struct pl_counters {
	struct pl_counter *first;	/* a switch visits only this list */
	unsigned int nr;
	bool needs_refresh;
	bool lists_all;		/* the list has the counters that are off the PMU too */
	const struct perf_event_context *ctx;	/* whose groups may be left out; NULL for none */
	u64 ctx_time;		/* at the last refresh */
	u32 flags;		/* enum perfledger_cpu_flags */
	u64 refreshed;		/* local_clock() at the last refresh */
	struct pl_counter counter[];
};

extern const struct nla_policy pl_counter_policy[PERFLEDGER_COUNTER_MAX + 1];

struct file *pl_perf_file_get(u32 fd, struct netlink_ext_ack *extack);
struct pl_counters *pl_counters_get(const struct nlattr *attrs, int len, unsigned int cpu,
				    unsigned int nr_indexes, const struct pl_own_counts *own,
				    struct netlink_ext_ack *extack);
void pl_counters_put(struct pl_counters *counters);
int pl_counters_start(struct pl_counters *counters, u64 now, struct netlink_ext_ack *extack);
void pl_counters_refresh(struct pl_counters *counters, u64 now);
u32 pl_counters_settle(struct pl_counters *counters, u64 *totals);
void pl_counters_went_back(struct pl_counters *counters, struct pl_counter *counter, u64 value);

/* Adds to @counts what each counter has advanced since the last call. @now is local_clock(). */
static __always_inline void pl_counters_charge(struct pl_counters *counters, u64 now, u64 *counts)
{
	struct pl_counter *counter;

	if (counters->needs_refresh)
		pl_counters_refresh(counters, now);

	for (counter = counters->first; counter; counter = counter->next) {
		u64 value = READ_ONCE(*counter->source);
		s64 delta = value - counter->last;

		if (unlikely(delta < 0)) {
			pl_counters_went_back(counters, counter, value);
			continue;
		}
		counter->last = value;
		counts[counter->index] += delta;
	}
}

#endif /* _PL_COUNTERS_H */
