// SPDX-License-Identifier: GPL-2.0
/* PERFLEDGER_CMD_GET_STACKS: the stacks of the threads that are still waiting. */
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>
#include <net/genetlink.h>

#include "cgroups.h"
#include "compat.h"
#include "message.h"
#include "user_memory.h"
#include "wait_stacks.h"
#include "waits.h"

#define MAX_FRAMES	64
#define MAX_REGS	33
#define MAX_PAYLOADS	((MAX_FRAMES + MAX_REGS) * sizeof(u64) + PERFLEDGER_MAX_STACK_COPY)

struct cursor {
	struct pl_waiter_chunk *chunk;
	unsigned int next;
	bool started;
};

struct open_wait {
	struct task_struct *task;	/* with a reference */
	u64 length;
	unsigned long switches;
	struct pt_regs regs;
	unsigned long frames[MAX_FRAMES];
	PL_DECLARE_RECORD(buf, MAX_PAYLOADS);
};

static unsigned long count_switches(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/* Takes the time that @waiter has waited, so that the sample at the wait's end leaves it out. */
static bool take_wait(struct pl_waits *waits, struct pl_waiter *waiter, struct open_wait *wait)
{
	u64 now;

	raw_spin_lock_irq(&waiter->lock);
	now = local_clock();
	/* Pairs with begin_wait(), which changes a running waiter without the lock. */
	wait->length = smp_load_acquire(&waiter->state) == PL_RUNNING ? 0 :
		       pl_waiter_time_off_cpu(waits, waiter, now);
	wait->task = waiter->task;
	if (wait->task && !pl_task_on_cpu(wait->task) && wait->length >= PERFLEDGER_STACK_PERIOD) {
		get_task_struct(wait->task);
		/* Until its last switch, which needs this lock, the task has a kernel stack. */
		wait->regs = *task_pt_regs(wait->task);
		wait->switches = count_switches(wait->task);
		waiter->left = now;
	} else {
		wait->task = NULL;
	}
	raw_spin_unlock_irq(&waiter->lock);
	return wait->task;
}

/* Returns false for a 32-bit program. */
static bool put_regs(struct pl_record *rec, struct pt_regs *regs)
{
#ifdef CONFIG_X86_64
	u64 dwarf[] = {
		regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di, regs->bp, regs->sp,
		regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14, regs->r15,
		regs->ip,
	};

	if (!user_64bit_mode(regs))
		return false;
	pl_record_put(rec, PERFLEDGER_REC_USER_REGS, dwarf, sizeof(dwarf));
#else
	if (!user_mode(regs) || compat_user_mode(regs))
		return false;
	pl_record_put(rec, PERFLEDGER_REC_USER_REGS, &regs->user_regs, MAX_REGS * sizeof(u64));
#endif
	return true;
}

static void put_user_stack(struct pl_record *rec, struct mm_struct *mm, unsigned long sp)
{
	unsigned int len = 0, part;

	if (mmap_read_trylock(mm)) {
		for (; len < PERFLEDGER_MAX_STACK_COPY; len += part) {
			part = min_t(unsigned int, PERFLEDGER_MAX_STACK_COPY - len,
				     PAGE_SIZE - offset_in_page(sp + len));
			if (pl_copy_remote(mm, pl_record_payload(rec) + len, sp + len, part))
				break;
		}
		mmap_read_unlock(mm);
	}
	pl_record_commit(rec, PERFLEDGER_REC_USER_STACK, len);
}

static void put_stacks(struct pl_record *rec, struct open_wait *wait)
{
	unsigned int nr = pl_stack_trace_save_tsk(wait->task, wait->frames, MAX_FRAMES);
	struct mm_struct *mm = get_task_mm(wait->task);

	pl_record_put(rec, PERFLEDGER_REC_KERNEL_STACK, wait->frames, nr * sizeof(u64));
	if (!mm)
		return;
	if (put_regs(rec, &wait->regs))
		put_user_stack(rec, mm, user_stack_pointer(&wait->regs));
	/* If the process has just ended, taking it apart may wait for a file system. */
	mmput_async(mm);
}

static bool has_run(const struct open_wait *wait)
{
	bool on_cpu;

	/* The stacks were read before this. A switch is counted before its task is off the CPU. */
	smp_rmb();
	on_cpu = pl_task_on_cpu(wait->task);
	/* Pairs with the release in finish_task(). */
	smp_rmb();
	return on_cpu || count_switches(wait->task) != wait->switches;
}

static const struct nlattr *describe(const struct pl_waits *waits, struct open_wait *wait)
{
	struct pl_record rec, with_stacks;
	struct perfledger_thread thread;

	pl_thread_init(&thread, wait->task);
	pl_record_start(&rec, wait->buf, PERFLEDGER_A_WAIT_STACK);
	pl_record_u64(&rec, PERFLEDGER_REC_TIME, pl_now());
	pl_record_thread(&rec, &thread);
	rcu_read_lock();
	pl_record_u64(&rec, PERFLEDGER_REC_CGROUP, pl_cgroups_id(wait->task, waits->hierarchy));
	rcu_read_unlock();
	pl_record_u64(&rec, PERFLEDGER_REC_DURATION, wait->length);

	with_stacks = rec;
	put_stacks(&with_stacks, wait);
	if (!has_run(wait))
		return pl_record_end(&with_stacks);
	pl_record_commit(&rec, PERFLEDGER_REC_KERNEL_STACK, 0);
	return pl_record_end(&rec);
}

static int dump_chunk(struct pl_waits *waits, struct open_wait *wait, struct sk_buff *skb,
		      struct netlink_callback *cb)
{
	struct cursor *cursor = (struct cursor *)cb->ctx;

	for (; cursor->next < cursor->chunk->size; cursor->next++) {
		/* A wait cannot be taken twice, so there must be room for any record first. */
		if (pl_message_room(skb) < sizeof(wait->buf))
			return -EMSGSIZE;
		if (!take_wait(waits, &cursor->chunk->waiters[cursor->next], wait))
			continue;
		pl_message_put(skb, cb, describe(waits, wait));
		put_task_struct(wait->task);
		cond_resched();
	}
	return 0;
}

/* The chunks change only in a READ, and a socket runs one dump at a time. */
int pl_open_stacks_dump(struct pl_waits *waits, struct sk_buff *skb, struct netlink_callback *cb)
{
	struct open_wait *wait = kmalloc(sizeof(*wait), GFP_KERNEL);
	struct cursor *cursor = (struct cursor *)cb->ctx;
	int err = 0;

	if (!wait)
		return -ENOMEM;
	if (!cursor->started)
		*cursor = (struct cursor){ .chunk = waits->waiters.chunks, .started = true };
	while (cursor->chunk) {
		err = dump_chunk(waits, wait, skb, cb);
		if (err)
			break;
		cursor->chunk = cursor->chunk->next;
		cursor->next = 0;
	}
	kfree(wait);
	return err;
}
