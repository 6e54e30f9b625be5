/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between kernels. PL_HAVE_* comes from compiling probes.c. */
#ifndef _PL_COMPAT_H
#define _PL_COMPAT_H

#include <linux/fs.h>
#include <linux/ftrace.h>

#include "probes.h"

#ifndef PL_HAVE_FILE_USER_PATH
#define file_user_path(file)	(&(file)->f_path)
#endif

#ifndef PL_HAVE_INODE_GET_CTIME
#define inode_get_ctime(inode)	((inode)->i_ctime)
#endif

#ifndef PL_HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode)	((inode)->i_mtime)
#endif

#ifdef PL_HAVE_U64_CLONE_FLAGS
#define pl_clone_flags_t	u64
#else
#define pl_clone_flags_t	unsigned long
#endif

/* The type that an event was opened with. Newer kernels rewrite that of the clocks in attr. */
#ifdef PL_HAVE_PERF_ORIG_TYPE
#define pl_event_type(event)	((event)->orig_type)
#else
#define pl_event_type(event)	((event)->attr.type)
#endif

/* Added to local_clock(), this gives the time of a perf context that has active events. */
#ifdef PL_HAVE_PERF_TIME_CTX
#define pl_perf_time_offset(ctx)	((ctx)->time.offset)
#define pl_perf_ctx_time(ctx)		((ctx)->time.time)
#else
#define pl_perf_time_offset(ctx)	((ctx)->timeoffset)
#define pl_perf_ctx_time(ctx)		((ctx)->time)
#endif

#ifdef PL_HAVE_GUP_WITHOUT_VMAS
#define pl_get_user_page_remote(mm, addr, flags, page) \
	get_user_pages_remote(mm, addr, 1, flags, page, NULL)
#else
#define pl_get_user_page_remote(mm, addr, flags, page) \
	get_user_pages_remote(mm, addr, 1, flags, page, NULL, NULL)
#endif

#ifdef PL_HAVE_HRTIMER_NOW_BY_VALUE
#define pl_hrtimer_now_t	ktime_t
#else
#define pl_hrtimer_now_t	ktime_t *
#endif

/* Older kernels have no on_cpu without SMP. */
#ifdef CONFIG_SMP
#define pl_task_on_cpu(task)	READ_ONCE((task)->on_cpu)
#else
#define pl_task_on_cpu(task)	((task) == current)
#endif

#ifdef PL_HAVE_STACK_TRACE_SAVE_TSK
#define pl_stack_trace_save_tsk(task, store, size)	stack_trace_save_tsk(task, store, size, 0)
#else
static inline unsigned int pl_stack_trace_save_tsk(struct task_struct *task, unsigned long *store,
						   unsigned int size)
{
	return 0;
}
#endif

#ifdef PL_HAVE_GENERIC_FAULT_TRACEPOINTS
#include <trace/events/exceptions.h>
#elif defined(CONFIG_X86)
#include <asm/trace/exceptions.h>
#endif

/* PL_FTRACE_FLAGS is defined where an ftrace callback can see its function's arguments. */
#if defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && defined(PL_HAVE_FTRACE_REGS_GET_ARGUMENT)
#define PL_FTRACE_FLAGS		0
#define pl_ftrace_arg(fregs, n)	ftrace_regs_get_argument(fregs, n)
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define PL_FTRACE_FLAGS		0
#define pl_ftrace_arg(fregs, n)	regs_get_kernel_argument(&(fregs)->regs, n)
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#define PL_FTRACE_FLAGS		FTRACE_OPS_FL_SAVE_REGS
#define pl_ftrace_arg(fregs, n)	regs_get_kernel_argument(ftrace_get_regs(fregs), n)
#elif defined(CONFIG_PREEMPT_RT)
#error "on CONFIG_PREEMPT_RT, perfledger needs CONFIG_DYNAMIC_FTRACE"
#endif

#endif /* _PL_COMPAT_H */
