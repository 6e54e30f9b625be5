/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_LEDGER_H
#define _PL_LEDGER_H

#include <linux/irq_work.h>
#include <linux/netlink.h>

#include "counters.h"
#include "table.h"

struct pl_session;

/* Interrupts that nest more deeply are charged to the innermost of these. */
#define PL_MAX_IRQ_DEPTH 4

struct pl_ledger {
	struct hlist_node node;		/* in its CPU's list while that is online */
	struct pl_account *account;	/* the running task's, in the live table */
	u64 cgroup;			/* the running task's */
	struct pl_own_counts own;
	struct pl_counters *counters;	/* NULL until attached, and after going offline */
	struct pl_table *live;
	const u64 *cpustat;		/* the CPU's; NULL without PERFLEDGER_SESSION_TICKS */
	u64 ticks, user_ticks;		/* what that had at the last charge */
	u32 hierarchy;
	bool threads;
	bool every_switch;		/* it charges even within one cgroup */

	u64 settled;			/* own.clock at the last settle() */
	struct pl_table *retired;	/* the reader's */
	bool in_snapshot;		/* the CPU had tables at the last snapshot */
	struct irq_work grow_work;
	struct pl_session *session;

	/* While @irq_depth is not 0, @account is that of the innermost interrupt. */
	unsigned int irq_depth;
	struct pl_account *interrupted;	/* the running task's */
	struct pl_irq irqs[PL_MAX_IRQ_DEPTH];
};

struct pl_slice {
	struct pl_account *account;	/* NULL if the table had no room */
	u64 start;			/* local_clock() */
};

/* The slice that the running task is in. */
static inline struct pl_slice pl_ledger_slice(const struct pl_ledger *ledger)
{
	struct pl_account *account = ledger->account;

	return (struct pl_slice){
		.account = account == ledger->live->unattributed ? NULL : account,
		.start = ledger->own.clock,
	};
}

int pl_ledger_init(void);
void pl_ledger_exit(void);
int pl_ledger_attach(struct netlink_ext_ack *extack);
void pl_ledger_detach(void);

void pl_ledger_relatch(u64 exec_id);
void pl_ledger_irq_enter(const struct pl_irq *irq);
void pl_ledger_irq_exit(void);
void pl_ledger_kick(unsigned int cpu);

int pl_ledgers_create(struct pl_session *session);
void pl_ledgers_stop(struct pl_session *session);
void pl_ledgers_free(struct pl_session *session);
int pl_ledgers_set_counters(struct pl_session *session, unsigned int cpu,
			    const struct nlattr *attrs, int len, struct netlink_ext_ack *extack);
void pl_ledgers_snapshot(struct pl_session *session);
struct pl_table *pl_ledgers_retired(struct pl_session *session, unsigned int cpu);

#endif /* _PL_LEDGER_H */
