// SPDX-License-Identifier: GPL-2.0
/*
 * Has perf take a sample of a thread whose wait has just ended, with the wait's length as its
 * period. Only then is the length known, and the thread's stacks are still those of the wait.
 *
 * The probe of a switch runs on the stack of the task that leaves. So it raises an interrupt, which
 * arrives when the scheduler enables interrupts on the stack of the task that has waited.
 */
#include <linux/file.h>
#include <linux/irq_work.h>
#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "compat.h"
#include "counters.h"
#include "wait_stacks.h"
#include "waits.h"

/* Only the event's CPU uses it, with interrupts off. */
struct pl_stack_sampler {
	struct irq_work work;
	struct perf_event *event;
	struct file *file;		/* keeps the event */
	const struct task_struct *task;	/* only compared */
	u64 period;
	struct rnd_state random;
};

/* perf_event_output() is not exported, but it is the overflow handler of every user's event. */
static void take_sample(struct irq_work *work)
{
	struct pl_stack_sampler *sampler = container_of(work, struct pl_stack_sampler, work);
	struct perf_event *event = sampler->event;
	struct perf_sample_data data;
	struct pt_regs regs = {};

	if (READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE)
		return;
	if (current != sampler->task) {
		atomic64_inc(&event->lost_samples);
		return;
	}
	/* x86 does not give this interrupt its registers, so the callchain starts here. */
	perf_fetch_caller_regs(&regs);
	perf_sample_data_init(&data, 0, sampler->period);
	READ_ONCE(event->overflow_handler)(event, &data, &regs);
}

/* Under the run-queue lock. A short wait is sampled with a chance in proportion to its length. */
void pl_stack_sampler_wait_ended(struct pl_stack_sampler *sampler, struct task_struct *task,
				 u64 length)
{
	if (length < PERFLEDGER_STACK_PERIOD &&
	    reciprocal_scale(prandom_u32_state(&sampler->random), PERFLEDGER_STACK_PERIOD) >= length)
		return;

	/* The interrupt for an earlier task has yet to come, and that task has gone. */
	if (!irq_work_queue(&sampler->work))
		atomic64_inc(&sampler->event->lost_samples);
	sampler->task = task;
	sampler->period = max_t(u64, length, PERFLEDGER_STACK_PERIOD);
}

/* Takes NULL too. No probe may still be able to find @sampler. */
void pl_stack_sampler_destroy(struct pl_stack_sampler *sampler)
{
	if (!sampler)
		return;
	irq_work_sync(&sampler->work);
	fput(sampler->file);
	kfree(sampler);
}

static bool is_suitable(const struct perf_event *event)
{
	return pl_event_type(event) == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_DUMMY && event->attr.sample_period &&
	       !(event->attach_state & PERF_ATTACH_TASK) && event->cpu >= 0;
}

static struct pl_stack_sampler *create_sampler(struct file *file, struct netlink_ext_ack *extack)
{
	struct perf_event *event = file->private_data;
	struct pl_stack_sampler *sampler;

	if (!is_suitable(event)) {
		NL_SET_ERR_MSG(extack, "the event is not a sampling dummy event of one CPU");
		return ERR_PTR(-EINVAL);
	}
	sampler = kzalloc_node(sizeof(*sampler), GFP_KERNEL_ACCOUNT, cpu_to_node(event->cpu));
	if (!sampler)
		return ERR_PTR(-ENOMEM);
	sampler->work = IRQ_WORK_INIT_HARD(take_sample);
	sampler->event = event;
	sampler->file = file;
	prandom_seed_state(&sampler->random, get_random_u64());
	return sampler;
}

int pl_wait_stacks_attach(struct pl_waits *waits, u32 fd, struct netlink_ext_ack *extack)
{
	struct file *file = pl_perf_file_get(fd, extack);
	struct pl_stack_sampler *sampler;

	if (!file)
		return -EBADF;
	sampler = create_sampler(file, extack);
	if (IS_ERR(sampler)) {
		fput(file);
		return PTR_ERR(sampler);
	}

	sampler = xchg(&per_cpu_ptr(waits->cpus, sampler->event->cpu)->sampler, sampler);
	if (sampler)
		synchronize_rcu();
	pl_stack_sampler_destroy(sampler);
	return 0;
}
