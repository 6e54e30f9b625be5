// SPDX-License-Identifier: GPL-2.0
/* Records of forks, execs, renames and exits. The probes cannot assume either preemption state. */
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "cgroups.h"
#include "compat.h"
#include "ledger.h"
#include "message.h"
#include "record.h"
#include "session.h"
#include "tasks.h"
#include "tracepoints.h"

struct task_record {
	struct pl_packed_head head;
	struct perfledger_task task;
};

static __always_inline void record_init(struct task_record *rec, enum perfledger_attr type,
					const struct task_struct *task)
{
	rec->head.attr.nla_len = NLA_HDRLEN + sizeof(rec->task);
	rec->head.attr.nla_type = PERFLEDGER_A_PACKED_TASK;
	rec->task = (struct perfledger_task){ .time = pl_now(), .type = type, .wait_status = -1 };
	pl_thread_init(&rec->task.thread, task);
}

/* With @member, each session's copy has that task's cgroup in its hierarchy. */
static __always_inline void broadcast(struct task_record *rec, const struct task_struct *member)
{
	struct pl_session *session;

	rcu_read_lock();
	pl_for_each_session_rcu(session) {
		if (!(session->config.flags & PERFLEDGER_SESSION_THREADS))
			continue;
		if (member)
			rec->task.cgroup = pl_cgroups_id(member, session->config.hierarchy);
		pl_session_queue(session, &rec->head.attr, PL_CLASS_TASK);
	}
	rcu_read_unlock();
}

/* Unlike sched_process_fork, this also sees io_uring's threads. The task has not run yet. */
static void on_newtask(void *data, struct task_struct *task, pl_clone_flags_t clone_flags)
{
	struct task_record rec;

	/* The idle task of a CPU that is coming up. */
	if (!task->pid)
		return;

	record_init(&rec, PERFLEDGER_A_FORK, task);
	rec.task.parent_pid = current->tgid;
	rec.task.parent_tid = current->pid;
	broadcast(&rec, task);
}

/*
 * Exec renames the task just before it advances self_exec_id and maps the new
 * program. That is also where perf's enable_on_exec starts counting.
 */
static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	bool exec = task == current && task->in_execve;
	struct perfledger_thread *thread;
	struct task_record rec;

	record_init(&rec, exec ? PERFLEDGER_A_EXEC : PERFLEDGER_A_RENAME, task);
	thread = &rec.task.thread;
	strscpy_pad(thread->comm, comm, sizeof(thread->comm));
	thread->exec_id += exec;
	broadcast(&rec, exec ? task : NULL);
	if (exec)
		pl_ledger_relatch(thread->exec_id);
}

/* A switch or snapshot right after on_rename() has latched the old program again. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	pl_ledger_relatch(task->self_exec_id);
}

/* A kernel thread may exit with an error number, which is no status. */
static s32 wait_status_of(const struct task_struct *task)
{
	return task->flags & PF_KTHREAD ? 0 : READ_ONCE(task->signal->group_exit_code);
}

/* From the task's last switch: it goes on running, and counting, after sched_process_exit. */
void pl_tasks_exited(struct task_struct *task)
{
	struct task_record rec;

	record_init(&rec, PERFLEDGER_A_EXIT, task);
	/* The kernel sets this flag for the last thread too, however that one exits. */
	if (READ_ONCE(task->signal->flags) & SIGNAL_GROUP_EXIT)
		rec.task.wait_status = wait_status_of(task);
	broadcast(&rec, NULL);
}

static struct pl_probe probes[] = {
	PL_PROBE(task_newtask, on_newtask),
	PL_PROBE(task_rename, on_rename),
	PL_PROBE(sched_process_exec, on_exec),
	{}
};

int pl_tasks_attach(struct netlink_ext_ack *extack)
{
	return pl_probes_register(probes, extack);
}

void pl_tasks_detach(void)
{
	pl_probes_unregister(probes);
}

/* A leader that has exited leaves the address space to its other threads. */
struct task_struct *pl_tasks_get_with_mm(u32 pid)
{
	struct task_struct *task, *thread;

	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
	if (task && !READ_ONCE(task->mm)) {
		for_each_thread(task, thread) {
			if (READ_ONCE(thread->mm)) {
				task = thread;
				break;
			}
		}
	}
	if (task)
		get_task_struct(task);
	rcu_read_unlock();
	return task;
}

static int dump_task(u32 hierarchy, bool packed, struct task_struct *task, struct sk_buff *skb,
		     struct netlink_callback *cb)
{
	struct task_record rec;

	record_init(&rec, PERFLEDGER_A_TASK, task);
	rec.task.cgroup = pl_cgroups_id(task, hierarchy);
	rec.task.parent_pid = task_ppid_nr(task);
	return packed ? pl_message_put(skb, cb, &rec.head.attr) :
			pl_message_put_unpacked(skb, cb, &rec.head.attr);
}

int pl_tasks_dump(u32 hierarchy, bool packed, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct pl_tasks_cursor *cursor = (struct pl_tasks_cursor *)cb->ctx;
	struct task_struct *task;
	struct pid *pid;
	int err = 0;

	rcu_read_lock();
	while (!cursor->next_argv && (pid = find_ge_pid(cursor->next_task, &init_pid_ns))) {
		task = pid_task(pid, PIDTYPE_PID);
		if (task && !READ_ONCE(task->exit_state))
			err = dump_task(hierarchy, packed, task, skb, cb);
		if (err)
			break;
		cursor->next_task = pid_nr(pid) + 1;
	}
	rcu_read_unlock();
	return err;
}
