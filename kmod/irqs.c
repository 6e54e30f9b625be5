// SPDX-License-Identifier: GPL-2.0
/* Tells the ledgers when an interrupt begins and ends, so that it gets an account of its own. */
#include <linux/interrupt.h>
#include <trace/events/irq.h>
#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/trace/irq_vectors.h>
#endif

#include "irqs.h"
#include "ledger.h"
#include "tracepoints.h"

#define IRQ_TID(kind, number) \
	(PL_IRQ | FIELD_PREP(PL_IRQ_KIND, PERFLEDGER_IRQ_##kind) | FIELD_PREP(PL_IRQ_NUMBER, number))

const char pl_softirq_names[NR_SOFTIRQS][TASK_COMM_LEN] = {
	[HI_SOFTIRQ] = "HI",
	[TIMER_SOFTIRQ] = "TIMER",
	[NET_TX_SOFTIRQ] = "NET_TX",
	[NET_RX_SOFTIRQ] = "NET_RX",
	[BLOCK_SOFTIRQ] = "BLOCK",
	[IRQ_POLL_SOFTIRQ] = "IRQ_POLL",
	[TASKLET_SOFTIRQ] = "TASKLET",
	[SCHED_SOFTIRQ] = "SCHED",
	[HRTIMER_SOFTIRQ] = "HRTIMER",
	[RCU_SOFTIRQ] = "RCU",
};

void pl_irq_describe(struct pl_record *rec, const struct perfledger_thread *key)
{
	struct pl_irq irq = { .start_time = key->start_time, .exec_id = key->exec_id };

	pl_record_u32(rec, PERFLEDGER_REC_IRQ_KIND, FIELD_GET(PL_IRQ_KIND, key->tid));
	pl_record_u32(rec, PERFLEDGER_REC_IRQ, FIELD_GET(PL_IRQ_NUMBER, key->tid));
	pl_record_comm(rec, irq.name);
}

/* A handler that a task polls may be preempted, and an NMI may come in the middle of a charge. */
static bool is_hardirq(void)
{
	return in_hardirq() && !in_nmi();
}

static void on_handler_entry(void *data, int number, struct irqaction *action)
{
	struct pl_irq irq = { .tid = IRQ_TID(DEVICE, number) };

	if (!is_hardirq())
		return;
	strscpy_pad(irq.name, action->name ?: "", sizeof(irq.name));
	pl_ledger_irq_enter(&irq);
}

static void on_handler_exit(void *data, int number, struct irqaction *action, int ret)
{
	if (is_hardirq())
		pl_ledger_irq_exit();
}

/* On PREEMPT_RT a softirq can be preempted, so its time stays with the thread that runs it. */
#ifndef CONFIG_PREEMPT_RT
static void on_softirq_entry(void *data, unsigned int number)
{
	struct pl_irq irq = { .tid = IRQ_TID(SOFT, number) };

	memcpy(irq.name, pl_softirq_names[number], sizeof(irq.name));
	pl_ledger_irq_enter(&irq);
}

static void on_softirq_exit(void *data, unsigned int number)
{
	pl_ledger_irq_exit();
}
#endif

#ifdef CONFIG_X86_LOCAL_APIC
#define DEFINE_VECTOR_PROBE(fn, text)							\
static void fn(void *data, int vector)							\
{											\
	pl_ledger_irq_enter(&(struct pl_irq){ .tid = IRQ_TID(CPU, 0), .name = text });	\
}

DEFINE_VECTOR_PROBE(on_timer, "timer")
DEFINE_VECTOR_PROBE(on_work, "work")
#ifdef CONFIG_SMP
DEFINE_VECTOR_PROBE(on_reschedule, "reschedule")
DEFINE_VECTOR_PROBE(on_call, "function call")
#endif

static void on_vector_exit(void *data, int vector)
{
	pl_ledger_irq_exit();
}
#endif

static struct pl_probe entry_probes[] = {
	PL_PROBE(irq_handler_entry, on_handler_entry),
#ifndef CONFIG_PREEMPT_RT
	PL_PROBE(softirq_entry, on_softirq_entry),
#endif
#ifdef CONFIG_X86_LOCAL_APIC
	PL_PROBE(local_timer_entry, on_timer),
	PL_PROBE(irq_work_entry, on_work),
#ifdef CONFIG_SMP
	PL_PROBE(reschedule_entry, on_reschedule),
	PL_PROBE(call_function_entry, on_call),
	PL_PROBE(call_function_single_entry, on_call),
#endif
#endif
	{}
};

static struct pl_probe exit_probes[] = {
	PL_PROBE(irq_handler_exit, on_handler_exit),
#ifndef CONFIG_PREEMPT_RT
	PL_PROBE(softirq_exit, on_softirq_exit),
#endif
#ifdef CONFIG_X86_LOCAL_APIC
	PL_PROBE(local_timer_exit, on_vector_exit),
	PL_PROBE(irq_work_exit, on_vector_exit),
#ifdef CONFIG_SMP
	PL_PROBE(reschedule_exit, on_vector_exit),
	PL_PROBE(call_function_exit, on_vector_exit),
	PL_PROBE(call_function_single_exit, on_vector_exit),
#endif
#endif
	{}
};

/* A ledger that uses these runs only while all of them are attached. */
int pl_irqs_attach(struct netlink_ext_ack *extack)
{
	int err = pl_probes_register(exit_probes, extack);

	if (err)
		return err;
	err = pl_probes_register(entry_probes, extack);
	if (err)
		pl_probes_unregister(exit_probes);
	return err;
}

void pl_irqs_detach(void)
{
	pl_probes_unregister(entry_probes);
	pl_probes_unregister(exit_probes);
}
