// SPDX-License-Identifier: GPL-2.0
/*
 * A ledger is one session's counts on one CPU. When a task comes onto the CPU its
 * account is latched; when it leaves, that account is charged what the counters
 * advanced. A ledger is changed only by its own CPU with interrupts off or,
 * while that CPU is offline, under the hotplug lock. So the switch takes no lock.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/kernel_stat.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <trace/events/sched.h>

#include "cgroups.h"
#include "counters.h"
#include "ledger.h"
#include "session.h"
#include "table.h"
#include "tasks.h"
#include "tracepoints.h"
#include "waits.h"

/* A table that may grow gets this many spare accounts whenever it has fewer left. */
#define GROWTH_STEP 64

static DEFINE_PER_CPU(struct hlist_head, cpu_ledgers);
static DEFINE_PER_CPU(call_single_data_t, kick_csd);
static enum cpuhp_state hotplug_state;

/*
 * The CPUs whose ledgers are running. This is not cpu_online_mask, which also has
 * CPUs that hotplug has stopped half way. Only the hotplug callbacks change it.
 */
static struct cpumask running_cpus;

/* Changed under both the lock of sessions and cpus_read_lock(), and read by the hotplug callbacks. */
static LIST_HEAD(hotplug_sessions);

static __always_inline u64 user_ticks(const u64 *cpustat)
{
	return cpustat[CPUTIME_USER] + cpustat[CPUTIME_NICE];
}

/* The kernel adds each tick to the CPU's statistics as it does to the task's utime or stime. */
static __always_inline u64 all_ticks(const u64 *cpustat)
{
	return user_ticks(cpustat) + cpustat[CPUTIME_SYSTEM] + cpustat[CPUTIME_SOFTIRQ];
}

/* A tick is counted in the timer's interrupt, but it is a sample of the task. */
static noinline void charge_ticks(struct pl_ledger *ledger)
{
	struct pl_account *account = ledger->irq_depth ? ledger->interrupted : ledger->account;
	u64 *times = account->counts + ledger->session->config.ticks_index;
	u64 user = user_ticks(ledger->cpustat) - ledger->user_ticks;
	u64 all = all_ticks(ledger->cpustat) - ledger->ticks;

	times[0] += user;
	times[1] += all - user;
	ledger->user_ticks += user;
	ledger->ticks += all;
}

static __always_inline void charge(struct pl_ledger *ledger)
{
	struct pl_account *account = ledger->account;
	u64 now = local_clock();

	account->runtime += now - ledger->own.clock;
	ledger->own.clock = now;
	memcpy(account->thread.comm, current->comm, TASK_COMM_LEN);
	if (likely(ledger->counters))
		pl_counters_charge(ledger->counters, now, account->counts);
	if (ledger->cpustat && unlikely(all_ticks(ledger->cpustat) != ledger->ticks))
		charge_ticks(ledger);
}

/* Unlike a switch, the other callers may be in an interrupt that has an account. */
static void charge_anywhere(struct pl_ledger *ledger)
{
	u64 start = ledger->own.clock;

	charge(ledger);
	if (ledger->irq_depth)
		ledger->interrupted->counts[ledger->session->config.irqs_index] +=
			ledger->own.clock - start;
}

/*
 * Growth is asked for only while there is room for a thread and its cgroup. Otherwise,
 * with no memory to be had, PREEMPT_RT's irq_work thread would wake itself without end.
 */
static bool should_grow(const struct pl_table *table)
{
	return pl_table_room(table) >= 2 && pl_table_room(table) < GROWTH_STEP &&
	       table->size + table->nr_extra < PERFLEDGER_MAX_TABLE_SIZE;
}

static size_t spare_size(const struct pl_session *session)
{
	return kmalloc_size_roundup(pl_account_size(session->config.nr_values));
}

static bool add_spare(struct pl_ledger *ledger, size_t size)
{
	struct pl_account *account = kzalloc(size, GFP_NOWAIT | __GFP_NOWARN);
	unsigned long flags;
	bool running;

	if (!account)
		return false;

	/* On PREEMPT_RT this runs in a thread, and the ledger may have stopped meanwhile. */
	local_irq_save(flags);
	running = !hlist_unhashed(&ledger->node);
	if (running)
		pl_table_add_spare(ledger->live, account);
	local_irq_restore(flags);

	if (!running)
		kfree(account);
	return running;
}

/*
 * When thousands of threads wake together, the client may not get to run before they
 * have filled the table. The switch cannot allocate, so it leaves that to this
 * irq_work. It runs on the same CPU before any thread of normal priority does.
 */
static void grow(struct irq_work *work)
{
	struct pl_ledger *ledger = container_of(work, struct pl_ledger, grow_work);
	size_t size = spare_size(ledger->session);
	unsigned int i;

	for (i = 0; i < GROWTH_STEP && pl_session_reserve(ledger->session, size); i++) {
		if (!add_spare(ledger, size)) {
			pl_session_unreserve(ledger->session, size);
			break;
		}
	}
}

/*
 * A snapshot costs something on every CPU. So on a large machine, a table that may grow takes in
 * more threads before it asks for one.
 */
static bool wants_snapshot(const struct pl_ledger *ledger)
{
	return !ledger->session->config.tables_grow ||
	       ledger->live->used >= min(GROWTH_STEP * num_online_cpus(),
					 PERFLEDGER_MAX_TABLE_SIZE / 4U) ||
	       pl_table_room(ledger->live) < 2;
}

/* Call this before opening an account. */
static __always_inline void ask_for_room(struct pl_ledger *ledger)
{
	if (ledger->live->used < ledger->live->size / 2)
		return;
	if (wants_snapshot(ledger))
		pl_session_wake(ledger->session, PL_WAKE_SNAPSHOT);
	if (ledger->session->config.tables_grow && should_grow(ledger->live))
		irq_work_queue(&ledger->grow_work);
}

static noinline struct pl_account *open_account(struct pl_ledger *ledger,
						const struct task_struct *task, u64 exec_id)
{
	struct perfledger_thread thread;

	ask_for_room(ledger);
	pl_thread_init(&thread, task);
	thread.exec_id = exec_id;
	return pl_table_add(ledger->live, ledger->threads ? &thread : NULL, ledger->cgroup);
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

static void latch_irq(struct pl_ledger *ledger)
{
	unsigned int depth = min_t(u32, ledger->irq_depth, PL_MAX_IRQ_DEPTH);
	const struct pl_irq *irq = &ledger->irqs[depth - 1];

	ledger->account = pl_table_find(ledger->live, irq->tid, irq->start_time, irq->exec_id, 0);
	if (ledger->account)
		return;
	/* Asking raises an interrupt too, which a full table would have ask again without end. */
	if (pl_table_room(ledger->live))
		ask_for_room(ledger);
	ledger->account = pl_table_add_irq(ledger->live, irq);
}

static void latch_current(struct pl_ledger *ledger, u64 exec_id)
{
	latch(ledger, current, exec_id, pl_cgroups_id(current, ledger->hierarchy));
	if (ledger->session->waits)
		pl_waits_relatch(ledger->session->waits, ledger);
	if (ledger->irq_depth) {
		ledger->interrupted = ledger->account;
		latch_irq(ledger);
	}
}

/* Under the run-queue lock: no allocation and no wake-up. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct pl_ledger *ledger;

	hlist_for_each_entry(ledger, this_cpu_ptr(&cpu_ledgers), node) {
		u64 cgroup = pl_cgroups_id(next, ledger->hierarchy);

		ledger->own.switches++;
		if (cgroup != ledger->cgroup)
			ledger->own.cgroup_switches++;
		else if (!ledger->every_switch && prev->pid && next->pid)
			continue;
		charge(ledger);
		latch(ledger, next, next->self_exec_id, cgroup);
	}
	if (unlikely(prev_state == TASK_DEAD))
		pl_tasks_exited(prev);
	if (static_branch_unlikely(&pl_waits_wanted))
		pl_waits_switch(preempt, prev, next, prev_state);
}

/* Ends the running task's slice, because its program or its cgroup has changed. */
void pl_ledger_relatch(u64 exec_id)
{
	struct pl_ledger *ledger;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry(ledger, this_cpu_ptr(&cpu_ledgers), node) {
		charge_anywhere(ledger);
		latch_current(ledger, exec_id);
	}
	local_irq_restore(flags);
}

/* There must be no switch before pl_ledger_irq_exit(). */
void pl_ledger_irq_enter(const struct pl_irq *irq)
{
	struct pl_ledger *ledger;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry(ledger, this_cpu_ptr(&cpu_ledgers), node) {
		if (!ledger->session->config.irqs_index)
			continue;
		charge_anywhere(ledger);
		if (!ledger->irq_depth)
			ledger->interrupted = ledger->account;
		if (ledger->irq_depth < PL_MAX_IRQ_DEPTH)
			ledger->irqs[ledger->irq_depth] = *irq;
		ledger->irq_depth++;
		latch_irq(ledger);
	}
	local_irq_restore(flags);
}

/* A ledger that started within the interrupt has not seen its entry, and has a depth of 0. */
void pl_ledger_irq_exit(void)
{
	struct pl_ledger *ledger;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry(ledger, this_cpu_ptr(&cpu_ledgers), node) {
		if (!ledger->irq_depth)
			continue;
		charge_anywhere(ledger);
		if (--ledger->irq_depth)
			latch_irq(ledger);
		else
			ledger->account = ledger->interrupted;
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

/* Brings the live table, totals included, up to this moment. */
static void settle(struct pl_ledger *ledger)
{
	struct pl_table *table = ledger->live;
	u64 elapsed;

	lockdep_assert_irqs_disabled();

	charge_anywhere(ledger);
	elapsed = ledger->own.clock - ledger->settled;
	ledger->settled = ledger->own.clock;
	table->total->runtime += elapsed;
	if (ledger->counters)
		table->flags |= pl_counters_settle(ledger->counters, table->total->counts);
	else
		table->unmeasured += elapsed;
}

static void retire(void *info)
{
	struct pl_session *session = info;
	struct pl_ledger *ledger = this_cpu_ptr(session->ledgers);

	settle(ledger);
	if (!ledger->counters)
		ledger->live->flags |= PERFLEDGER_CPU_DETACHED;
	swap(ledger->live, ledger->retired);
	if (session->waits)
		pl_waits_retire(session->waits, smp_processor_id());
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
		if (ledger->retired->nr_extra)
			pl_session_unreserve(session, ledger->retired->nr_extra * spare_size(session));
		pl_table_clear(ledger->retired);
		if (!cpumask_test_cpu(cpu, &running_cpus)) {
			ledger->live->flags |= PERFLEDGER_CPU_OFFLINE;
			swap(ledger->live, ledger->retired);
			if (session->waits)
				pl_waits_retire(session->waits, cpu);
		}
	}
	on_each_cpu_mask(&running_cpus, retire, session, true);
	clear_bit(PL_WAKE_SNAPSHOT, &session->wake);
	cpus_read_unlock();

	for_each_possible_cpu(cpu)
		if (pl_ledgers_retired(session, cpu))
			pl_table_sum_cgroups(pl_ledgers_retired(session, cpu),
					     session->config.nr_summed);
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
	exchange->err = pl_counters_start(exchange->counters, exchange->ledger->own.clock,
					  exchange->extack);
	if (!exchange->err)
		swap(exchange->ledger->counters, exchange->counters);
}

int pl_ledgers_set_counters(struct pl_session *session, unsigned int cpu,
			    const struct nlattr *attrs, int len, struct netlink_ext_ack *extack)
{
	struct exchange exchange = { .extack = extack, .err = -ENODEV };

	cpus_read_lock();
	if (cpu >= nr_cpu_ids || !cpumask_test_cpu(cpu, &running_cpus)) {
		NL_SET_ERR_MSG(extack, "the CPU is not online");
		goto out;
	}

	exchange.ledger = per_cpu_ptr(session->ledgers, cpu);
	exchange.counters = pl_counters_get(attrs, len, cpu, session->config.nr_counters,
					    &exchange.ledger->own, extack);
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

/* A CPU gets tables when it is first online, since a guest may have hundreds that never are. */
static int create_tables(struct pl_session *session, unsigned int cpu)
{
	struct pl_ledger *ledger = per_cpu_ptr(session->ledgers, cpu);
	const struct pl_config *config = &session->config;
	int node = cpu_to_node(cpu);

	if (!ledger->live)
		ledger->live = pl_table_create(config->table_size, config->nr_counters,
					       config->nr_values, node);
	if (ledger->live && !ledger->retired)
		ledger->retired = pl_table_create(config->table_size, config->nr_counters,
						  config->nr_values, node);
	if (!ledger->retired)
		return -ENOMEM;
	return session->waits ? pl_waits_prepare_cpu(session->waits, cpu) : 0;
}

static void start(void *info)
{
	struct pl_session *session = info;
	struct pl_ledger *ledger = this_cpu_ptr(session->ledgers);

	lockdep_assert_irqs_disabled();

	ledger->own.clock = local_clock();
	ledger->settled = ledger->own.clock;
	if (session->config.ticks_index) {
		ledger->cpustat = kcpustat_this_cpu->cpustat;
		ledger->ticks = all_ticks(ledger->cpustat);
		ledger->user_ticks = user_ticks(ledger->cpustat);
	}
	latch_current(ledger, current->self_exec_id);
	hlist_add_head(&ledger->node, this_cpu_ptr(&cpu_ledgers));
}

static void stop(void *info)
{
	struct pl_session *session = info;
	struct pl_ledger *ledger = this_cpu_ptr(session->ledgers);

	settle(ledger);
	hlist_del_init(&ledger->node);
	if (session->waits)
		pl_waits_stop(session->waits);
}

static void put_counters(struct pl_ledger *ledger)
{
	pl_counters_put(ledger->counters);
	ledger->counters = NULL;
}

/* Both hotplug callbacks run on the CPU itself. */
static int cpu_came_online(unsigned int cpu)
{
	struct pl_session *session;

	list_for_each_entry(session, &hotplug_sessions, hotplug)
		if (create_tables(session, cpu))
			return -ENOMEM;

	list_for_each_entry(session, &hotplug_sessions, hotplug) {
		local_irq_disable();
		start(session);
		local_irq_enable();
		pl_session_wake(session, PL_WAKE_SNAPSHOT);
	}
	cpumask_set_cpu(cpu, &running_cpus);
	return 0;
}

/* This runs before perf's own callback, which kills the CPU's events for good. */
static int cpu_going_offline(unsigned int cpu)
{
	struct pl_session *session;

	if (!cpumask_test_and_clear_cpu(cpu, &running_cpus))
		return 0;

	list_for_each_entry(session, &hotplug_sessions, hotplug) {
		local_irq_disable();
		stop(session);
		local_irq_enable();
		put_counters(per_cpu_ptr(session->ledgers, cpu));
	}
	return 0;
}

/* A grace period after pl_ledgers_stop(): an irq_work is touched once more after it has run. */
void pl_ledgers_free(struct pl_session *session)
{
	unsigned int cpu;

	if (!session->ledgers)
		return;
	for_each_possible_cpu(cpu) {
		struct pl_ledger *ledger = per_cpu_ptr(session->ledgers, cpu);

		put_counters(ledger);
		pl_table_destroy(ledger->live);
		pl_table_destroy(ledger->retired);
	}
	free_percpu(session->ledgers);
}

/*
 * Ledgers are started and stopped by IPI. A hotplug instance for each session would
 * wait for every CPU's hotplug thread, which a real-time task can starve for good.
 */
static int start_ledgers(struct pl_session *session)
{
	unsigned int cpu;

	for_each_cpu(cpu, &running_cpus)
		if (create_tables(session, cpu))
			return -ENOMEM;
	on_each_cpu_mask(&running_cpus, start, session, true);
	list_add(&session->hotplug, &hotplug_sessions);
	return 0;
}

/* Call pl_ledgers_free() after a failure too. */
int pl_ledgers_create(struct pl_session *session)
{
	unsigned int cpu;
	int err;

	session->ledgers = alloc_percpu(struct pl_ledger);
	if (!session->ledgers)
		return -ENOMEM;

	for_each_possible_cpu(cpu) {
		struct pl_ledger *ledger = per_cpu_ptr(session->ledgers, cpu);

		ledger->session = session;
		ledger->hierarchy = session->config.hierarchy;
		ledger->threads = session->config.flags & PERFLEDGER_SESSION_THREADS;
		ledger->every_switch = ledger->threads || session->waits;
		init_irq_work(&ledger->grow_work, grow);
	}

	cpus_read_lock();
	err = start_ledgers(session);
	cpus_read_unlock();
	return err;
}

void pl_ledgers_stop(struct pl_session *session)
{
	unsigned int cpu;

	cpus_read_lock();
	list_del(&session->hotplug);
	on_each_cpu_mask(&running_cpus, stop, session, true);
	cpus_read_unlock();

	for_each_possible_cpu(cpu) {
		struct irq_work *work = &per_cpu_ptr(session->ledgers, cpu)->grow_work;

		/* On PREEMPT_RT, each irq_work_sync() may wait for a grace period. */
		if (irq_work_is_busy(work))
			irq_work_sync(work);
	}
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

	cpus_read_lock();
	cpumask_copy(&running_cpus, cpu_active_mask);
	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "perfledger:online",
						     cpu_came_online, cpu_going_offline);
	cpus_read_unlock();
	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void pl_ledger_exit(void)
{
	/* A pending kick has begun once its CPU has taken a later IPI, and then ends within RCU. */
	kick_all_cpus_sync();
	synchronize_rcu();
	cpuhp_remove_state_nocalls(hotplug_state);
}
