/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_QUEUE_H
#define _PL_QUEUE_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <net/netlink.h>

enum pl_record_class {
	PL_CLASS_TASK,
	PL_CLASS_MMAP,
	PL_CLASS_CGROUP,
	PL_CLASS_ARGV,
	PL_NR_CLASSES
};

struct pl_queue_stats {
	u64 queued;
	u64 lost[PL_NR_CLASSES];
};

/* Records from the oldest on, and their bytes. */
struct pl_queue_span {
	u32 nr, len;
};

/*
 * A session's records, from all CPUs in the order they happened, so that a
 * reader never sees a mapping before its process or a cgroup before its parent.
 */
struct pl_queue {
	void *buffer;
	u32 size;

	/* The records ever claimed in the upper half, and their bytes in the lower. Both wrap. */
	atomic64_t head ____cacheline_aligned;
	atomic64_t lost[PL_NR_CLASSES];

	/* Only the reader changes these. */
	u32 tail ____cacheline_aligned;
	u64 popped;
};

int pl_queue_init(struct pl_queue *queue, unsigned int size);
void pl_queue_destroy(struct pl_queue *queue);
bool pl_queue_push(struct pl_queue *queue, const struct nlattr *record, enum pl_record_class class);
u64 pl_queue_count(const struct pl_queue *queue);
void pl_queue_stats(const struct pl_queue *queue, struct pl_queue_stats *stats);
struct pl_queue_span pl_queue_peek(struct pl_queue *queue, u64 max_nr, u32 max_len);
void pl_queue_copy(const struct pl_queue *queue, struct pl_queue_span span, void *to);
void pl_queue_pop(struct pl_queue *queue, struct pl_queue_span span);

#endif /* _PL_QUEUE_H */
