// SPDX-License-Identifier: GPL-2.0
/* ARGV records. Reading a program's arguments never takes a fault and never starts I/O. */
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>
#include <trace/events/sched.h>

#include "argv.h"
#include "message.h"
#include "record.h"
#include "session.h"
#include "tasks.h"
#include "tracepoints.h"
#include "user_memory.h"

struct argv_buffer {
	PL_DECLARE_RECORD(buf, PERFLEDGER_MAX_ARGV);
};

/* Copies bytes of one page. Returns nonzero if the page is not in memory. */
typedef long (*copy_fn_t)(struct mm_struct *mm, void *to, unsigned long addr, unsigned int len);

static struct argv_buffer __percpu *cpu_buffer;

static const struct nlattr *describe(struct argv_buffer *buffer, u32 pid, u64 exec_id,
				     struct mm_struct *mm, copy_fn_t copy)
{
	/* prctl() can move these at any time, but the copy is safe for any address. */
	unsigned long addr = READ_ONCE(mm->arg_start), end = READ_ONCE(mm->arg_end);
	u32 size = addr < end ? min_t(u64, end - addr, U32_MAX) : 0;
	unsigned int wanted = min_t(u32, size, PERFLEDGER_MAX_ARGV), len, part;
	struct pl_record rec;

	if (!size)
		return NULL;

	pl_record_start(&rec, buffer->buf, PERFLEDGER_A_ARGV);
	pl_record_u64(&rec, PERFLEDGER_REC_TIME, pl_now());
	pl_record_u32(&rec, PERFLEDGER_REC_PID, pid);
	pl_record_u64(&rec, PERFLEDGER_REC_EXEC_ID, exec_id);
	pl_record_u32(&rec, PERFLEDGER_REC_ARGV_SIZE, size);
	for (len = 0; len < wanted; len += part) {
		part = min_t(unsigned int, wanted - len, PAGE_SIZE - offset_in_page(addr + len));
		if (copy(mm, pl_record_payload(&rec) + len, addr + len, part))
			break;
	}
	pl_record_commit(&rec, PERFLEDGER_REC_ARGV, len);
	return pl_record_end(&rec);
}

static long copy_own(struct mm_struct *mm, void *to, unsigned long addr, unsigned int len)
{
	return copy_from_user_nofault(to, (const void __user *)addr, len);
}

/* Exec has just written these pages, and the program has not run yet. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	const struct nlattr *record = NULL;
	struct pl_session *session;

	/* The buffers are freed a grace period after the last session that wants them is unlisted. */
	rcu_read_lock();
	preempt_disable();
	pl_for_each_session_rcu(session) {
		if (!(session->config.flags & PERFLEDGER_SESSION_ARGV))
			continue;
		record = record ?: describe(this_cpu_ptr(cpu_buffer), task->tgid,
					    task->self_exec_id, task->mm, copy_own);
		if (record)
			pl_session_queue(session, record, PL_CLASS_ARGV);
	}
	preempt_enable();
	rcu_read_unlock();
}

static struct pl_probe probes[] = {
	PL_PROBE(sched_process_exec, on_exec),
	{}
};

int pl_argv_attach(struct netlink_ext_ack *extack)
{
	int err;

	cpu_buffer = alloc_percpu(struct argv_buffer);
	if (!cpu_buffer)
		return -ENOMEM;

	err = pl_probes_register(probes, extack);
	if (err)
		free_percpu(cpu_buffer);
	return err;
}

void pl_argv_detach(void)
{
	pl_probes_unregister(probes);
	free_percpu(cpu_buffer);
}

static const struct nlattr *describe_running(struct argv_buffer *buffer, struct task_struct *task)
{
	u64 exec_id = READ_ONCE(task->self_exec_id);
	struct mm_struct *mm = get_task_mm(task);
	const struct nlattr *record = NULL;

	if (!mm)
		return NULL;
	if (mmap_read_trylock(mm)) {
		record = describe(buffer, task->tgid, exec_id, mm, pl_copy_remote);
		mmap_read_unlock(mm);
	}
	/* If the process has just ended, taking it apart may wait for a file system. */
	mmput_async(mm);

	/* After an exec, the hook reports the new program's. */
	return READ_ONCE(task->self_exec_id) == exec_id ? record : NULL;
}

/* The lowest pid of a process from @nr on, or 0. */
static int next_process(int nr)
{
	struct pid *pid;

	rcu_read_lock();
	while ((pid = find_ge_pid(nr, &init_pid_ns)) && !pid_task(pid, PIDTYPE_TGID))
		nr = pid_nr(pid) + 1;
	nr = pid_nr(pid);
	rcu_read_unlock();
	return nr;
}

int pl_argv_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct pl_tasks_cursor *cursor = (struct pl_tasks_cursor *)cb->ctx;
	struct argv_buffer *buffer = kmalloc(sizeof(*buffer), GFP_KERNEL);
	int pid, err = 0;

	if (!buffer)
		return -ENOMEM;

	while (!err && (pid = next_process(cursor->next_argv))) {
		struct task_struct *task = pl_tasks_get_with_mm(pid);
		const struct nlattr *record = task ? describe_running(buffer, task) : NULL;

		if (task)
			put_task_struct(task);
		if (record)
			err = pl_message_put(skb, cb, record);
		cursor->next_argv = err ? pid : pid + 1;
		cond_resched();
	}
	kfree(buffer);
	return err;
}
