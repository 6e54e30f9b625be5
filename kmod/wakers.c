// SPDX-License-Identifier: GPL-2.0
/* Follows which interrupt each CPU is serving, so that a wake-up from one can be given its name. */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <trace/events/irq.h>
#include <trace/events/timer.h>

#include "compat.h"
#include "irqs.h"
#include "tracepoints.h"
#include "wakers.h"

struct interrupts {
	const struct irqaction *action;	/* valid while its handler runs */
	unsigned int softirq;		/* the latest to begin */
	bool in_hrtimer;		/* in a hard interrupt */
};

static DEFINE_PER_CPU(struct interrupts, interrupts);

/* Describes the hard or soft interrupt that is running. Call it with interrupts off. */
void pl_waker_init_interrupt(struct pl_waker *waker)
{
	const struct interrupts *now = this_cpu_ptr(&interrupts);

	*waker = (struct pl_waker){ .cause = PERFLEDGER_CAUSE_IRQ };
	if (in_hardirq()) {
		if (now->in_hrtimer) {
			waker->cause = PERFLEDGER_CAUSE_TIMER;
		} else if (now->action && now->action->name) {
			waker->irq = now->action->irq;
			strscpy(waker->name, now->action->name, sizeof(waker->name));
		}
	} else if (in_serving_softirq()) {
		if (now->softirq == TIMER_SOFTIRQ || now->softirq == HRTIMER_SOFTIRQ) {
			waker->cause = PERFLEDGER_CAUSE_TIMER;
			return;
		}
		waker->cause = PERFLEDGER_CAUSE_SOFTIRQ;
		waker->irq = now->softirq;
		if (now->softirq < NR_SOFTIRQS)
			memcpy(waker->name, pl_softirq_names[now->softirq], sizeof(waker->name));
	}
}

/* Handlers can also be polled from a task, which may be preempted and never exit on this CPU. */
static void on_irq_entry(void *data, int irq, struct irqaction *action)
{
	if (in_hardirq())
		this_cpu_write(interrupts.action, action);
}

static void on_irq_exit(void *data, int irq, struct irqaction *action, int ret)
{
	this_cpu_write(interrupts.action, NULL);
}

static void on_hrtimer_entry(void *data, struct hrtimer *timer, pl_hrtimer_now_t now)
{
	this_cpu_write(interrupts.in_hrtimer, !!in_hardirq());
}

static void on_hrtimer_exit(void *data, struct hrtimer *timer)
{
	this_cpu_write(interrupts.in_hrtimer, false);
}

static void on_softirq_entry(void *data, unsigned int softirq)
{
	this_cpu_write(interrupts.softirq, softirq);
}

static struct pl_probe exit_probes[] = {
	PL_PROBE(irq_handler_exit, on_irq_exit),
	PL_PROBE(hrtimer_expire_exit, on_hrtimer_exit),
	{}
};

static struct pl_probe entry_probes[] = {
	PL_PROBE(irq_handler_entry, on_irq_entry),
	PL_PROBE(hrtimer_expire_entry, on_hrtimer_entry),
	PL_PROBE(softirq_entry, on_softirq_entry),
	{}
};

/* An entry must never be seen without its exit, which would leave a stale action behind. */
static void remove_exit_probes(void)
{
	/* A hard interrupt is an RCU reader from its start to its end. */
	synchronize_rcu();
	pl_probes_unregister(exit_probes);
}

int pl_wakers_attach(struct netlink_ext_ack *extack)
{
	unsigned int cpu;
	int err;

	for_each_possible_cpu(cpu)
		per_cpu(interrupts.softirq, cpu) = NR_SOFTIRQS;

	err = pl_probes_register(exit_probes, extack);
	if (err)
		return err;
	err = pl_probes_register(entry_probes, extack);
	if (err)
		remove_exit_probes();
	return err;
}

void pl_wakers_detach(void)
{
	pl_probes_unregister(entry_probes);
	remove_exit_probes();
}
