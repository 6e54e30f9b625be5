// SPDX-License-Identifier: GPL-2.0
#include <linux/vmalloc.h>

#include "queue.h"

/* @size is a power of two. */
int pl_queue_init(struct pl_queue *queue, unsigned int size)
{
	raw_spin_lock_init(&queue->lock);
	queue->buffer = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!queue->buffer)
		return -ENOMEM;
	return kfifo_init(&queue->fifo, queue->buffer, size);
}

void pl_queue_destroy(struct pl_queue *queue)
{
	vfree(queue->buffer);
}

/* Queues the record or counts it as lost. Returns whether it is time to read. */
bool pl_queue_push(struct pl_queue *queue, const struct nlattr *record, enum pl_record_class class)
{
	unsigned int size = kfifo_size(&queue->fifo);
	unsigned int need = record->nla_len;
	unsigned long flags;
	bool filling;

	/* These are dropped first, because counts cannot be named without the other records. */
	if (class == PL_CLASS_MMAP || class == PL_CLASS_ARGV)
		need += size / 4;

	raw_spin_lock_irqsave(&queue->lock, flags);
	if (kfifo_avail(&queue->fifo) >= need) {
		kfifo_in(&queue->fifo, record, record->nla_len);
		queue->stats.queued++;
	} else {
		queue->stats.lost[class]++;
	}
	filling = kfifo_len(&queue->fifo) > size / 4;
	raw_spin_unlock_irqrestore(&queue->lock, flags);
	return filling;
}

void pl_queue_stats(struct pl_queue *queue, struct pl_queue_stats *stats)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&queue->lock, flags);
	*stats = queue->stats;
	raw_spin_unlock_irqrestore(&queue->lock, flags);
}

/*
 * The one reader needs no lock. It takes only records that pl_queue_stats()
 * has told it of, which also orders its loads after their writers' stores.
 */
unsigned int pl_queue_peek_len(struct pl_queue *queue)
{
	const struct __kfifo *fifo = &queue->fifo.kfifo;

	/* Records are aligned, so a header never wraps. */
	return ((struct nlattr *)(fifo->data + (fifo->out & fifo->mask)))->nla_len;
}

void pl_queue_pop(struct pl_queue *queue, void *to, unsigned int len)
{
	WARN_ON_ONCE(kfifo_out_peek(&queue->fifo, to, len) != len);
	/* Finish reading before the room is given back; pairs with the lock in pl_queue_push(). */
	smp_store_release(&queue->fifo.kfifo.out, queue->fifo.kfifo.out + len);
}
