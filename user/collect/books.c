// SPDX-License-Identifier: GPL-2.0
#include "collect/books.h"

/* An interval with more accounts than fit is written in several goes. */
#define ACCOUNTS_BYTES (2 << 20)
#define NR_BUCKETS 8192

struct account {
	struct account *next;	/* in its bucket */
	uint64_t thread, cgroup;
	uint64_t values[];	/* time on a CPU, then the counts */
};

struct books {
	struct journal *journal;
	unsigned int nr_counters;
	char *accounts;
	size_t account_size, used;
	uint64_t *balance[NR_BALANCE_KINDS];
	struct account *buckets[NR_BUCKETS];
};

/* Not a GHashTable, which would cost a short thread more than all else here. */
static struct account **bucket(struct books *books, uint64_t thread, uint64_t cgroup)
{
	return &books->buckets[(thread + cgroup * 40503) % NR_BUCKETS];
}

static size_t values_size(const struct books *books)
{
	return (1 + books->nr_counters) * sizeof(uint64_t);
}

struct books *books__new(struct journal *journal, unsigned int nr_counters)
{
	struct books *books = g_new0(struct books, 1);

	books->journal = journal;
	books->nr_counters = nr_counters;
	books->account_size = sizeof(struct account) + values_size(books);
	books->accounts = g_malloc(ACCOUNTS_BYTES);
	for (int kind = 0; kind < NR_BALANCE_KINDS; kind++)
		books->balance[kind] = g_malloc0(values_size(books));
	return books;
}

void books__free(struct books *books)
{
	if (!books)
		return;
	for (int kind = 0; kind < NR_BALANCE_KINDS; kind++)
		g_free(books->balance[kind]);
	g_free(books->accounts);
	g_free(books);
}

static void add(const struct books *books, uint64_t *values, uint64_t runtime,
		const struct nlattr *counts)
{
	values[0] += runtime;
	for (unsigned int i = 0; i < books->nr_counters; i++)
		values[1 + i] += attr__u64(counts, i);
}

static void add_record(const struct books *books, uint64_t *values, const struct record *rec)
{
	add(books, values, record__u64(rec, RUNTIME), record__attr(rec, COUNTS));
}

static void write_accounts(struct books *books)
{
	for (size_t at = 0; at < books->used; at += books->account_size) {
		const struct account *account = (struct account *)(books->accounts + at);

		writer__add_counts(books->journal->writer, account->thread, account->cgroup,
				   account->values);
		*bucket(books, account->thread, account->cgroup) = NULL;
	}
	books->used = 0;
}

void books__charge(struct books *books, uint64_t thread, const struct record *rec)
{
	uint64_t cgroup = record__u64(rec, CGROUP);
	struct account **head = bucket(books, thread, cgroup), *account = *head;

	while (account && (account->thread != thread || account->cgroup != cgroup))
		account = account->next;
	if (!account) {
		if (books->used + books->account_size > ACCOUNTS_BYTES)
			write_accounts(books);
		account = (struct account *)(books->accounts + books->used);
		books->used += books->account_size;
		*account = (struct account){ .next = *head, .thread = thread, .cgroup = cgroup };
		memset(account->values, 0, values_size(books));
		*head = account;
	}
	add_record(books, account->values, rec);
}

void books__charge_other(struct books *books, const struct record *rec)
{
	add_record(books, books->balance[BALANCE_OTHER], rec);
}

void books__add_cpu(struct books *books, const struct record *rec)
{
	uint32_t flags = record__u32(rec, CPU_FLAGS);
	struct journal *journal = books->journal;
	int cpu = record__u32(rec, CPU);

	add_record(books, books->balance[BALANCE_TOTAL], rec);
	add(books, books->balance[BALANCE_IDLE], record__u64(rec, IDLE_RUNTIME),
	    record__attr(rec, IDLE_COUNTS));
	add(books, books->balance[BALANCE_UNATTRIBUTED], record__u64(rec, UNATTRIBUTED_RUNTIME),
	    record__attr(rec, UNATTRIBUTED_COUNTS));

	journal__lose(journal, LOSS_UNATTRIBUTED_SLICES, cpu, record__u64(rec, UNATTRIBUTED_SLICES));
	journal__lose(journal, LOSS_UNMEASURED_NS, cpu, record__u64(rec, UNMEASURED));
	journal__lose(journal, LOSS_COUNTER_OFF, cpu, !!(flags & PERFLEDGER_CPU_COUNTER_OFF));
	journal__lose(journal, LOSS_COUNTER_RESET, cpu, !!(flags & PERFLEDGER_CPU_COUNTER_RESET));
}

void books__close_interval(struct books *books)
{
	write_accounts(books);
	for (int kind = 0; kind < NR_BALANCE_KINDS; kind++) {
		writer__add_balance(books->journal->writer, kind, books->balance[kind]);
		memset(books->balance[kind], 0, values_size(books));
	}
}
