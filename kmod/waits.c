// SPDX-License-Identifier: GPL-2.0
/*
 * Follows each thread's state while it is off the CPU. The time gathers in the thread's waiter, and
 * moves to its account when it next comes onto a CPU, or to an OPEN_WAIT record at a snapshot.
 *
 * A switch comes here after the ledger has dealt with it, and uses the ledger's reading of the
 * clock. So a thread's waits and its time on a CPU meet exactly. It comes here even on a CPU whose
 * ledger has stopped.
 *
 * The scheduler's locks order the switches and wake-ups of one task. A waiter's lock is for the
 * reader. It is the innermost lock: it nests in the run-queue lock and in that of the table.
 */
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <trace/events/sched.h>

#include "cgroups.h"
#include "compat.h"
#include "ledger.h"
#include "session.h"
#include "tracepoints.h"
#include "waits.h"

/* Changed under the lock of sessions. Its readers have interrupts off, which holds off RCU. */
static HLIST_HEAD(all_waits);

DEFINE_STATIC_KEY_FALSE(pl_waits_wanted);

#define for_each_waits(waits) hlist_for_each_entry_rcu(waits, &all_waits, node, irqs_disabled())

static __always_inline u8 classify(const struct task_struct *task, unsigned int state)
{
	if (state == TASK_RUNNING)
		return PERFLEDGER_WAIT_RUNNABLE;
	/* The cgroup freezer has no state of its own, and also counts a wait in vfork as frozen. */
	if (unlikely(state & (__TASK_STOPPED | __TASK_TRACED | TASK_FROZEN) ||
		     (task->frozen && state & TASK_INTERRUPTIBLE)))
		return PERFLEDGER_WAIT_STOPPED;
	if (task->in_iowait)
		return PERFLEDGER_WAIT_IO;
	if (state & (TASK_INTERRUPTIBLE | TASK_NOLOAD | TASK_PARKED))
		return PERFLEDGER_WAIT_SLEEPING;
	return PERFLEDGER_WAIT_UNINTERRUPTIBLE;
}

static __always_inline bool is_sleep(u8 state)
{
	return state >= PERFLEDGER_WAIT_SLEEPING && state <= PERFLEDGER_WAIT_STOPPED;
}

/* Brings a waiter that is not running up to @now, unless another CPU's clock was ahead of that. */
static __always_inline void advance(struct pl_waiter *waiter, u64 now)
{
	if (likely(now > waiter->since)) {
		waiter->pending[waiter->state] += now - waiter->since;
		waiter->since = now;
	}
}

/* How long the present state has lasted, up to the last advance(). */
static __always_inline u64 whole_length(const struct pl_waiter *waiter)
{
	return waiter->since - waiter->began;
}

static __always_inline void enter(struct pl_waiter *waiter, u8 state)
{
	waiter->state = state;
	waiter->began = waiter->since;
}

static __always_inline u64 move_state(struct pl_waiter *waiter, u64 *stats, unsigned int state)
{
	u64 time = waiter->pending[state];

	stats[state] += time;
	waiter->pending[state] = 0;
	return time;
}

static __always_inline void move_pending(struct pl_waiter *waiter, u64 *stats)
{
	u64 left = waiter->since - waiter->reported;
	unsigned int state;

	stats[PERFLEDGER_WAIT_LIFETIME] += left;
	waiter->reported = waiter->since;

	/* At a switch there is almost always just one sleep, and the wait for a CPU after it. */
	left -= move_state(waiter, stats, PERFLEDGER_WAIT_RUNNABLE);
	left -= move_state(waiter, stats, waiter->woken_from);
	if (unlikely(left))
		for (state = 0; state < PL_NR_WAIT_STATES; state++)
			move_state(waiter, stats, state);
}

static noinline struct pl_waiter *add_waiter(struct pl_waits *waits, struct task_struct *task, u64 now)
{
	struct pl_waiter *waiter = pl_waiters_add(&waits->waiters, task, now);

	if (!waiter) {
		if (!READ_ONCE(waits->incomplete))
			WRITE_ONCE(waits->incomplete, true);
	} else if (READ_ONCE(waits->can_grow) &&
		   READ_ONCE(waits->waiters.nr_free) <= PL_SPARE_WAITERS / 2) {
		pl_session_wake(waits->session, PL_WAKE_SNAPSHOT);
	}
	return waiter;
}

static __always_inline struct pl_waiter *get_waiter(struct pl_waits *waits, struct task_struct *task,
						    u64 now)
{
	return pl_waiters_find(&waits->waiters, task) ?: add_waiter(waits, task, now);
}

static noinline struct pl_cause *add_cause(struct pl_waits *waits, struct pl_causes *causes,
					   const struct pl_account *account, u32 state,
					   const struct pl_waker *by)
{
	if (causes->used >= causes->size / 2)
		pl_session_wake(waits->session, PL_WAKE_SNAPSHOT);
	return pl_causes_add(causes, account, state, by);
}

static noinline struct pl_cause *add_delay(struct pl_waits *waits, struct pl_causes *causes,
					   const struct pl_account *account, u32 why, u64 cgroup)
{
	struct pl_waker by = { .cause = why, .cgroup = cgroup };

	return add_cause(waits, causes, account, PERFLEDGER_WAIT_RUNNABLE, &by);
}

static __always_inline void count_cause(struct pl_cause *cause, u64 duration)
{
	if (likely(cause)) {
		cause->count++;
		cause->duration += duration;
	}
}

static __always_inline void count_waker(struct pl_waits *waits, struct pl_causes *causes,
					const struct pl_account *account,
					const struct pl_waiter *waiter)
{
	const struct pl_waker *by = &waiter->waker;
	u64 key = pl_cause_key(by->cause, waiter->woken_from, by->tid | by->irq);

	count_cause(pl_causes_find(causes, account, key, by->cgroup) ?:
		    add_cause(waits, causes, account, waiter->woken_from, by), waiter->slept);
}

static __always_inline u64 cgroup_or_idle(const struct pl_waits *waits, const struct task_struct *task)
{
	return task->pid ? pl_cgroups_id(task, waits->hierarchy) : 0;
}

/* Counts a wait for a CPU that has ended with a switch from @prev. */
static __always_inline void count_delay(struct pl_waits *waits, struct pl_waits_cpu *cpu,
					const struct pl_account *account,
					const struct pl_waiter *waiter, const struct task_struct *prev)
{
	u32 why = waiter->preempted ? PERFLEDGER_CAUSE_PREEMPTED : PERFLEDGER_CAUSE_QUEUED;
	u64 cgroup = waiter->preempted ? waiter->preemptor : cgroup_or_idle(waits, prev);
	u64 key = pl_cause_key(why, PERFLEDGER_WAIT_RUNNABLE, 0);
	u64 length = whole_length(waiter), *stats = cpu->stats;

	stats[PERFLEDGER_WAIT_COUNT]++;
	stats[PERFLEDGER_WAIT_LONGEST] = max(stats[PERFLEDGER_WAIT_LONGEST], length);
	stats[PERFLEDGER_WAIT_HISTOGRAM + min(fls64(length >> 10), PERFLEDGER_WAIT_BUCKETS - 1)]++;
	count_cause(pl_causes_find(cpu->live, account, key, cgroup) ?:
		    add_delay(waits, cpu->live, account, why, cgroup), length);
}

static __always_inline void end_slice(struct pl_waits_cpu *cpu, u64 now)
{
	if (cpu->stats)
		cpu->stats[PERFLEDGER_WAIT_LIFETIME] += now - cpu->start;
}

/* The ledger has the time for which a waiter was running, so the waiter skips it. */
static __always_inline void catch_up(struct pl_waiter *waiter, u64 now)
{
	if (likely(waiter->state == PL_RUNNING)) {
		waiter->since = now;
		waiter->reported = now;
	} else {
		advance(waiter, now);
	}
}

/* Without @switched, @task was running already. Without an account, the waiter keeps its time. */
static __always_inline void begin_slice(struct pl_waits *waits, struct pl_waits_cpu *cpu,
					struct pl_slice slice, struct task_struct *task,
					const struct task_struct *prev, bool switched)
{
	struct pl_stack_sampler *sampler = switched ? READ_ONCE(cpu->sampler) : NULL;
	struct pl_waiter *waiter;

	if (!task->pid) {
		cpu->stats = NULL;
		cpu->waiter = NULL;
		return;
	}
	cpu->stats = likely(slice.account) ? slice.account->counts + waits->index : NULL;
	cpu->start = slice.start;
	waiter = get_waiter(waits, task, slice.start);
	cpu->waiter = waiter;
	if (unlikely(!waiter)) {
		WRITE_ONCE(cpu->lost, cpu->lost + 1);
		return;
	}

	raw_spin_lock(&waiter->lock);
	if (likely(waiter->state == PERFLEDGER_WAIT_RUNNABLE)) {
		advance(waiter, slice.start);
	} else {
		/* If no wake-up came, the task was only about to sleep when it was found. */
		if (is_sleep(waiter->state))
			waiter->state = PERFLEDGER_WAIT_UNKNOWN;
		catch_up(waiter, slice.start);
	}
	if (unlikely(sampler))
		pl_stack_sampler_wait_ended(sampler, task,
					    pl_waiter_time_off_cpu(waits, waiter, slice.start));
	if (likely(cpu->stats)) {
		if (switched && likely(waiter->state == PERFLEDGER_WAIT_RUNNABLE))
			count_delay(waits, cpu, slice.account, waiter, prev);
		if (switched && waiter->woken_from)
			count_waker(waits, cpu->live, slice.account, waiter);
		move_pending(waiter, cpu->stats);
		waiter->state = PL_RUNNING;
	} else {
		waiter->state = PERFLEDGER_WAIT_UNKNOWN;
	}
	waiter->woken_from = 0;
	raw_spin_unlock(&waiter->lock);
}

static __always_inline void begin_wait(struct pl_waits *waits, struct pl_waiter *waiter, u64 now,
				       u8 state, const struct task_struct *next)
{
	catch_up(waiter, now);
	waiter->began = waiter->since;
	waiter->left = now;
	waiter->preempted = state == PERFLEDGER_WAIT_RUNNABLE;
	if (waiter->preempted)
		waiter->preemptor = cgroup_or_idle(waits, next);
	/* Pairs with pl_waits_cut(). */
	smp_store_release(&waiter->state, state);
}

static noinline void begin_wait_locked(struct pl_waits *waits, struct pl_waiter *waiter, u64 now,
				       u8 state, const struct task_struct *next)
{
	raw_spin_lock(&waiter->lock);
	begin_wait(waits, waiter, now, state, next);
	raw_spin_unlock(&waiter->lock);
}

/* The reader leaves a running waiter alone, and only this CPU can make it one. */
static __always_inline void leave_cpu(struct pl_waits *waits, struct pl_waiter *waiter, u64 now,
				      u8 state, const struct task_struct *next)
{
	if (likely(waiter->state == PL_RUNNING))
		begin_wait(waits, waiter, now, state, next);
	else
		begin_wait_locked(waits, waiter, now, state, next);
}

/* A thread that found no account at its last turn still has time that no record will give. */
static noinline void remove_waiter(struct pl_waits *waits, struct pl_waits_cpu *cpu,
				   const struct task_struct *task)
{
	if (cpu->waiter && cpu->waiter->state != PL_RUNNING && READ_ONCE(waits->epoch))
		WRITE_ONCE(cpu->lost, cpu->lost + 1);
	pl_waiters_remove(&waits->waiters, task);
}

/* Under the run-queue lock, after the ledgers have switched. */
void pl_waits_switch(bool preempt, struct task_struct *prev, struct task_struct *next,
		     unsigned int prev_state)
{
	struct pl_waits *waits;

	for_each_waits(waits) {
		struct pl_waits_cpu *cpu = this_cpu_ptr(waits->cpus);
		struct pl_slice slice = likely(cpu->ledger) ? pl_ledger_slice(cpu->ledger) :
					(struct pl_slice){ .start = local_clock() };
		struct pl_waiter *waiter = cpu->waiter;

		end_slice(cpu, slice.start);
		if (unlikely(prev_state == TASK_DEAD)) {
			remove_waiter(waits, cpu, prev);
		} else if (prev->pid) {
			/* @prev_state is stale if a signal or an early wake-up kept it runnable. */
			unsigned int state = preempt || task_is_running(prev) ? TASK_RUNNING : prev_state;

			if (unlikely(!waiter))
				waiter = get_waiter(waits, prev, slice.start);
			if (likely(waiter))
				leave_cpu(waits, waiter, slice.start, classify(prev, state), next);
		}
		begin_slice(waits, cpu, slice, next, prev, true);
	}
}

/* The ledger has started, or has given the running task another account. */
void pl_waits_relatch(struct pl_waits *waits, const struct pl_ledger *ledger)
{
	struct pl_waits_cpu *cpu = this_cpu_ptr(waits->cpus);
	struct pl_slice slice = pl_ledger_slice(ledger);

	lockdep_assert_irqs_disabled();

	cpu->ledger = ledger;
	end_slice(cpu, slice.start);
	begin_slice(waits, cpu, slice, current, NULL, false);
}

/* The ledger has made its last charge. Whatever runs on this CPU from now on has unknown time. */
void pl_waits_stop(struct pl_waits *waits)
{
	struct pl_waits_cpu *cpu = this_cpu_ptr(waits->cpus);
	struct pl_slice slice = { .start = pl_ledger_slice(cpu->ledger).start };

	lockdep_assert_irqs_disabled();

	cpu->ledger = NULL;
	end_slice(cpu, slice.start);
	begin_slice(waits, cpu, slice, current, NULL, false);
}

/*
 * In the waker's context, under the task's pi_lock. The task may still be on its way to sleep, but
 * it cannot come onto a CPU and read the waker until this wake-up is over. A task that turns out
 * not to need waking does not read it at all.
 */
static void on_waking(void *data, struct task_struct *task)
{
	struct pl_waits *waits;

	/* This is no wake-up, and it has only preemption off. */
	if (unlikely(task == current))
		return;

	for_each_waits(waits) {
		struct pl_waiter *waiter = pl_waiters_find(&waits->waiters, task);
		struct pl_waker *waker;

		if (unlikely(!waiter))
			continue;
		waker = &waiter->waker;
		if (!in_task() || !current->pid) {
			pl_waker_init_interrupt(waker);
			continue;
		}
		waker->cause = PERFLEDGER_CAUSE_THREAD;
		waker->irq = 0;
		waker->cgroup = pl_cgroups_id(current, waits->hierarchy);
		if (likely(waits->threads)) {
			waker->pid = current->tgid;
			waker->tid = current->pid;
			memcpy(waker->name, current->comm, TASK_COMM_LEN);
		} else {
			memset(waker->name, 0, TASK_COMM_LEN);
		}
	}
}

/*
 * The task is on a run queue, and the run-queue lock is held. This is also where the kernel's own
 * run_delay starts. It may be another CPU and context than the waker's.
 */
static void on_wakeup(void *data, struct task_struct *task)
{
	struct pl_waits *waits;

	if (unlikely(task == current))
		return;

	for_each_waits(waits) {
		struct pl_waiter *waiter = pl_waiters_find(&waits->waiters, task);

		if (unlikely(!waiter))
			continue;
		raw_spin_lock(&waiter->lock);
		if (likely(is_sleep(waiter->state))) {
			advance(waiter, local_clock());
			/* A waiter that is newer than the sched_waking has no waker. */
			waiter->woken_from = waiter->waker.cause ? waiter->state : 0;
			waiter->slept = whole_length(waiter);
			enter(waiter, PERFLEDGER_WAIT_RUNNABLE);
		}
		raw_spin_unlock(&waiter->lock);
	}
}

static void on_wakeup_new(void *data, struct task_struct *task)
{
	struct pl_waits *waits;

	for_each_waits(waits) {
		u64 now = local_clock();
		struct pl_waiter *waiter = add_waiter(waits, task, now);

		if (!waiter)
			continue;
		raw_spin_lock(&waiter->lock);
		advance(waiter, now);
		enter(waiter, PERFLEDGER_WAIT_RUNNABLE);
		raw_spin_unlock(&waiter->lock);
	}
}

/*
 * Takes an unknown state from the task itself. A task that is on a CPU may be past the probe of its
 * switch, so it is left for a later look. Any other change comes with a probe that needs the lock.
 */
static void look_at_task(struct pl_waiter *waiter)
{
	const struct task_struct *task = waiter->task;
	unsigned int state = READ_ONCE(task->__state);

	lockdep_assert_held(&waiter->lock);

	if (READ_ONCE(waiter->state) != PERFLEDGER_WAIT_UNKNOWN || pl_task_on_cpu(task) ||
	    state & TASK_NEW)
		return;
	enter(waiter, classify(task, state == TASK_WAKING ? TASK_RUNNING : state));
	waiter->preempted = false;
}

/* Under RCU, which keeps @task's memory but does not keep it from making its last switch. */
static void find_thread(struct pl_waits *waits, struct task_struct *task)
{
	struct pl_waiter *waiter = get_waiter(waits, task, local_clock());

	if (!waiter) {
		waits->lost_threads += READ_ONCE(task->__state) != TASK_DEAD;
		return;
	}
	raw_spin_lock_irq(&waiter->lock);
	if (waiter->task == task)
		look_at_task(waiter);
	raw_spin_unlock_irq(&waiter->lock);
}

/* Gives a waiter to each thread that has none, since one that never runs meets no probe. */
void pl_waits_find_threads(struct pl_waits *waits)
{
	struct task_struct *task;
	struct pid *pid;
	int next = 1;

	WRITE_ONCE(waits->incomplete, false);
	do {
		rcu_read_lock();
		pid = find_ge_pid(next, &init_pid_ns);
		if (pid) {
			next = pid_nr(pid) + 1;
			task = pid_task(pid, PIDTYPE_PID);
			if (task && !READ_ONCE(task->exit_state))
				find_thread(waits, task);
		}
		rcu_read_unlock();
		cond_resched();
	} while (pid);
}

/* Moves the time up to @now from @waiter to @open. Returns false if there is none. */
bool pl_waits_cut(struct pl_waits *waits, struct pl_waiter *waiter, u64 now,
		  struct pl_open_wait *open)
{
	bool found = false;

	if (!READ_ONCE(waiter->task))
		return false;

	raw_spin_lock_irq(&waiter->lock);
	/* A running waiter changes without the lock. Pairs with begin_wait(). */
	if (waiter->task && smp_load_acquire(&waiter->state) != PL_RUNNING) {
		advance(waiter, now);
		/* Nothing from before the first snapshot counts towards the length of a wait. */
		if (now == waits->epoch) {
			waiter->began = waiter->since;
			waiter->woken_from = 0;
		}
		found = waiter->since != waiter->reported;
		*open = (struct pl_open_wait){
			.cgroup = pl_cgroups_id(waiter->task, waits->hierarchy),
			.cpu = task_cpu(waiter->task),
		};
		pl_thread_init(&open->thread, waiter->task);
		if (waiter->state == PERFLEDGER_WAIT_RUNNABLE)
			open->longest = whole_length(waiter);
		move_pending(waiter, open->times);
		look_at_task(waiter);
	}
	raw_spin_unlock_irq(&waiter->lock);
	return found;
}

/* Both take NULL for a session without waits. */
void pl_waits_list(struct pl_waits *waits)
{
	if (!waits)
		return;
	hlist_add_head_rcu(&waits->node, &all_waits);
	/* Every switch and wake-up from before this has ended, so the tasks show what they did. */
	synchronize_rcu();
	pl_waits_find_threads(waits);
}

/* The probes may use @waits until a grace period has passed. */
void pl_waits_unlist(struct pl_waits *waits)
{
	if (waits)
		hlist_del_rcu(&waits->node);
}

static struct pl_probe probes[] = {
	PL_PROBE(sched_waking, on_waking),
	PL_PROBE(sched_wakeup, on_wakeup),
	PL_PROBE(sched_wakeup_new, on_wakeup_new),
	{}
};

int pl_waits_attach(struct netlink_ext_ack *extack)
{
	int err = pl_probes_register(probes, extack);

	if (!err)
		static_branch_enable(&pl_waits_wanted);
	return err;
}

void pl_waits_detach(void)
{
	static_branch_disable(&pl_waits_wanted);
	pl_probes_unregister(probes);
}
