// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "table.h"

/* total, idle and unattributed, which follow the others */
#define FIXED_ACCOUNTS 3
/* The hash does not grow with the table, so even a small table gets this much. */
#define MIN_HASH_BITS 10

static struct pl_account *account_at(const struct pl_table *table, unsigned int index)
{
	return table->accounts + index * pl_account_size(table->nr_values);
}

struct pl_table *pl_table_create(unsigned int size, unsigned int nr_counters,
				 unsigned int nr_values, int node)
{
	unsigned int hash_bits = max(ilog2(size), MIN_HASH_BITS);
	size_t bucket_bytes = sizeof(struct pl_account *) << hash_bits;
	size_t account_bytes = (size + FIXED_ACCOUNTS) * pl_account_size(nr_values);
	struct pl_table *table;

	/* Not kvmalloc(), which would round it up to a power of two. */
	table = vzalloc_node(sizeof(*table) + bucket_bytes + account_bytes, node);
	if (!table)
		return NULL;

	table->buckets = (void *)(table + 1);
	table->accounts = (void *)table->buckets + bucket_bytes;
	table->hash_bits = hash_bits;
	table->size = size;
	table->nr_counters = nr_counters;
	table->nr_values = nr_values;
	table->end = &table->first;
	table->total = account_at(table, size);
	table->idle = account_at(table, size + 1);
	table->unattributed = account_at(table, size + 2);
	return table;
}

void pl_table_destroy(struct pl_table *table)
{
	if (table)
		pl_table_clear(table);
	vfree(table);
}

void pl_table_clear(struct pl_table *table)
{
	size_t size = pl_account_size(table->nr_values);
	struct pl_account *account, *after;
	unsigned int i = 0;

	for (account = table->first; account; account = after) {
		after = account->after;
		*pl_table_bucket(table, account->thread.tid, account->cgroup) = NULL;
		if (i++ >= table->size)
			kfree(account);
	}
	while ((account = table->spares)) {
		table->spares = account->after;
		kfree(account);
	}
	memset(table->accounts, 0, min(table->used, table->size) * size);
	memset(table->total, 0, FIXED_ACCOUNTS * size);
	table->first = NULL;
	table->end = &table->first;
	table->used = 0;
	table->nr_extra = 0;
	table->unattributed_slices = 0;
	table->unmeasured = 0;
	table->flags = 0;
}

/* Takes over @account, which is from kzalloc(). */
void pl_table_add_spare(struct pl_table *table, struct pl_account *account)
{
	account->after = table->spares;
	table->spares = account;
	table->nr_extra++;
}

static struct pl_account *insert(struct pl_table *table, u32 tid, u64 cgroup)
{
	struct pl_account **bucket = pl_table_bucket(table, tid, cgroup);
	struct pl_account *account;

	if (likely(table->used < table->size)) {
		account = account_at(table, table->used);
	} else {
		account = table->spares;
		table->spares = account->after;
		account->after = NULL;
	}
	table->used++;
	*table->end = account;
	table->end = &account->after;

	account->cgroup = cgroup;
	account->next = *bucket;
	*bucket = account;
	return account;
}

/*
 * Adds an account that pl_table_find() did not have: a thread's or, without
 * @thread, the cgroup's. Gives the unattributed one if there is no room.
 */
struct pl_account *pl_table_add(struct pl_table *table, const struct perfledger_thread *thread, u64 cgroup)
{
	struct pl_account *sum = pl_table_find(table, 0, 0, 0, cgroup);
	struct pl_account *account;

	if (pl_table_room(table) < !sum + !!thread) {
		table->unattributed_slices++;
		return table->unattributed;
	}
	if (!sum)
		sum = insert(table, 0, cgroup);
	if (!thread)
		return sum;

	account = insert(table, thread->tid, cgroup);
	account->thread = *thread;
	account->sum = sum;
	return account;
}

/* Likewise for an interrupt, which is in no cgroup. */
struct pl_account *pl_table_add_irq(struct pl_table *table, const struct pl_irq *irq)
{
	struct pl_account *account;

	if (!pl_table_room(table)) {
		table->unattributed_slices++;
		return table->unattributed;
	}
	account = insert(table, irq->tid, 0);
	account->thread.tid = irq->tid;
	account->thread.start_time = irq->start_time;
	account->thread.exec_id = irq->exec_id;
	return account;
}

/* Adds threads to their cgroups. This waits until the table is retired, to keep the switch short. */
void pl_table_sum_cgroups(struct pl_table *table, unsigned int nr_values)
{
	struct pl_account *account;
	unsigned int n;

	for (account = table->first; account; account = account->after) {
		if (!account->sum)
			continue;
		account->sum->runtime += account->runtime;
		for (n = 0; n < nr_values; n++)
			account->sum->counts[n] += account->counts[n];
	}
}
