/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_TASKS_H
#define _PL_TASKS_H

#include <linux/netlink.h>

int pl_tasks_attach(struct netlink_ext_ack *extack);
void pl_tasks_detach(void);
void pl_tasks_exited(struct task_struct *task);
int pl_tasks_dump(u32 hierarchy, struct sk_buff *skb, struct netlink_callback *cb);

#endif /* _PL_TASKS_H */
