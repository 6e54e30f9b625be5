/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_QUEUE_H
#define _PL_QUEUE_H

#include <linux/kfifo.h>
#include <linux/spinlock.h>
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

/*
 * A session's records, from all CPUs in the order they happened, so that a
 * reader never sees a mapping before its process or a cgroup before its parent.
 */
struct pl_queue {
	raw_spinlock_t lock;	/* a leaf: taken under the run-queue lock */
	struct kfifo fifo;
	void *buffer;
	struct pl_queue_stats stats;
};

int pl_queue_init(struct pl_queue *queue, unsigned int size);
void pl_queue_destroy(struct pl_queue *queue);
bool pl_queue_push(struct pl_queue *queue, const struct nlattr *record, enum pl_record_class class);
void pl_queue_stats(struct pl_queue *queue, struct pl_queue_stats *stats);
unsigned int pl_queue_peek_len(struct pl_queue *queue);
void pl_queue_pop(struct pl_queue *queue, void *to, unsigned int len);

#endif /* _PL_QUEUE_H */
