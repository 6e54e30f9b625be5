/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_WAIT_STACKS_H
#define _PL_WAIT_STACKS_H

#include <linux/netlink.h>

struct pl_stack_sampler;
struct pl_waits;

/* wait_stacks.c: the waits that end. */
int pl_wait_stacks_attach(struct pl_waits *waits, u32 fd, struct netlink_ext_ack *extack);
void pl_stack_sampler_destroy(struct pl_stack_sampler *sampler);
void pl_stack_sampler_wait_ended(struct pl_stack_sampler *sampler, struct task_struct *task,
				 u64 length);

/* open_stacks.c: those that have not ended. */
int pl_open_stacks_dump(struct pl_waits *waits, struct sk_buff *skb, struct netlink_callback *cb);

#endif /* _PL_WAIT_STACKS_H */
