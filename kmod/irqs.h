/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_IRQS_H
#define _PL_IRQS_H

#include <linux/bitfield.h>
#include <linux/interrupt.h>

#include "record.h"

/* An interrupt's account has these in place of a tid, which never has the top bit set. */
#define PL_IRQ		BIT(31)
#define PL_IRQ_KIND	GENMASK(30, 28)
#define PL_IRQ_NUMBER	GENMASK(27, 0)

/* The key of an interrupt's account. Handlers that share a number differ in their names. */
struct pl_irq {
	u32 tid;
	union {
		char name[TASK_COMM_LEN];
		struct {
			u64 start_time, exec_id;
		};
	};
};

extern const char pl_softirq_names[NR_SOFTIRQS][TASK_COMM_LEN];

int pl_irqs_attach(struct netlink_ext_ack *extack);
void pl_irqs_detach(void);
void pl_irq_describe(struct pl_record *rec, const struct perfledger_thread *key);

#endif /* _PL_IRQS_H */
