/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_WAITS_H
#define _PL_WAITS_H

#include <linux/jump_label.h>

#include "wait_causes.h"
#include "wait_stacks.h"
#include "waiters.h"

struct pl_ledger;

/* Like a ledger, it is changed only by its own CPU with interrupts off, or while that is offline. */
struct pl_waits_cpu {
	const struct pl_ledger *ledger;	/* NULL unless that is running */
	struct pl_waiter *waiter;	/* the running task's, if it is known */
	u64 *stats;			/* enum perfledger_wait of the running task's account, or NULL */
	u64 start;			/* of the slice that @stats is charged for */
	struct pl_causes *live;
	struct pl_stack_sampler *sampler;	/* or NULL; any CPU may replace it, as under RCU */
	u64 lost;			/* turns of threads that had no waiter */

	struct pl_causes *retired;	/* the reader's */
	u64 lost_causes;		/* in all tables that have been retired */
	bool in_snapshot;
};

struct pl_waits {
	struct hlist_node node;
	struct pl_waits_cpu __percpu *cpus;
	struct pl_waiters waiters;
	u32 index;			/* of enum perfledger_wait in an account's counts */
	u32 hierarchy;
	bool threads;
	bool incomplete;		/* some thread may have no waiter */
	bool can_grow;			/* a snapshot is likely to bring more waiters */
	u64 epoch;			/* the time of the first snapshot; 0 until then */
	struct pl_session *session;

	/* The reader's. */
	u64 lost_threads;		/* each time that one was found and had no room */
	struct pl_waiter_chunk *dump_chunk;
	unsigned int dump_cpu, dump_next;
};

/* Under the waiter's lock. */
static inline u64 pl_waiter_time_off_cpu(const struct pl_waits *waits,
					 const struct pl_waiter *waiter, u64 now)
{
	u64 epoch = READ_ONCE(waits->epoch), left = max(waiter->left, epoch);

	return epoch && now > left ? now - left : 0;
}

/* The waiters that a table which may grow keeps free. At half of this it asks for a snapshot. */
#define PL_SPARE_WAITERS 2048

DECLARE_STATIC_KEY_FALSE(pl_waits_wanted);

/* waits.c: the hooks. The last three are for the ledger, and need interrupts off. */
int pl_waits_attach(struct netlink_ext_ack *extack);
void pl_waits_detach(void);
void pl_waits_list(struct pl_waits *waits);
void pl_waits_unlist(struct pl_waits *waits);
void pl_waits_find_threads(struct pl_waits *waits);
bool pl_waits_cut(struct pl_waits *waits, struct pl_waiter *waiter, u64 now,
		  struct pl_open_wait *open);
void pl_waits_switch(bool preempt, struct task_struct *prev, struct task_struct *next,
		     unsigned int prev_state);
void pl_waits_relatch(struct pl_waits *waits, const struct pl_ledger *ledger);
void pl_waits_stop(struct pl_waits *waits);

/* wait_snapshot.c: a session's memory, and what it reads. */
int pl_waits_create(struct pl_session *session);
void pl_waits_destroy(struct pl_waits *waits);
int pl_waits_prepare_cpu(struct pl_waits *waits, unsigned int cpu);
void pl_waits_read_start(struct pl_waits *waits, bool snapshot, u64 time);
void pl_waits_retire(struct pl_waits *waits, unsigned int cpu);
void pl_waits_describe_account(const struct pl_waits *waits, struct pl_record *rec,
			       const struct pl_account *account);
void pl_waits_describe_losses(const struct pl_waits *waits, struct pl_record *rec);
int pl_waits_dump(struct pl_waits *waits, struct sk_buff *skb, struct netlink_callback *cb);

#endif /* _PL_WAITS_H */
