/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_LEDGER_H
#define _PL_LEDGER_H

#include <linux/netlink.h>
#include <linux/types.h>

struct pl_irq;
struct pl_ledger;
struct pl_session;
struct pl_table;

struct pl_slice {
	struct pl_account *account;	/* NULL if the table had no room */
	u64 start;			/* local_clock() */
};

int pl_ledger_init(void);
void pl_ledger_exit(void);
int pl_ledger_attach(struct netlink_ext_ack *extack);
void pl_ledger_detach(void);

void pl_ledger_relatch(u64 exec_id);
void pl_ledger_irq_enter(const struct pl_irq *irq);
void pl_ledger_irq_exit(void);
void pl_ledger_kick(unsigned int cpu);
struct pl_slice pl_ledger_slice(const struct pl_ledger *ledger);

int pl_ledgers_create(struct pl_session *session);
void pl_ledgers_destroy(struct pl_session *session);
int pl_ledgers_set_counters(struct pl_session *session, unsigned int cpu,
			    const struct nlattr *attrs, int len, struct netlink_ext_ack *extack);
void pl_ledgers_snapshot(struct pl_session *session);
struct pl_table *pl_ledgers_retired(struct pl_session *session, unsigned int cpu);

#endif /* _PL_LEDGER_H */
