// SPDX-License-Identifier: GPL-2.0
/*
 * A ledger is one session's books on one CPU. When a task comes onto the CPU its
 * account is latched; when it leaves, that account is charged what the counters
 * advanced. A ledger is changed only by its own CPU with interrupts off or,
 * while that CPU is offline, under the hotplug lock. So the switch takes no lock.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>
#include <trace/events/sched.h>

#include "cgroups.h"
#include "counters.h"
#include "ledger.h"
#include "session.h"
#include "table.h"
#include "tasks.h"
#include "tracepoints.h"

struct pl_ledger {
	struct hlist_node node;		/* in its CPU's list while that is online */
	struct pl_account *account;	/* the running task's, in the live table */
	u64 cgroup;			/* the running task's */
	struct pl_ticks ticks;
	struct pl_counters *counters;	/* NULL until attached, and after going offline */
	struct pl_table *live;
	u32 hierarchy;
	bool threads;

	u64 settled;			/* ticks.clock at the last settle() */
	struct pl_table *retired;	/* the reader's */
	bool in_snapshot;		/* the CPU had tables at the last snapshot */
	struct pl_session *session;
};

static DEFINE_PER_CPU(struct hlist_head, cpu_ledgers);
static DEFINE_PER_CPU(call_single_data_t, kick_csd);
static enum cpuhp_state hotplug_state;

static __always_inline void charge(struct pl_ledger *ledger)
{
	struct pl_account *account = ledger->account;
	u64 now = local_clock();

	account->runtime += now - ledger->ticks.clock;
	ledger->ticks.clock = now;
	memcpy(account->thread.comm, current->comm, TASK_COMM_LEN);
	if (likely(ledger->counters))
		pl_counters_charge(ledger->counters, account->counts);
}

static noinline struct pl_account *open_account(struct pl_ledger *ledger,
						const struct task_struct *task, u64 exec_id)
{
	struct pl_table *table = ledger->live;
	struct pl_thread thread;

	if (table->used >= table->size / 2)
		pl_session_wake(ledger->session, PL_WAKE_SNAPSHOT);

	pl_thread_init(&thread, task);
	thread.exec_id = exec_id;
	return pl_table_add(table, ledger->threads ? &thread : NULL, ledger->cgroup);
}

/* Keeps ids and no pointer: by its last switch a task has lost its pid and may have no cgroup. */
static __always_inline void latch(struct pl_ledger *ledger, const struct task_struct *task,
				  u64 exec_id, u64 cgroup)
{
	struct pl_account *account;

	ledger->cgroup = cgroup;
	if (!task->pid)
		account = ledger->live->idle;
	else if (ledger->threads)
		account = pl_table_find(ledger->live, task->pid, task->start_time, exec_id, cgroup);
	else
		account = pl_table_find(ledger->live, 0, 0, 0, cgroup);
	ledger->account = likely(account) ? account : open_account(ledger, task, exec_id);
}

static void latch_current(struct pl_ledger *ledger, u64 exec_id)
{
	latch(ledger, current, exec_id, pl_cgroups_id(current, ledger->hierarchy));
}

/* Under the run-queue lock: no allocation and no wake-up. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct pl_ledger *ledger;

	hlist_for_each_entry(ledger, this_cpu_ptr(&cpu_ledgers), node) {
		u64 cgroup = pl_cgroups_id(next, ledger->hierarchy);

		ledger->ticks.switches++;
		if (cgroup != ledger->cgroup)
			ledger->ticks.cgroup_switches++;
		else if (!ledger->threads && prev->pid && next->pid)
			continue;
		charge(ledger);
		latch(ledger, next, next->self_exec_id, cgroup);
	}
	if (unlikely(prev_state == TASK_DEAD))
		pl_tasks_exited(prev);
}

/* Ends the running task's slice, because its program or its cgroup has changed. */
void pl_ledger_relatch(u64 exec_id)
{
	struct pl_ledger *ledger;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry(ledger, this_cpu_ptr(&cpu_ledgers), node) {
		charge(ledger);
		latch_current(ledger, exec_id);
	}
	local_irq_restore(flags);
}

static void kicked(void *info)
{
	pl_ledger_relatch(current->self_exec_id);
}

/* Works with interrupts off. Callers serialize; a kick that is still pending serves both. */
void pl_ledger_kick(unsigned int cpu)
{
	smp_call_function_single_async(cpu, per_cpu_ptr(&kick_csd, cpu));
}

/* A CPU has taken a pending kick by the time it answers, and finished it a grace period later. */
void pl_ledger_flush_kicks(void)
{
	kick_all_cpus_sync();
	synchronize_rcu();
}

/* Brings the live table, totals included, up to this moment. */
static void settle(struct pl_ledger *ledger)
{
	struct pl_table *table = ledger->live;
	u64 elapsed;

	lockdep_assert_irqs_disabled();

	charge(ledger);
	elapsed = ledger->ticks.clock - ledger->settled;
	ledger->settled = ledger->ticks.clock;
	table->total->runtime += elapsed;
	if (ledger->counters)
		table->flags |= pl_counters_settle(ledger->counters, table->total->counts);
	else
		table->unmeasured += elapsed;
}

/* Not cpu_online(), which is also true of a CPU that hotplug has stopped half way. */
static bool is_running(int cpu, void *info)
{
	struct pl_session *session = info;

	return !hlist_unhashed_lockless(&per_cpu_ptr(session->ledgers, cpu)->node);
}

static void retire(void *info)
{
	struct pl_session *session = info;
	struct pl_ledger *ledger = this_cpu_ptr(session->ledgers);

	settle(ledger);
	if (!ledger->counters)
		ledger->live->flags |= PERFLEDGER_CPU_DETACHED;
	swap(ledger->live, ledger->retired);
	latch_current(ledger, current->self_exec_id);
}

/* Swaps every CPU's tables. The reader must be done with those of the last snapshot. */
void pl_ledgers_snapshot(struct pl_session *session)
{
	struct pl_ledger *ledger;
	unsigned int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		ledger = per_cpu_ptr(session->ledgers, cpu);
		ledger->in_snapshot = ledger->retired;
		if (!ledger->in_snapshot)
			continue;
		pl_table_clear(ledger->retired);
		if (!is_running(cpu, session)) {
			ledger->live->flags |= PERFLEDGER_CPU_OFFLINE;
			swap(ledger->live, ledger->retired);
		}
	}
	on_each_cpu_cond(is_running, retire, session, true);
	clear_bit(PL_WAKE_SNAPSHOT, &session->wake);
	cpus_read_unlock();

	for_each_possible_cpu(cpu)
		if (pl_ledgers_retired(session, cpu))
			pl_table_sum_cgroups(pl_ledgers_retired(session, cpu));
}

/* A CPU's part of the last snapshot, or NULL if it has never been online. */
struct pl_table *pl_ledgers_retired(struct pl_session *session, unsigned int cpu)
{
	struct pl_ledger *ledger = per_cpu_ptr(session->ledgers, cpu);

	return ledger->in_snapshot ? ledger->retired : NULL;
}

struct exchange {
	struct pl_ledger *ledger;
	struct pl_counters *counters;	/* the new ones going in; those to put coming out */
	struct netlink_ext_ack *extack;
	int err;
};

static void exchange_counters(void *info)
{
	struct exchange *exchange = info;

	settle(exchange->ledger);
	exchange->err = pl_counters_start(exchange->counters, exchange->extack);
	if (!exchange->err)
		swap(exchange->ledger->counters, exchange->counters);
}

int pl_ledgers_set_counters(struct pl_session *session, unsigned int cpu,
			    const struct nlattr *attrs, int len, struct netlink_ext_ack *extack)
{
	struct exchange exchange = { .extack = extack, .err = -ENODEV };

	cpus_read_lock();
	if (cpu >= nr_cpu_ids || !cpu_online(cpu) || !is_running(cpu, session)) {
		NL_SET_ERR_MSG(extack, "the CPU is not online");
		goto out;
	}

	exchange.ledger = per_cpu_ptr(session->ledgers, cpu);
	exchange.counters = pl_counters_get(attrs, len, cpu, session->config.nr_counters,
					    &exchange.ledger->ticks, extack);
	if (IS_ERR(exchange.counters)) {
		exchange.err = PTR_ERR(exchange.counters);
		goto out;
	}
	smp_call_function_single(cpu, exchange_counters, &exchange, true);
	pl_counters_put(exchange.counters);
out:
	cpus_read_unlock();
	return exchange.err;
}

/* Tables wait for a CPU's first time online: a guest may have hundreds that never are. */
static int create_tables(struct pl_ledger *ledger, const struct pl_config *config, int node)
{
	if (!ledger->live)
		ledger->live = pl_table_create(config->table_size, config->nr_counters, node);
	if (ledger->live && !ledger->retired)
		ledger->retired = pl_table_create(config->table_size, config->nr_counters, node);
	return ledger->retired ? 0 : -ENOMEM;
}

/* Both callbacks run on the CPU itself, also when a session starts or ends. */
static int cpu_came_online(unsigned int cpu, struct hlist_node *node)
{
	struct pl_session *session = hlist_entry(node, struct pl_session, hotplug);
	struct pl_ledger *ledger = per_cpu_ptr(session->ledgers, cpu);

	if (create_tables(ledger, &session->config, cpu_to_node(cpu)))
		return -ENOMEM;
	ledger->session = session;
	ledger->hierarchy = session->config.hierarchy;
	ledger->threads = session->config.flags & PERFLEDGER_SESSION_THREADS;

	local_irq_disable();
	ledger->ticks.clock = local_clock();
	ledger->settled = ledger->ticks.clock;
	latch_current(ledger, current->self_exec_id);
	hlist_add_head(&ledger->node, this_cpu_ptr(&cpu_ledgers));
	local_irq_enable();

	if (READ_ONCE(session->ready))
		pl_session_wake(session, PL_WAKE_SNAPSHOT);
	return 0;
}

/* This runs before perf's own callback, which kills the CPU's events for good. */
static int cpu_going_offline(unsigned int cpu, struct hlist_node *node)
{
	struct pl_session *session = hlist_entry(node, struct pl_session, hotplug);
	struct pl_ledger *ledger = per_cpu_ptr(session->ledgers, cpu);
	struct pl_counters *counters = NULL;

	local_irq_disable();
	settle(ledger);
	swap(ledger->counters, counters);
	hlist_del_init(&ledger->node);
	local_irq_enable();

	pl_counters_put(counters);
	return 0;
}

static void free_ledgers(struct pl_session *session)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		pl_table_destroy(per_cpu_ptr(session->ledgers, cpu)->live);
		pl_table_destroy(per_cpu_ptr(session->ledgers, cpu)->retired);
	}
	free_percpu(session->ledgers);
}

int pl_ledgers_create(struct pl_session *session)
{
	int err;

	session->ledgers = alloc_percpu(struct pl_ledger);
	if (!session->ledgers)
		return -ENOMEM;

	err = cpuhp_state_add_instance(hotplug_state, &session->hotplug);
	if (err)
		free_ledgers(session);
	return err;
}

void pl_ledgers_destroy(struct pl_session *session)
{
	cpuhp_state_remove_instance(hotplug_state, &session->hotplug);
	free_ledgers(session);
}

static struct pl_probe probes[] = {
	PL_PROBE(sched_switch, on_switch),
	{}
};

int pl_ledger_attach(struct netlink_ext_ack *extack)
{
	return pl_probes_register(probes, extack);
}

void pl_ledger_detach(void)
{
	pl_probes_unregister(probes);
}

int __init pl_ledger_init(void)
{
	unsigned int cpu;
	int state;

	for_each_possible_cpu(cpu)
		INIT_CSD(per_cpu_ptr(&kick_csd, cpu), kicked, NULL);

	state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perfledger:online", cpu_came_online,
					cpu_going_offline);
	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void pl_ledger_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
