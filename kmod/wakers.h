/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_WAKERS_H
#define _PL_WAKERS_H

#include <linux/netlink.h>
#include <linux/perfledger.h>
#include <linux/sched.h>

/* What began or ended a wait. Fields that do not apply to the cause are zero. */
struct pl_waker {
	u32 cause;			/* enum perfledger_cause */
	u32 pid, tid;
	u32 irq;			/* or the number of the softirq */
	u64 cgroup;
	char name[TASK_COMM_LEN];	/* may lack its NUL */
};

int pl_wakers_attach(struct netlink_ext_ack *extack);
void pl_wakers_detach(void);
void pl_waker_init_interrupt(struct pl_waker *waker);

#endif /* _PL_WAKERS_H */
