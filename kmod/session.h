/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _PL_SESSION_H
#define _PL_SESSION_H

#include <linux/irq_work.h>
#include <linux/rculist.h>
#include <linux/workqueue.h>

#include "files.h"
#include "queue.h"
#include "reader.h"

#define PL_SESSION_MAPS	(PERFLEDGER_SESSION_EXEC_MAPS | PERFLEDGER_SESSION_DATA_MAPS)

struct pl_config {
	u32 flags;
	u32 nr_counters;
	u32 nr_values;		/* in an account: the counters, then what the flags add */
	u32 ticks_index;	/* of user and system time among those; 0 if they are not */
	u32 irqs_index;		/* likewise, of the time that interrupts took */
	u32 nr_summed;		/* the first values, which a cgroup sums over its threads */
	u32 waits_index;	/* of enum perfledger_wait among those */
	u32 queue_size;		/* 0 for the default */
	u32 table_size;		/* likewise */
	bool tables_grow;	/* the client gave no table size */
	u32 hierarchy;
};

enum pl_wake {
	PL_WAKE_READ,
	PL_WAKE_SNAPSHOT,
};

/*
 * A session lives exactly as long as its socket's file, so a request that
 * arrives on that socket can use it without a reference. Hooks use RCU.
 */
struct pl_session {
	struct list_head list;
	struct pl_config config;
	struct sock *sk;
	bool ready;
	atomic_long_t reserved;	/* bytes, for its queue and tables */

	struct pl_ledger __percpu *ledgers;
	struct list_head hotplug;	/* in the list of sessions that have ledgers */
	struct pl_waits *waits;		/* NULL without PERFLEDGER_SESSION_WAITS */
	struct pl_queue queue;
	struct pl_files files;
	struct pl_reader reader;
	u64 missed_before;	/* pl_mmap_hook_missed() at the start */

	unsigned long wake;	/* enum pl_wake bits, set until the READ that they ask for */
	u16 family_id;
	u32 portid;
	struct irq_work wake_irq_work;
	struct delayed_work wake_work;
};

extern struct list_head pl_sessions;
extern struct workqueue_struct *pl_workqueue;

#define pl_for_each_session_rcu(session) list_for_each_entry_rcu(session, &pl_sessions, list)

static inline bool pl_session_is_packed(const struct pl_session *session)
{
	return session->config.flags & PERFLEDGER_SESSION_PACKED;
}

struct pl_session *pl_session_find(const struct sock *sk);
void pl_session_init_wake(struct pl_session *session, u16 family_id, u32 portid);
void pl_session_cancel_wake(struct pl_session *session);
void pl_session_wake(struct pl_session *session, enum pl_wake why);
void pl_session_queue(struct pl_session *session, const struct nlattr *record,
		      enum pl_record_class class);
bool pl_session_reserve(struct pl_session *session, size_t bytes);
void pl_session_unreserve(struct pl_session *session, size_t bytes);

int pl_session_init(void);
void pl_session_exit(void);

#endif /* _PL_SESSION_H */
