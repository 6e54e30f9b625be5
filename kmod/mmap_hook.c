// SPDX-License-Identifier: GPL-2.0
/*
 * Finds out about new mappings, with the mmap lock held. mmap, brk, exec and an
 * effective mprotect all pass perf_event_mmap(). mremap does not: it is caught
 * where it gets the VMA that it moves to, or grows the one that it has.
 */
#include <linux/kprobes.h>
#include <linux/mman.h>

#include "compat.h"
#include "mappings.h"
#include "mmap_hook.h"

static atomic64_t missed;
static bool ftrace_sees_moves, ftrace_sees_growth;
static u32 missing_hooks;	/* enum perfledger_hooks */

/* A VMA that is about to grow is reported with its new end, though memory may yet run out. */
static void report_up_to(struct vm_area_struct *vma, unsigned long end)
{
	/*
	 * Making a record takes spinlocks, which sleep on PREEMPT_RT. There, ftrace
	 * disables preemption if it has to share its call site with another tracer.
	 */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		atomic64_inc(&missed);
	else
		pl_mappings_report(vma, end);
}

static void report(struct vm_area_struct *vma)
{
	report_up_to(vma, vma->vm_end);
}

/* What a return probe keeps from its function's entry. */
union arguments {
	struct vm_area_struct *vma;
	struct {
		unsigned long old_end, new_end;
	};
};

static union arguments *arguments(struct kretprobe_instance *instance)
{
	return (union arguments *)instance->data;
}

static int register_return_probe(struct kretprobe *probe, const char *symbol,
				 kretprobe_handler_t entry, kretprobe_handler_t handler)
{
	*probe = (struct kretprobe) {
		.kp.symbol_name = symbol,
		.entry_handler = entry,
		.handler = handler,
		.data_size = sizeof(union arguments),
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
struct traced_function {
	const char *symbol;
	unsigned long ip;	/* 0 until it has been looked up */
	struct ftrace_ops ops;
};

static struct traced_function mmap_function = { .symbol = "perf_event_mmap" };
/* This one exists with CONFIG_USERFAULTFD, and gets the new VMA. */
static struct traced_function move_function = { .symbol = "mremap_userfaultfd_prep" };
static struct traced_function grow_function = { .symbol = "vma_merge_extend" };

static void notrace on_mmap(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			    struct ftrace_regs *fregs)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)pl_ftrace_arg(fregs, 0);

	if (pl_mappings_wanted(vma))
		report(vma);
}

static void notrace on_grow(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			    struct ftrace_regs *fregs)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)pl_ftrace_arg(fregs, 1);

	if (pl_mappings_wanted(vma))
		report_up_to(vma, vma->vm_end + pl_ftrace_arg(fregs, 2));
}

/* Never called. It gives a parked ftrace_ops something to trace. */
static noinline void parking_place(void)
{
	barrier();
}

static bool is_registered(const struct ftrace_ops *ops)
{
	return ops->flags & FTRACE_OPS_FL_ENABLED;
}

/*
 * A kprobe that is never armed finds the address. Giving ftrace the name would have it look up the
 * name of every function in the kernel, which is most of the cost of starting a session.
 */
static int look_up(struct traced_function *function)
{
	struct kprobe probe = { .symbol_name = function->symbol, .flags = KPROBE_FLAG_DISABLED };
	int err = register_kprobe(&probe);

	if (err)
		return err;
	function->ip = (unsigned long)probe.addr;
	unregister_kprobe(&probe);
	return 0;
}

static int trace(struct traced_function *function, ftrace_func_t func)
{
	struct ftrace_ops *ops = &function->ops;
	int err = function->ip ? 0 : look_up(function);

	if (err)
		return err;
	if (is_registered(ops))
		return ftrace_set_filter_ip(ops, function->ip, false, true);

	/* Start from zero, since ftrace_free_filter() may leave pointers to what it freed. */
	*ops = (struct ftrace_ops) {
		.func = func,
		/* Without PERMANENT, kernel.ftrace_enabled=0 would silently end the hook. */
		.flags = FTRACE_OPS_FL_PERMANENT | PL_FTRACE_FLAGS,
	};
	err = ftrace_set_filter_ip(ops, function->ip, false, true) ?: register_ftrace_function(ops);
	if (err)
		ftrace_free_filter(ops);
	return err;
}

static void unregister_ops(struct ftrace_ops *ops)
{
	if (!is_registered(ops))
		return;
	unregister_ftrace_function(ops);
	ftrace_free_filter(ops);
}

/*
 * Unregistering an ftrace_ops waits until every CPU has run a worker, which a
 * real-time task can prevent for good. So between sessions the ops is parked: its
 * filter is moved to a function that never runs, which unhooks the kernel's.
 */
static void untrace(struct ftrace_ops *ops)
{
	if (ftrace_set_filter_ip(ops, (unsigned long)parking_place, false, true))
		unregister_ops(ops);
}

void pl_mmap_hook_exit(void)
{
	unregister_ops(&grow_function.ops);
	unregister_ops(&move_function.ops);
	unregister_ops(&mmap_function.ops);
}

static int mmap_register(void)
{
	int err = trace(&mmap_function, on_mmap);

	if (err || !IS_ENABLED(CONFIG_PREEMPT_RT))
		return err;

	/* On PREEMPT_RT a return probe cannot make a record, so mremap is traced too. */
	ftrace_sees_moves = !trace(&move_function, on_mmap);
	ftrace_sees_growth = !trace(&grow_function, on_grow);
	return 0;
}

static void mmap_unregister(void)
{
	if (ftrace_sees_growth)
		untrace(&grow_function.ops);
	if (ftrace_sees_moves)
		untrace(&move_function.ops);
	untrace(&mmap_function.ops);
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

	arguments(instance)->vma = vma;
	return !pl_mappings_wanted(vma);
}

static int on_mmap_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	report(arguments(instance)->vma);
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

void pl_mmap_hook_exit(void)
{
}
#endif

static struct kretprobe move_probe, grow_probe;
static struct kretprobe *remap_probes[2];
static int nr_remap_probes;

static int on_remap_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)regs_return_value(regs);

	if (!IS_ERR_OR_NULL(vma) && pl_mappings_wanted(vma))
		report(vma);
	return 0;
}

static int on_resize_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	unsigned long addr = regs_get_kernel_argument(regs, 0);
	union arguments *args = arguments(instance);

	args->old_end = addr + regs_get_kernel_argument(regs, 1);
	args->new_end = addr + regs_get_kernel_argument(regs, 2);
	return (regs_get_kernel_argument(regs, 3) & MREMAP_FIXED) ||
	       args->new_end <= args->old_end || args->new_end > TASK_SIZE;
}

/* mremap has found the VMA and keeps the lock. It will grow if there is room behind it. */
static int on_resize_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)regs_return_value(regs);
	const union arguments *args = arguments(instance);

	if (!IS_ERR_OR_NULL(vma) && pl_mappings_wanted(vma) && vma->vm_end == args->old_end &&
	    !find_vma_intersection(vma->vm_mm, args->old_end, args->new_end))
		report_up_to(vma, args->new_end);
	return 0;
}

static int add_remap_probe(struct kretprobe *probe, const char *symbol,
			   kretprobe_handler_t entry, kretprobe_handler_t handler)
{
	int err = register_return_probe(probe, symbol, entry, handler);

	if (!err)
		remap_probes[nr_remap_probes++] = probe;
	return err;
}

/* A function that the compiler has inlined is no reason to do without all other mappings. */
static int allow_missing(int err, enum perfledger_hooks hook)
{
	if (err != -ENOENT)
		return err;
	missing_hooks |= hook;
	return 0;
}

static int hook_moves(void)
{
	return ftrace_sees_moves ? 0 : add_remap_probe(&move_probe, "copy_vma", NULL, on_remap_return);
}

static int hook_growth(void)
{
	int err;

	if (ftrace_sees_growth)
		return 0;

	err = add_remap_probe(&grow_probe, "vma_merge_extend", NULL, on_remap_return);
	/* Older kernels use vma_merge(), which has many callers, so growth is caught before it. */
	if (err == -ENOENT)
		err = add_remap_probe(&grow_probe, "vma_to_resize", on_resize_entry,
				      on_resize_return);
	return err;
}

static int remap_register(void)
{
	nr_remap_probes = 0;
	missing_hooks = 0;
	return allow_missing(hook_moves(), PERFLEDGER_HOOK_MREMAP_MOVE) ?:
	       allow_missing(hook_growth(), PERFLEDGER_HOOK_MREMAP_GROW);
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
		pl_mmap_hook_unregister();
	}
	return err;
}

void pl_mmap_hook_unregister(void)
{
	unregister_kretprobes(remap_probes, nr_remap_probes);
	mmap_unregister();
}

/* What this kernel gives no place to hook. It stays the same while the hook is registered. */
u32 pl_mmap_hook_missing(void)
{
	return missing_hooks;
}

/* Mappings that may have gone unreported. It only grows while the hook is registered. */
u64 pl_mmap_hook_missed(void)
{
	return atomic64_read(&missed) + mmap_missed() + return_probe_missed(&move_probe) +
	       return_probe_missed(&grow_probe);
}
