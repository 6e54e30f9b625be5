/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_READER_H
#define _PL_READER_H

#include <linux/netlink.h>

#include "queue.h"

struct pl_account;
struct pl_config;
struct pl_session;

/* How far the present READ has come. Netlink runs one dump at a time on a socket. */
struct pl_reader {
	u64 time;
	struct pl_queue_stats stats;	/* when the READ began: it ends at stats.queued */
	unsigned int cpu;		/* nr_cpu_ids when no snapshot is left to send */
	unsigned int pass;		/* over that CPU's table: for threads, then for cgroups */
	const struct pl_account *last;	/* the last account that this pass has sent */
	void *buf;
};

int pl_reader_init(struct pl_reader *reader, const struct pl_config *config);
void pl_reader_destroy(struct pl_reader *reader);
void pl_reader_start(struct pl_session *session, bool snapshot);
int pl_reader_dump(struct pl_session *session, struct sk_buff *skb, struct netlink_callback *cb);

#endif /* _PL_READER_H */
