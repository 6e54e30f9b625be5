// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "record/counts.h"
#include "store/counters.h"

/* An interval with more accounts than fit is written in several pieces. */
#define ACCOUNTS_BYTES (2 << 20)
#define NR_BUCKETS 8192

struct account {
	struct account *next;	/* in its bucket */
	uint64_t thread, cgroup;
	uint64_t values[];	/* as store/counters.h describes them */
};

/* Where the stats of one group are in values. */
struct stat_range {
	unsigned int first, nr;
};

struct counts {
	struct outfile *outfile;
	struct counter_set *set;
	struct stat_range stats[NR_STAT_GROUPS];
	char *accounts;
	size_t account_size, used;
	uint64_t *balance[NR_BALANCE_KINDS];
	struct account *buckets[NR_BUCKETS];
};

/* A GHashTable would cost a short thread more than everything else in this file. */
static struct account **bucket(struct counts *counts, uint64_t thread, uint64_t cgroup)
{
	return &counts->buckets[(thread + cgroup * 40503) % NR_BUCKETS];
}

static size_t values_size(const struct counts *counts)
{
	return counts->set->nr_values * sizeof(uint64_t);
}

struct counts *counts__new(struct outfile *outfile, const struct counter *counters,
			   unsigned int nr_counters)
{
	struct counts *counts = g_new0(struct counts, 1);

	counts->outfile = outfile;
	counts->set = counter_set__new(counters, nr_counters);
	for_each_stat(stat) {
		struct stat_range *range = &counts->stats[stat_infos[stat].group];

		if (counts->set->stat_values[stat] && !range->nr++)
			range->first = counts->set->stat_values[stat];
	}
	counts->account_size = sizeof(struct account) + values_size(counts);
	counts->accounts = g_malloc(ACCOUNTS_BYTES);
	for (int kind = 0; kind < NR_BALANCE_KINDS; kind++)
		counts->balance[kind] = g_malloc0(values_size(counts));
	return counts;
}

void counts__free(struct counts *counts)
{
	for (int kind = 0; kind < NR_BALANCE_KINDS; kind++)
		g_free(counts->balance[kind]);
	g_free(counts->accounts);
	counter_set__free(counts->set);
	g_free(counts);
}

static void add(const struct counts *counts, uint64_t *values, const struct amounts *amounts)
{
	unsigned int nr = amounts->counts ? counter_set__nr_counts(counts->set) - 1 : 0;

	values[0] += amounts->runtime;
	for (unsigned int i = 0; i < nr; i++)
		values[1 + i] += amounts->counts[i].value;

	for (int group = 0; group < NR_STAT_GROUPS; group++) {
		const struct stat_range *range = &counts->stats[group];

		for (unsigned int i = 0; amounts->stats[group] && i < range->nr; i++)
			task_stat__add(counts->set->counters[range->first + i - 1].stat,
				       &values[range->first + i], amounts->stats[group][i].value);
	}
}

static void write_accounts(struct counts *counts)
{
	for (size_t at = 0; at < counts->used; at += counts->account_size) {
		const struct account *account = (struct account *)(counts->accounts + at);

		writer__add_counts(counts->outfile->writer, account->thread, account->cgroup,
				   account->values);
		*bucket(counts, account->thread, account->cgroup) = NULL;
	}
	counts->used = 0;
}

void counts__add(struct counts *counts, uint64_t thread, uint64_t cgroup,
		 const struct amounts *amounts)
{
	struct account **head = bucket(counts, thread, cgroup), *account = *head;

	while (account && (account->thread != thread || account->cgroup != cgroup))
		account = account->next;
	if (!account) {
		if (counts->used + counts->account_size > ACCOUNTS_BYTES)
			write_accounts(counts);
		account = (struct account *)(counts->accounts + counts->used);
		counts->used += counts->account_size;
		*account = (struct account){ .next = *head, .thread = thread, .cgroup = cgroup };
		memset(account->values, 0, values_size(counts));
		*head = account;
	}
	add(counts, account->values, amounts);
}

void counts__add_other(struct counts *counts, const struct amounts *amounts)
{
	add(counts, counts->balance[BALANCE_OTHER], amounts);
}

void counts__add_cpu(struct counts *counts, const struct cpu_event *event)
{
	struct outfile *outfile = counts->outfile;
	uint32_t flags = event->flags;
	int cpu = event->cpu;

	add(counts, counts->balance[BALANCE_TOTAL], &event->total);
	add(counts, counts->balance[BALANCE_IDLE], &event->idle);
	add(counts, counts->balance[BALANCE_UNATTRIBUTED], &event->unattributed);

	outfile__lose(outfile, LOSS_UNATTRIBUTED_SLICES, cpu, event->unattributed_slices);
	outfile__lose(outfile, LOSS_UNMEASURED_NS, cpu, event->unmeasured);
	outfile__lose(outfile, LOSS_COUNTER_OFF, cpu, !!(flags & PERFLEDGER_CPU_COUNTER_OFF));
	outfile__lose(outfile, LOSS_COUNTER_RESET, cpu, !!(flags & PERFLEDGER_CPU_COUNTER_RESET));
}

void counts__end_interval(struct counts *counts)
{
	write_accounts(counts);
	for (int kind = 0; kind < NR_BALANCE_KINDS; kind++) {
		writer__add_balance(counts->outfile->writer, kind, counts->balance[kind]);
		memset(counts->balance[kind], 0, values_size(counts));
	}
}
