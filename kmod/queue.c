// SPDX-License-Identifier: GPL-2.0
/*
 * A ring with many writers, one reader and no lock. A writer claims its room with one
 * compare-and-exchange, which also fixes the order of the records. It then copies its record while
 * other CPUs copy theirs, and stores the record's header last. Free room is all zeros, so the
 * reader can tell a record that is still being copied.
 */
#include <linux/vmalloc.h>

#include "queue.h"

/* @size is a power of two. */
int pl_queue_init(struct pl_queue *queue, unsigned int size)
{
	queue->size = size;
	queue->buffer = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	return queue->buffer ? 0 : -ENOMEM;
}

void pl_queue_destroy(struct pl_queue *queue)
{
	vfree(queue->buffer);
}

/* Records are aligned, so a header never wraps. */
static u32 *header_at(const struct pl_queue *queue, u32 position)
{
	return queue->buffer + (position & (queue->size - 1));
}

static u32 bytes_before_wrap(const struct pl_queue *queue, u32 position, u32 len)
{
	return min(len, queue->size - (position & (queue->size - 1)));
}

static void copy_in(struct pl_queue *queue, u32 position, const struct nlattr *record)
{
	u32 len = nla_len(record), first = bytes_before_wrap(queue, position + NLA_HDRLEN, len);

	memcpy(header_at(queue, position + NLA_HDRLEN), nla_data(record), first);
	if (unlikely(first < len))
		memcpy(queue->buffer, nla_data(record) + first, len - first);
	/* Pairs with pl_queue_peek(). */
	smp_store_release(header_at(queue, position), *(const u32 *)record);
}

/* Queues the record or counts it as lost. Returns whether it is time to read. */
bool pl_queue_push(struct pl_queue *queue, const struct nlattr *record, enum pl_record_class class)
{
	/* These are dropped first, because counts cannot be named without the other records. */
	bool yields = class == PL_CLASS_MMAP || class == PL_CLASS_ARGV;
	s32 limit = yields ? queue->size / 4 * 3 : queue->size, used;
	unsigned long flags;
	s64 head;
	u32 end;

	/* The reader spins while a record is being copied, so nothing may interrupt that. */
	local_irq_save(flags);
	head = atomic64_read(&queue->head);
	do {
		end = head + record->nla_len;
		/* Pairs with pl_queue_pop(). A stale head makes this too small, and then fails. */
		used = end - smp_load_acquire(&queue->tail);
	} while (used <= limit &&
		 !atomic64_try_cmpxchg(&queue->head, &head, (upper_32_bits(head) + 1ULL) << 32 | end));

	if (likely(used <= limit))
		copy_in(queue, head, record);
	else
		atomic64_inc(&queue->lost[class]);
	local_irq_restore(flags);
	return used > (s32)queue->size / 4;
}

/* The records that were ever queued, with those that are still being copied. */
u64 pl_queue_count(const struct pl_queue *queue)
{
	/* Pairs with pl_queue_pop(), so that the head is not older than this. */
	u64 popped = smp_load_acquire(&queue->popped);

	return popped + (upper_32_bits(atomic64_read(&queue->head)) - (u32)popped);
}

void pl_queue_stats(const struct pl_queue *queue, struct pl_queue_stats *stats)
{
	unsigned int class;

	stats->queued = pl_queue_count(queue);
	for (class = 0; class < PL_NR_CLASSES; class++)
		stats->lost[class] = atomic64_read(&queue->lost[class]);
}

/*
 * Finds the oldest records: at most @max_nr, and no more than fit in @max_len bytes. The reader may
 * ask only for records that pl_queue_stats() has told it of.
 */
struct pl_queue_span pl_queue_peek(struct pl_queue *queue, u64 max_nr, u32 max_len)
{
	struct pl_queue_span span = {};

	for (; span.nr < max_nr; span.nr++) {
		u32 *header = header_at(queue, queue->tail + span.len);

		/* Pairs with copy_in(). */
		smp_cond_load_acquire(header, VAL);
		if (span.len + ((struct nlattr *)header)->nla_len > max_len)
			break;
		span.len += ((struct nlattr *)header)->nla_len;
	}
	return span;
}

void pl_queue_copy(const struct pl_queue *queue, struct pl_queue_span span, void *to)
{
	u32 first = bytes_before_wrap(queue, queue->tail, span.len);

	memcpy(to, header_at(queue, queue->tail), first);
	if (unlikely(first < span.len))
		memcpy(to + first, queue->buffer, span.len - first);
}

void pl_queue_pop(struct pl_queue *queue, struct pl_queue_span span)
{
	u32 first = bytes_before_wrap(queue, queue->tail, span.len);

	memset(header_at(queue, queue->tail), 0, first);
	if (unlikely(first < span.len))
		memset(queue->buffer, 0, span.len - first);
	/* Pairs with pl_queue_count(). */
	smp_store_release(&queue->popped, queue->popped + span.nr);
	/* The room is zero before it is given back. Pairs with pl_queue_push(). */
	smp_store_release(&queue->tail, queue->tail + span.len);
}
