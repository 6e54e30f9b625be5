/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_WAITERS_H
#define _PL_WAITERS_H

#include <linux/hash.h>
#include <linux/rculist_nulls.h>
#include <linux/spinlock.h>

#include "record.h"
#include "wakers.h"

/* A waiter's state is one of the first of enum perfledger_wait, or this. */
#define PL_NR_WAIT_STATES	(PERFLEDGER_WAIT_UNKNOWN + 1)
#define PL_RUNNING		PL_NR_WAIT_STATES

/*
 * What a session knows of one thread. It holds no reference to the task: the task's last switch
 * clears @task under @lock, so whoever holds the lock and finds @task set may use it.
 */
struct pl_waiter {
	struct hlist_nulls_node node;
	struct task_struct *task;	/* NULL while the waiter is free */
	raw_spinlock_t lock;
	u8 state;
	u8 woken_from;			/* the sleep that @waker ended; 0 if there is none */
	bool preempted;			/* this wait for a CPU began at a switch */
	u64 since;			/* when the present state began, or was last cut */
	u64 began;			/* likewise, but not cut */
	u64 left;			/* when it left the CPU, or its stack was last taken */
	u64 reported;			/* all time before this is in some record */
	u64 pending[PL_NR_WAIT_STATES];	/* the time from @reported to @since */
	u64 slept;			/* the whole length of the sleep that @waker ended */
	u64 preemptor;			/* a cgroup, or 0 for the idle task */
	struct pl_waker waker;		/* written under the task's pi_lock, while it cannot run */
	struct pl_waiter *next_free;
};

/* The part of a wait that a snapshot has cut off. Only the reader uses it. */
struct pl_open_wait {
	struct perfledger_thread thread;
	u64 cgroup;
	u64 times[PERFLEDGER_WAIT_LIFETIME + 1];
	u64 longest;
	u32 cpu;
};

/* The hash does not grow. At PERFLEDGER_MAX_WAITERS, its chains are 8 long. */
#define PL_WAITER_BITS 15
#define PL_CHUNK_WAITERS 256

struct pl_waiter_chunk {
	struct pl_waiter_chunk *next;
	unsigned int size, nr_open;
	struct pl_waiter waiters[PL_CHUNK_WAITERS];
	struct pl_open_wait open[PL_CHUNK_WAITERS];
};

/*
 * A session's waiters, by task. The hooks cannot allocate, so they take from a free list that the
 * reader refills. A waiter's memory stays a waiter's until the session ends, so a lookup needs no
 * lock: it starts again if reuse has led it into another chain.
 */
struct pl_waiters {
	struct hlist_nulls_head *buckets;
	raw_spinlock_t lock;		/* changes of the chains and of the free list */
	struct pl_waiter *free;
	unsigned int nr_free, size;
	struct pl_waiter_chunk *chunks;	/* the reader's */
};

/* @task must be unable to make its last switch meanwhile, or the result may be another's. */
static __always_inline struct pl_waiter *pl_waiters_find(const struct pl_waiters *waiters,
							 const struct task_struct *task)
{
	unsigned int bucket = hash_ptr(task, PL_WAITER_BITS);
	struct hlist_nulls_node *node;
	struct pl_waiter *waiter;

	do {
		hlist_nulls_for_each_entry_rcu(waiter, node, &waiters->buckets[bucket], node)
			if (likely(READ_ONCE(waiter->task) == task))
				return waiter;
	} while (get_nulls_value(node) != bucket);
	return NULL;
}

struct pl_session;

int pl_waiters_init(struct pl_waiters *waiters);
void pl_waiters_destroy(struct pl_waiters *waiters);
int pl_waiters_grow(struct pl_waiters *waiters, struct pl_session *session, unsigned int nr_free);
struct pl_waiter *pl_waiters_add(struct pl_waiters *waiters, struct task_struct *task, u64 now);
void pl_waiters_remove(struct pl_waiters *waiters, const struct task_struct *task);

#endif /* _PL_WAITERS_H */
