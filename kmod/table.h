/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_TABLE_H
#define _PL_TABLE_H

#include <linux/hash.h>
#include <linux/overflow.h>

#include "irqs.h"

/* What one thread used in one cgroup; with tid 0, the cgroup; with PL_IRQ, an interrupt. */
struct pl_account {
	struct pl_account *next;	/* in its bucket */
	struct pl_account *after;	/* the next one to be opened, or the next spare */
	struct pl_account *sum;		/* a thread's cgroup's account */
	u64 cgroup;
	struct perfledger_thread thread;
	u64 runtime;
	u64 counts[];			/* the counters, then what the session's flags add */
};

/*
 * One CPU's accounts between two snapshots. The first @size come from an array, and
 * any more from spares that were allocated ahead of need. Accounts are listed in the
 * order of opening, so reading and emptying a table cost only as much as was used.
 */
struct pl_table {
	struct pl_account **buckets;
	unsigned int hash_bits;
	unsigned int used, size;
	unsigned int nr_extra;		/* accounts beyond @size, used or spare */
	unsigned int nr_counters;
	unsigned int nr_values;		/* the length of an account's counts */
	void *accounts;
	struct pl_account *first, **end;
	struct pl_account *spares;

	struct pl_account *total, *idle, *unattributed;
	u64 unattributed_slices;
	u64 unmeasured;
	u32 flags;			/* enum perfledger_cpu_flags */
};

static inline size_t pl_account_size(unsigned int nr_values)
{
	return sizeof(struct pl_account) + nr_values * sizeof(u64);
}

static inline unsigned int pl_table_room(const struct pl_table *table)
{
	return table->size + table->nr_extra - table->used;
}

static inline struct pl_account **pl_table_bucket(const struct pl_table *table, u32 tid, u64 cgroup)
{
	return &table->buckets[hash_32(tid ^ rol32(cgroup, 22), table->hash_bits)];
}

static __always_inline struct pl_account *pl_table_find(const struct pl_table *table, u32 tid,
							u64 start_time, u64 exec_id, u64 cgroup)
{
	struct pl_account *account = *pl_table_bucket(table, tid, cgroup);

	while (account && (account->thread.tid != tid || account->cgroup != cgroup ||
			   account->thread.start_time != start_time ||
			   account->thread.exec_id != exec_id))
		account = account->next;
	return account;
}

struct pl_table *pl_table_create(unsigned int size, unsigned int nr_counters,
				 unsigned int nr_values, int node);
void pl_table_destroy(struct pl_table *table);
void pl_table_clear(struct pl_table *table);
struct pl_account *pl_table_add(struct pl_table *table, const struct perfledger_thread *thread, u64 cgroup);
struct pl_account *pl_table_add_irq(struct pl_table *table, const struct pl_irq *irq);
void pl_table_add_spare(struct pl_table *table, struct pl_account *account);
void pl_table_sum_cgroups(struct pl_table *table, unsigned int nr_values);

#endif /* _PL_TABLE_H */
