// SPDX-License-Identifier: GPL-2.0
/*
 * Perf events that the client opened. Only perf_event_open() can make groups,
 * and it leaves validation, permissions and multiplexing to perf.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/slab.h>

#include "compat.h"
#include "counters.h"
#include "faults.h"

const struct nla_policy pl_counter_policy[PERFLEDGER_COUNTER_MAX + 1] = {
	[PERFLEDGER_COUNTER_INDEX]	= NLA_POLICY_MAX(NLA_U32, PERFLEDGER_MAX_COUNTERS - 1),
	[PERFLEDGER_COUNTER_FD]		= { .type = NLA_U32 },
};

/* perf_fops is not exported, but only the kernel names anonymous inodes. */
static bool is_perf_file(const struct file *file)
{
	const struct dentry *dentry = file->f_path.dentry;

	return dentry->d_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp(dentry->d_name.name, "[perf_event]");
}

/* Returns a reference to the file of a perf event, or NULL. */
struct file *pl_perf_file_get(u32 fd, struct netlink_ext_ack *extack)
{
	struct file *file = fget(fd);

	if (file && is_perf_file(file))
		return file;
	if (file)
		fput(file);
	NL_SET_ERR_MSG(extack, "the descriptor is not a perf event");
	return NULL;
}

static int check_event(struct perf_event *event, unsigned int cpu, struct netlink_ext_ack *extack)
{
	if (event->attach_state & PERF_ATTACH_TASK)
		NL_SET_ERR_MSG(extack, "the event is bound to a task");
#ifdef CONFIG_CGROUP_PERF
	else if (event->cgrp)
		NL_SET_ERR_MSG(extack, "the event is bound to a cgroup");
#endif
	else if (is_sampling_event(event))
		NL_SET_ERR_MSG(extack, "the event samples instead of counting");
	else if (event->cpu != cpu)
		NL_SET_ERR_MSG(extack, "the event counts on another CPU");
	else if (READ_ONCE(event->state) < PERF_EVENT_STATE_INACTIVE)
		NL_SET_ERR_MSG(extack, "the event is not enabled");
	else
		return 0;
	return -EINVAL;
}

static bool is_clock(const struct perf_event *event)
{
	return pl_event_type(event) == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

static const u64 *find_own_count(const struct perf_event *event, bool alone,
				 const struct pl_own_counts *own)
{
	if (pl_event_type(event) != PERF_TYPE_SOFTWARE)
		return NULL;

	switch (event->attr.config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return alone ? &own->clock : NULL;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return event->attr.exclude_kernel ? NULL : &own->switches;
	case PERF_COUNT_SW_CGROUP_SWITCHES:
		return event->attr.exclude_kernel ? NULL : &own->cgroup_switches;
	case PERF_COUNT_SW_PAGE_FAULTS:
		if (alone && !event->attr.exclude_kernel && !event->attr.exclude_user)
			return pl_faults_counter(event->cpu);
		break;
	}
	return NULL;
}

/* Software events other than the clocks, and tracepoints, add to their count as they happen. */
static bool counts_by_itself(const struct perf_event *event)
{
	return pl_event_type(event) == PERF_TYPE_TRACEPOINT ||
	       (pl_event_type(event) == PERF_TYPE_SOFTWARE && !is_clock(event));
}

/* Takes over the reference to @file. */
static void counter_init(struct pl_counter *counter, struct file *file,
			 const struct pl_own_counts *own)
{
	struct perf_event *event = file->private_data;
	bool alone = event->group_leader == event && !event->nr_siblings;

	counter->source = find_own_count(event, alone, own);
	if (counter->source && alone) {
		fput(file);
		return;
	}

	counter->file = file;
	counter->event = event;
	if (counter->source) {
		counter->gated = true;
		return;
	}

	/* With exclude_guest, perf may leave guests out of the running time, so that one is read. */
	if (is_clock(event) && !event->attr.exclude_guest) {
		counter->group_clock = true;
		counter->source = &counter->ns;
		return;
	}

	/* On 64-bit kernels a local64_t is one word, and reading it is a plain load. */
	BUILD_BUG_ON(sizeof(event->count) != sizeof(u64));
	counter->source = (const u64 *)&event->count;
	counter->needs_read = !counts_by_itself(event);
}

static int counter_get(struct pl_counter *counter, u32 fd, unsigned int cpu,
		       const struct pl_own_counts *own, struct netlink_ext_ack *extack)
{
	struct file *file = pl_perf_file_get(fd, extack);
	int err;

	if (!file)
		return -EBADF;
	err = check_event(file->private_data, cpu, extack);
	if (err)
		fput(file);
	else
		counter_init(counter, file, own);
	return err;
}

static int parse_counter(const struct nlattr *nest, unsigned long *taken, unsigned int nr_indexes,
			 u32 *index, u32 *fd, struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[PERFLEDGER_COUNTER_MAX + 1];
	int err;

	err = nla_parse_nested(attrs, PERFLEDGER_COUNTER_MAX, nest, pl_counter_policy, extack);
	if (err)
		return err;
	if (!attrs[PERFLEDGER_COUNTER_INDEX] || !attrs[PERFLEDGER_COUNTER_FD]) {
		NL_SET_ERR_MSG(extack, "a counter needs an index and a descriptor");
		return -EINVAL;
	}

	*index = nla_get_u32(attrs[PERFLEDGER_COUNTER_INDEX]);
	*fd = nla_get_u32(attrs[PERFLEDGER_COUNTER_FD]);
	if (*index >= nr_indexes || __test_and_set_bit(*index, taken)) {
		NL_SET_ERR_MSG(extack, "the counter's index is out of range or used twice");
		return -EINVAL;
	}
	return 0;
}

/* Takes the events that the PERFLEDGER_A_COUNTER nests among @attrs name. */
struct pl_counters *pl_counters_get(const struct nlattr *attrs, int len, unsigned int cpu,
				    unsigned int nr_indexes, const struct pl_own_counts *own,
				    struct netlink_ext_ack *extack)
{
	DECLARE_BITMAP(taken, PERFLEDGER_MAX_COUNTERS) = {};
	struct pl_counters *counters;
	const struct nlattr *attr;
	int rem, err;

	counters = kzalloc_node(struct_size(counters, counter, nr_indexes), GFP_KERNEL_ACCOUNT,
				cpu_to_node(cpu));
	if (!counters)
		return ERR_PTR(-ENOMEM);

	nla_for_each_attr(attr, attrs, len, rem) {
		struct pl_counter *counter = &counters->counter[counters->nr];
		u32 index, fd;

		if (nla_type(attr) != PERFLEDGER_A_COUNTER)
			continue;
		err = parse_counter(attr, taken, nr_indexes, &index, &fd, extack) ?:
		      counter_get(counter, fd, cpu, own, extack);
		if (err) {
			NL_SET_BAD_ATTR(extack, attr);
			pl_counters_put(counters);
			return ERR_PTR(err);
		}
		counter->index = index;
		counters->needs_refresh |= counter->needs_read || counter->gated ||
					   counter->group_clock;
		counters->nr++;
	}
	return counters;
}

void pl_counters_put(struct pl_counters *counters)
{
	unsigned int i;

	if (!counters)
		return;
	for (i = 0; i < counters->nr; i++)
		if (counters->counter[i].file)
			fput(counters->counter[i].file);
	kfree(counters);
}

/* Moves a counter's baseline without counting the difference. */
static void skip_to(struct pl_counter *counter, u64 value)
{
	counter->settled += value - counter->last;
	counter->last = value;
}

/* The client kept the descriptor and reset the event. */
void pl_counters_went_back(struct pl_counters *counters, struct pl_counter *counter, u64 value)
{
	counters->flags |= PERFLEDGER_CPU_COUNTER_RESET;
	skip_to(counter, value);
}

/*
 * A group's running time is worked out as perf does, but for the very moment that
 * the ledger read. So it equals the runtime exactly unless the group was rotated out.
 * The clock's own count would be read later, after a PMU that may be slow, and it
 * also advances while perf tries and fails to schedule the group.
 */
static void refresh_group_clock(struct pl_counter *counter, u64 now, u64 slice)
{
	const struct perf_event *event = counter->event;
	u64 running = event->total_time_running;

	if (READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE)
		running += now + pl_perf_time_offset(event->ctx) - event->tstamp;

	/* perf may date a start or a stop just before the slice, which would add or take too much. */
	counter->ns += clamp_t(s64, running - counter->running, 0, slice);
	counter->running = running;
}

/* A gated counter's source advances all the time, so its baseline has to be kept up. */
static bool is_dormant(const struct pl_counters *counters, const struct pl_counter *counter)
{
	const struct perf_event *event = counter->event;

	return event && event->ctx == counters->ctx && !counter->gated &&
	       READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE;
}

static void list_counters(struct pl_counters *counters, bool all)
{
	struct pl_counter **link = &counters->first, *counter;

	for (counter = counters->counter; counter < counters->counter + counters->nr; counter++) {
		if (all || !is_dormant(counters, counter)) {
			*link = counter;
			link = &counter->next;
		}
	}
	*link = NULL;
	counters->lists_all = all;
}

/*
 * Of hundreds of multiplexed counters, few are on the PMU. perf updates its context's time whenever
 * it moves groups on or off. The next charge then visits every counter, since any may have had a
 * turn. Later charges visit only those that are on.
 */
static void follow_rotation(struct pl_counters *counters)
{
	bool moved = counters->ctx_time != pl_perf_ctx_time(counters->ctx);

	counters->ctx_time = pl_perf_ctx_time(counters->ctx);
	if (moved != counters->lists_all)
		list_counters(counters, moved);
}

/*
 * perf_event_read_local() is not exported; this is what it does. An event's
 * state changes only on its own CPU, so an active one stays so, and keeps its
 * PMU, while interrupts are off. An inactive one's count is up to date.
 */
void pl_counters_refresh(struct pl_counters *counters, u64 now)
{
	u64 slice = now - counters->refreshed;
	struct pl_counter *counter;
	struct pmu *batch = NULL;

	lockdep_assert_irqs_disabled();

	counters->refreshed = now;
	if (counters->ctx)
		follow_rotation(counters);
	for (counter = counters->first; counter; counter = counter->next) {
		struct perf_event *event = counter->event;

		if (counter->group_clock)
			refresh_group_clock(counter, now, slice);
		if (!counter->needs_read && !counter->gated)
			continue;
		if (READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE) {
			if (counter->gated)
				skip_to(counter, *counter->source);
			continue;
		}
		if (!counter->needs_read)
			continue;
		if (!is_software_event(event) && event->pmu != batch) {
			if (batch)
				batch->commit_txn(batch);
			batch = event->pmu;
			batch->start_txn(batch, PERF_PMU_TXN_READ);
		}
		event->pmu->read(event);
	}
	if (batch)
		batch->commit_txn(batch);
}

/* A pinned group that lost the PMU, or a disabled one, shows in its leader alone. */
static bool is_off(const struct perf_event *event)
{
	return READ_ONCE(event->state) < PERF_EVENT_STATE_INACTIVE ||
	       READ_ONCE(event->group_leader->state) < PERF_EVENT_STATE_INACTIVE ||
	       !(event->attach_state & PERF_ATTACH_CONTEXT);
}

/* On the counters' CPU, where a live event cannot have its PMU taken away. */
int pl_counters_start(struct pl_counters *counters, u64 now, struct netlink_ext_ack *extack)
{
	unsigned int i;

	for (i = 0; i < counters->nr; i++) {
		const struct perf_event *event = counters->counter[i].event;

		if (event && is_off(event)) {
			NL_SET_ERR_MSG(extack, "the event is not enabled");
			return -EINVAL;
		}
		if (event && event->pmu->task_ctx_nr == perf_invalid_context) {
			NL_SET_ERR_MSG(extack, "an uncore event cannot be charged to a thread");
			return -EINVAL;
		}
	}

	list_counters(counters, true);
	pl_counters_refresh(counters, now);
	for (i = 0; i < counters->nr; i++) {
		struct pl_counter *counter = &counters->counter[i];

		skip_to(counter, READ_ONCE(*counter->source));
		if (counter->needs_read && !is_software_event(counter->event))
			counters->ctx = counter->event->ctx;
	}
	return 0;
}

/*
 * Adds to @totals what was charged since the last call, taken from the counters
 * and not from the accounts. Returns what went wrong meanwhile, as CPU flags.
 */
u32 pl_counters_settle(struct pl_counters *counters, u64 *totals)
{
	u32 flags = counters->flags;
	unsigned int i;

	for (i = 0; i < counters->nr; i++) {
		struct pl_counter *counter = &counters->counter[i];

		totals[counter->index] += counter->last - counter->settled;
		counter->settled = counter->last;
		if (counter->event && is_off(counter->event))
			flags |= PERFLEDGER_CPU_COUNTER_OFF;
	}
	counters->flags = 0;
	return flags;
}
