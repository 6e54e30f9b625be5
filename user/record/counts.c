// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "record/counts.h"
#include "store/counters.h"

/* An interval with more accounts than fit is written in several pieces. */
#define ACCOUNTS_BYTES (2 << 20)
#define NR_BUCKETS 8192
#define NR_CPU_KINDS (BALANCE_FOLLOWED + 1)

struct account {
	struct account *next;	/* in its bucket */
	uint64_t thread, cgroup;
	int cpu;
	uint64_t values[];	/* as store/counters.h describes them */
};

/* Where the stats of one group are in values. */
struct stat_range {
	enum stat_group group;
	enum task_stat stat;	/* the first */
	unsigned int first, nr;
};

struct counts {
	struct outfile *outfile;
	struct counter_set *set;
	bool per_cpu;
	struct stat_range stats[NR_STAT_GROUPS];
	unsigned int nr_ranges;
	char *accounts;
	size_t account_size, used;
	GPtrArray *cpus;	/* by number, NULL or the values of each kind of balance */
	struct account *buckets[NR_BUCKETS];
};

/* A GHashTable would cost a short thread more than everything else in this file. */
static struct account **bucket(struct counts *counts, uint64_t thread, uint64_t cgroup, int cpu)
{
	return &counts->buckets[(thread + cgroup * 40503 + (uint64_t)cpu * 613) % NR_BUCKETS];
}

static size_t values_size(const struct counts *counts)
{
	return counts->set->nr_values * sizeof(uint64_t);
}

struct counts *counts__new(struct outfile *outfile, const struct counter *counters,
			   unsigned int nr_counters, bool per_cpu)
{
	struct counts *counts = g_new0(struct counts, 1);
	struct stat_range *range = NULL;

	counts->outfile = outfile;
	counts->set = counter_set__new(counters, nr_counters);
	counts->per_cpu = per_cpu;
	for_each_stat(stat) {
		if (!counts->set->stat_values[stat])
			continue;
		if (!range || range->group != stat_infos[stat].group) {
			range = &counts->stats[counts->nr_ranges++];
			range->group = stat_infos[stat].group;
			range->stat = stat;
			range->first = counts->set->stat_values[stat];
		}
		range->nr++;
	}
	counts->account_size = sizeof(struct account) + values_size(counts);
	counts->accounts = g_malloc(ACCOUNTS_BYTES);
	counts->cpus = g_ptr_array_new_with_free_func(g_free);
	return counts;
}

void counts__free(struct counts *counts)
{
	g_ptr_array_unref(counts->cpus);
	g_free(counts->accounts);
	counter_set__free(counts->set);
	g_free(counts);
}

static uint64_t *balance_of(struct counts *counts, unsigned int cpu, unsigned int kind)
{
	if (cpu >= counts->cpus->len)
		g_ptr_array_set_size(counts->cpus, cpu + 1);
	if (!counts->cpus->pdata[cpu])
		counts->cpus->pdata[cpu] = g_malloc0(NR_CPU_KINDS * values_size(counts));
	return (uint64_t *)counts->cpus->pdata[cpu] + (size_t)kind * counts->set->nr_values;
}

static void add(const struct counts *counts, uint64_t *values, const struct amounts *amounts)
{
	size_t nr = amounts->counts ? counter_set__nr_counts(counts->set) - 1 : 0;
	const struct count *from = amounts->counts;

	values[0] += amounts->runtime;
	for (size_t i = 0; i < nr; i++)
		values[1 + i] += from[i].value;

	for (const struct stat_range *range = counts->stats;
	     range < counts->stats + counts->nr_ranges; range++) {
		const struct count *stats = amounts->stats[range->group];
		uint64_t *held = values + range->first;

		/* Most amounts are 0, and then only mark the stat as counted. */
		for (size_t i = 0; stats && i < range->nr; i++) {
			if (stats[i].value)
				task_stat__add(range->stat + i, &held[i], stats[i].value);
			else if (!held[i])
				held[i] = 1;
		}
	}
}

static void write_accounts(struct counts *counts)
{
	for (size_t at = 0; at < counts->used; at += counts->account_size) {
		const struct account *account = (struct account *)(counts->accounts + at);

		writer__add_cpu_counts(counts->outfile->writer, account->cpu, account->thread,
				       account->cgroup, account->values);
		*bucket(counts, account->thread, account->cgroup, account->cpu) = NULL;
	}
	counts->used = 0;
}

static struct account *account_of(struct counts *counts, uint64_t thread, uint64_t cgroup, int cpu)
{
	struct account **head = bucket(counts, thread, cgroup, cpu), *account;

	for (account = *head; account; account = account->next)
		if (account->thread == thread && account->cgroup == cgroup && account->cpu == cpu)
			return account;

	if (counts->used + counts->account_size > ACCOUNTS_BYTES)
		write_accounts(counts);
	account = (struct account *)(counts->accounts + counts->used);
	counts->used += counts->account_size;
	*account = (struct account){ *head, thread, cgroup, cpu };
	memset(account->values, 0, values_size(counts));
	*head = account;
	return account;
}

void counts__add(struct counts *counts, uint64_t thread, uint64_t cgroup, int cpu,
		 const struct amounts *amounts)
{
	add(counts, account_of(counts, thread, cgroup, counts->per_cpu ? cpu : NO_CPU)->values,
	    amounts);
	if (cpu != NO_CPU)
		add(counts, balance_of(counts, cpu, BALANCE_FOLLOWED), amounts);
}

void counts__add_to(struct counts *counts, uint64_t *values, int cpu, const struct amounts *amounts)
{
	add(counts, values, amounts);
	add(counts, balance_of(counts, cpu, BALANCE_FOLLOWED), amounts);
}

unsigned int counts__nr_plain_values(const struct counts *counts)
{
	bool has_waits = counts->set->stat_groups & 1U << STATS_WAITS;

	return counts->per_cpu || has_waits ? 0 : counts->set->nr_values;
}

void counts__add_other(struct counts *counts, int cpu, const struct amounts *amounts)
{
	add(counts, balance_of(counts, cpu, BALANCE_OTHER), amounts);
}

void counts__add_cpu(struct counts *counts, const struct cpu_event *event)
{
	struct outfile *outfile = counts->outfile;
	uint32_t flags = event->flags;
	int cpu = event->cpu;

	add(counts, balance_of(counts, cpu, BALANCE_TOTAL), &event->total);
	add(counts, balance_of(counts, cpu, BALANCE_IDLE), &event->idle);
	add(counts, balance_of(counts, cpu, BALANCE_UNATTRIBUTED), &event->unattributed);

	outfile__lose(outfile, LOSS_UNATTRIBUTED_SLICES, cpu, event->unattributed_slices);
	outfile__lose(outfile, LOSS_UNMEASURED_NS, cpu, event->unmeasured);
	outfile__lose(outfile, LOSS_COUNTER_OFF, cpu, !!(flags & PERFLEDGER_CPU_COUNTER_OFF));
	outfile__lose(outfile, LOSS_COUNTER_RESET, cpu, !!(flags & PERFLEDGER_CPU_COUNTER_RESET));
}

static bool is_zero(const struct counts *counts, const uint64_t *values)
{
	for (unsigned int i = 0; i < counts->set->nr_values; i++)
		if (values[i])
			return false;
	return true;
}

static void write_balance(struct counts *counts, unsigned int kind)
{
	g_autofree uint64_t *sum = g_malloc0(values_size(counts));
	struct writer *writer = counts->outfile->writer;

	for (guint cpu = 0; cpu < counts->cpus->len; cpu++) {
		uint64_t *values = counts->cpus->pdata[cpu] ? balance_of(counts, cpu, kind) : NULL;

		if (!values || is_zero(counts, values))
			continue;
		writer__add_cpu_balance(writer, cpu, kind, values);
		counter_set__add(counts->set, sum, values);
		memset(values, 0, values_size(counts));
	}
	if (kind != BALANCE_FOLLOWED)
		writer__add_balance(writer, kind, sum);
}

void counts__end_interval(struct counts *counts)
{
	write_accounts(counts);
	for (unsigned int kind = 0; kind < NR_CPU_KINDS; kind++)
		write_balance(counts, kind);
}
