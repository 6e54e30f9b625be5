// SPDX-License-Identifier: GPL-2.0
/* The table in which any CPU can find a thread's state. waits.c decides what the state is. */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "session.h"
#include "waiters.h"

int pl_waiters_init(struct pl_waiters *waiters)
{
	unsigned int i;

	raw_spin_lock_init(&waiters->lock);
	waiters->buckets = kvcalloc(BIT(PL_WAITER_BITS), sizeof(*waiters->buckets), GFP_KERNEL);
	if (!waiters->buckets)
		return -ENOMEM;
	for (i = 0; i < BIT(PL_WAITER_BITS); i++)
		INIT_HLIST_NULLS_HEAD(&waiters->buckets[i], i);
	return 0;
}

void pl_waiters_destroy(struct pl_waiters *waiters)
{
	struct pl_waiter_chunk *chunk;

	while ((chunk = waiters->chunks)) {
		waiters->chunks = chunk->next;
		vfree(chunk);
	}
	kvfree(waiters->buckets);
}

static int add_chunk(struct pl_waiters *waiters, struct pl_session *session, unsigned int size)
{
	struct pl_waiter_chunk *chunk;
	unsigned int i;

	if (!pl_session_reserve(session, sizeof(*chunk)))
		return -ENOMEM;
	/* More room is never worth the OOM killer. */
	chunk = __vmalloc(sizeof(*chunk), GFP_KERNEL | __GFP_ZERO | __GFP_NORETRY | __GFP_NOWARN);
	if (!chunk) {
		pl_session_unreserve(session, sizeof(*chunk));
		return -ENOMEM;
	}
	for (i = 0; i < size; i++) {
		raw_spin_lock_init(&chunk->waiters[i].lock);
		chunk->waiters[i].next_free = &chunk->waiters[i + 1];
	}
	chunk->size = size;
	chunk->next = waiters->chunks;
	waiters->chunks = chunk;
	waiters->size += size;

	raw_spin_lock_irq(&waiters->lock);
	chunk->waiters[size - 1].next_free = waiters->free;
	waiters->free = chunk->waiters;
	WRITE_ONCE(waiters->nr_free, waiters->nr_free + size);
	raw_spin_unlock_irq(&waiters->lock);
	return 0;
}

/* Tries to have @nr_free waiters free. A table that may grow again does so in whole chunks. */
int pl_waiters_grow(struct pl_waiters *waiters, struct pl_session *session, unsigned int nr_free)
{
	int missing = nr_free - READ_ONCE(waiters->nr_free);

	for (; missing > 0 && waiters->size < PERFLEDGER_MAX_WAITERS; missing -= PL_CHUNK_WAITERS) {
		bool whole = session->config.tables_grow || missing > PL_CHUNK_WAITERS;

		if (add_chunk(waiters, session, whole ? PL_CHUNK_WAITERS : missing))
			return -ENOMEM;
	}
	return 0;
}

static struct pl_waiter *take_free(struct pl_waiters *waiters, struct task_struct *task, u64 now)
{
	struct pl_waiter *waiter = waiters->free;

	waiters->free = waiter->next_free;
	WRITE_ONCE(waiters->nr_free, waiters->nr_free - 1);

	raw_spin_lock(&waiter->lock);
	waiter->state = PERFLEDGER_WAIT_UNKNOWN;
	waiter->woken_from = 0;
	waiter->preempted = false;
	waiter->since = now;
	waiter->began = now;
	waiter->left = now;
	waiter->reported = now;
	memset(waiter->pending, 0, sizeof(waiter->pending));
	memset(&waiter->waker, 0, sizeof(waiter->waker));
	/* A lookup that has strayed onto this waiter may find it from here on. */
	smp_store_release(&waiter->task, task);
	raw_spin_unlock(&waiter->lock);

	hlist_nulls_add_head_rcu(&waiter->node, &waiters->buckets[hash_ptr(task, PL_WAITER_BITS)]);
	return waiter;
}

/* Returns the waiter of @task, which is new and in an unknown state if it had none, or NULL. */
struct pl_waiter *pl_waiters_add(struct pl_waiters *waiters, struct task_struct *task, u64 now)
{
	struct pl_waiter *waiter;
	unsigned long flags;

	/* The threads that have no room come here at every switch, and must not share a lock. */
	if (!READ_ONCE(waiters->nr_free))
		return NULL;

	raw_spin_lock_irqsave(&waiters->lock, flags);
	waiter = pl_waiters_find(waiters, task);
	/* The last switch takes this lock after setting the state, and must be the last to come. */
	if (!waiter && waiters->free && READ_ONCE(task->__state) != TASK_DEAD)
		waiter = take_free(waiters, task, now);
	raw_spin_unlock_irqrestore(&waiters->lock, flags);
	return waiter;
}

void pl_waiters_remove(struct pl_waiters *waiters, const struct task_struct *task)
{
	struct pl_waiter *waiter;
	unsigned long flags;

	raw_spin_lock_irqsave(&waiters->lock, flags);
	waiter = pl_waiters_find(waiters, task);
	if (waiter) {
		raw_spin_lock(&waiter->lock);
		WRITE_ONCE(waiter->task, NULL);
		raw_spin_unlock(&waiter->lock);

		hlist_nulls_del_rcu(&waiter->node);
		waiter->next_free = waiters->free;
		waiters->free = waiter;
		WRITE_ONCE(waiters->nr_free, waiters->nr_free + 1);
	}
	raw_spin_unlock_irqrestore(&waiters->lock, flags);
}
