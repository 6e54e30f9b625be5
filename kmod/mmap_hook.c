// SPDX-License-Identifier: GPL-2.0
/*
 * Finds out about new mappings, with the mmap lock held. mmap, brk, exec and an
 * effective mprotect all pass perf_event_mmap(). mremap does not: it is caught
 * where it gets the VMA that it moves to, or grows the one that it has.
 */
#include <linux/kprobes.h>

#include "compat.h"
#include "mappings.h"
#include "mmap_hook.h"

static atomic64_t missed;
static bool ftrace_sees_moves;

static void report(struct vm_area_struct *vma)
{
	/*
	 * Making a record takes spinlocks, which sleep on PREEMPT_RT. There, ftrace
	 * disables preemption if it has to share its call site with another tracer.
	 */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		atomic64_inc(&missed);
	else
		pl_mappings_report(vma);
}

static int register_return_probe(struct kretprobe *probe, const char *symbol,
				 kretprobe_handler_t entry, kretprobe_handler_t handler)
{
	*probe = (struct kretprobe) {
		.kp.symbol_name = symbol,
		.entry_handler = entry,
		.handler = handler,
		.data_size = sizeof(struct vm_area_struct *),
		/* These functions may sleep, so more tasks than CPUs can be in them. */
		.maxactive = 256 + 4 * num_possible_cpus(),
	};
	return register_kretprobe(probe);
}

static u64 return_probe_missed(const struct kretprobe *probe)
{
	return READ_ONCE(probe->nmissed) + READ_ONCE(probe->kp.nmissed);
}

#ifdef PL_FTRACE_FLAGS
static void notrace on_mmap(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			    struct ftrace_regs *fregs)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)pl_ftrace_arg(fregs);

	if (pl_mappings_wanted(vma))
		report(vma);
}

static struct ftrace_ops mmap_ops;

/*
 * On PREEMPT_RT a return probe cannot make a record. This function, which comes
 * with CONFIG_USERFAULTFD, has the VMA that mremap moved to as its first argument.
 */
static bool filter_moves(void)
{
	unsigned char name[] = "mremap_userfaultfd_prep";

	return IS_ENABLED(CONFIG_PREEMPT_RT) &&
	       !ftrace_set_filter(&mmap_ops, name, sizeof(name) - 1, false);
}

static int mmap_register(void)
{
	unsigned char name[] = "perf_event_mmap";
	int err;

	/* Afresh each time: ftrace_free_filter() may leave pointers to what it freed. */
	mmap_ops = (struct ftrace_ops) {
		.func = on_mmap,
		/* Without PERMANENT, kernel.ftrace_enabled=0 would silently end the hook. */
		.flags = FTRACE_OPS_FL_PERMANENT | PL_FTRACE_FLAGS,
	};
	err = ftrace_set_filter(&mmap_ops, name, sizeof(name) - 1, true);
	if (!err) {
		ftrace_sees_moves = filter_moves();
		err = register_ftrace_function(&mmap_ops);
	}
	if (err)
		ftrace_free_filter(&mmap_ops);
	return err;
}

static void mmap_unregister(void)
{
	unregister_ftrace_function(&mmap_ops);
	ftrace_free_filter(&mmap_ops);
}

static u64 mmap_missed(void)
{
	return 0;
}
#else
static struct kretprobe mmap_probe;

/* A breakpoint's handler counts as an NMI on x86, so the work waits for the return. */
static int on_mmap_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)regs_get_kernel_argument(regs, 0);

	*(struct vm_area_struct **)instance->data = vma;
	return !pl_mappings_wanted(vma);
}

static int on_mmap_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	report(*(struct vm_area_struct **)instance->data);
	return 0;
}

static int mmap_register(void)
{
	return register_return_probe(&mmap_probe, "perf_event_mmap", on_mmap_entry, on_mmap_return);
}

static void mmap_unregister(void)
{
	unregister_kretprobe(&mmap_probe);
}

static u64 mmap_missed(void)
{
	return return_probe_missed(&mmap_probe);
}
#endif

static struct kretprobe move_probe, grow_probe;
static struct kretprobe *remap_probes[] = { &move_probe, &grow_probe };
static int nr_remap_probes;

static int on_remap_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)regs_return_value(regs);

	if (!IS_ERR_OR_NULL(vma) && pl_mappings_wanted(vma))
		report(vma);
	return 0;
}

static int on_move_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return ftrace_sees_moves;
}

static int remap_register(void)
{
	int err;

	err = register_return_probe(&move_probe, "copy_vma", on_move_entry, on_remap_return);
	if (err)
		return err;

	/* Kernels without this function grow a VMA in place by means that all of mm shares. */
	err = register_return_probe(&grow_probe, "vma_merge_extend", NULL, on_remap_return);
	if (err && err != -ENOENT) {
		unregister_kretprobe(&move_probe);
		return err;
	}
	nr_remap_probes = err ? 1 : 2;
	return 0;
}

int pl_mmap_hook_register(struct netlink_ext_ack *extack)
{
	int err;

	err = mmap_register();
	if (err) {
		NL_SET_ERR_MSG(extack, "cannot hook perf_event_mmap(); is kernel.ftrace_enabled 1?");
		return err;
	}

	err = remap_register();
	if (err) {
		NL_SET_ERR_MSG(extack, "cannot put kprobes on mremap()");
		mmap_unregister();
	}
	return err;
}

void pl_mmap_hook_unregister(void)
{
	unregister_kretprobes(remap_probes, nr_remap_probes);
	mmap_unregister();
}

/* Mappings that may have gone unreported. It only grows while the hook is registered. */
u64 pl_mmap_hook_missed(void)
{
	return atomic64_read(&missed) + mmap_missed() + return_probe_missed(&move_probe) +
	       return_probe_missed(&grow_probe);
}
