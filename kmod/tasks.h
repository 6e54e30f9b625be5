/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_TASKS_H
#define _PL_TASKS_H

#include <linux/netlink.h>

/* The pids at which GET_TASKS goes on. All TASK records come before the first ARGV. */
struct pl_tasks_cursor {
	int next_task, next_argv;
};

int pl_tasks_attach(struct netlink_ext_ack *extack);
void pl_tasks_detach(void);
void pl_tasks_exited(struct task_struct *task);
struct task_struct *pl_tasks_get_with_mm(u32 pid);
int pl_tasks_dump(u32 hierarchy, bool packed, struct sk_buff *skb, struct netlink_callback *cb);

#endif /* _PL_TASKS_H */
