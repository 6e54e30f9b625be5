// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/vmalloc.h>

#include "table.h"

/* total, idle and unattributed, which follow the others */
#define FIXED_ACCOUNTS 3

struct pl_table *pl_table_create(unsigned int size, unsigned int nr_counters, int node)
{
	unsigned int hash_bits = ilog2(size);
	size_t bucket_bytes = sizeof(struct pl_account *) << hash_bits;
	size_t account_bytes = (size + FIXED_ACCOUNTS) * pl_account_size(nr_counters);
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
	table->total = pl_table_at(table, size);
	table->idle = pl_table_at(table, size + 1);
	table->unattributed = pl_table_at(table, size + 2);
	return table;
}

void pl_table_destroy(struct pl_table *table)
{
	vfree(table);
}

void pl_table_clear(struct pl_table *table)
{
	size_t size = pl_account_size(table->nr_counters);
	unsigned int i;

	for (i = 0; i < table->used; i++) {
		struct pl_account *account = pl_table_at(table, i);

		*pl_table_bucket(table, account->thread.tid, account->cgroup) = NULL;
	}
	memset(table->accounts, 0, table->used * size);
	memset(table->total, 0, FIXED_ACCOUNTS * size);
	table->used = 0;
	table->unattributed_slices = 0;
	table->unmeasured = 0;
	table->flags = 0;
}

static struct pl_account *insert(struct pl_table *table, u32 tid, u64 cgroup)
{
	struct pl_account **bucket = pl_table_bucket(table, tid, cgroup);
	struct pl_account *account = pl_table_at(table, table->used++);

	account->cgroup = cgroup;
	account->next = *bucket;
	*bucket = account;
	return account;
}

/*
 * Adds an account that pl_table_find() did not have: a thread's or, without
 * @thread, the cgroup's. Gives the unattributed one if there is no room.
 */
struct pl_account *pl_table_add(struct pl_table *table, const struct pl_thread *thread, u64 cgroup)
{
	struct pl_account *sum = pl_table_find(table, 0, 0, 0, cgroup);
	struct pl_account *account;

	if (table->used + !sum + !!thread > table->size) {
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

/* Once, when the table has been retired, to keep this work out of the switch. */
void pl_table_sum_cgroups(struct pl_table *table)
{
	unsigned int i, n;

	for (i = 0; i < table->used; i++) {
		struct pl_account *account = pl_table_at(table, i);

		if (!account->sum)
			continue;
		account->sum->runtime += account->runtime;
		for (n = 0; n < table->nr_counters; n++)
			account->sum->counts[n] += account->counts[n];
	}
}
