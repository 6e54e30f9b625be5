// SPDX-License-Identifier: GPL-2.0
/*
 * Counts what perf calls page-faults, for a quarter of what its software event
 * costs. A task's min_flt and maj_flt would be free, but they are another number:
 * they leave out faults that fail, and take in pages that get_user_pages() brings.
 */
#include <linux/uaccess.h>
#include <asm/vsyscall.h>

#include "compat.h"
#include "faults.h"
#include "tracepoints.h"

static DEFINE_PER_CPU(u64, faults);

/* These are the faults that do_user_addr_fault() gets to tell perf of. */
static void on_fault(void *data, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	if (address >= TASK_SIZE_MAX && (address & PAGE_MASK) != VSYSCALL_ADDR)
		return;
	if (current->mm && !pagefault_disabled())
		this_cpu_inc(faults);
}

const u64 *pl_faults_counter(unsigned int cpu)
{
	return per_cpu_ptr(&faults, cpu);
}

static struct pl_probe probes[] = {
	PL_PROBE(page_fault_user, on_fault),
	PL_PROBE(page_fault_kernel, on_fault),
	{}
};

int pl_faults_attach(struct netlink_ext_ack *extack)
{
	return pl_probes_register(probes, extack);
}

void pl_faults_detach(void)
{
	pl_probes_unregister(probes);
}
