/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_WAIT_CAUSES_H
#define _PL_WAIT_CAUSES_H

#include <linux/hash.h>

#include "table.h"
#include "wakers.h"

/* The waits of one account, in one state, that had one cause. */
struct pl_cause {
	struct pl_cause *next;		/* in its bucket */
	const struct pl_account *account;
	u64 key;
	u64 count, duration;
	struct pl_waker by;
	u32 state;
};

/* One CPU's causes between two snapshots. It is live and retired with that CPU's accounts. */
struct pl_causes {
	struct pl_cause **buckets;
	unsigned int hash_bits;
	unsigned int used, size;
	u64 lost;
	struct pl_cause entries[];
};

static inline struct pl_cause **pl_causes_bucket(const struct pl_causes *causes,
						 const struct pl_account *account, u64 key, u64 cgroup)
{
	return &causes->buckets[hash_64((unsigned long)account + key + (cgroup << 24),
					causes->hash_bits)];
}

/* @id is a tid, or the number of an interrupt. */
static __always_inline u64 pl_cause_key(u32 cause, u32 state, u32 id)
{
	return (u64)id << 32 | cause << 8 | state;
}

static __always_inline struct pl_cause *pl_causes_find(const struct pl_causes *causes,
						       const struct pl_account *account, u64 key,
						       u64 cgroup)
{
	struct pl_cause *cause = *pl_causes_bucket(causes, account, key, cgroup);

	while (cause && (cause->account != account || cause->key != key || cause->by.cgroup != cgroup))
		cause = cause->next;
	return cause;
}

struct pl_session;

struct pl_causes *pl_causes_create(struct pl_session *session, unsigned int size, int node);
void pl_causes_destroy(struct pl_session *session, struct pl_causes *causes);
void pl_causes_clear(struct pl_causes *causes);
struct pl_cause *pl_causes_add(struct pl_causes *causes, const struct pl_account *account,
			       u32 state, const struct pl_waker *by);
const struct nlattr *pl_cause_describe(const struct pl_cause *cause, unsigned int cpu, void *buf);

#endif /* _PL_WAIT_CAUSES_H */
