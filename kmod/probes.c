// SPDX-License-Identifier: GPL-2.0
/* Compile probes for compat.h, run by probes.sh. None of this is in the module. */

/* This file is compiled first, so these come before the errors that would follow from them. */
#ifndef CONFIG_64BIT
#error "perfledger needs CONFIG_64BIT"
#endif
#ifndef CONFIG_NET
#error "perfledger needs CONFIG_NET, for generic netlink"
#endif
#ifndef CONFIG_PERF_EVENTS
#error "perfledger needs CONFIG_PERF_EVENTS"
#endif
#ifndef CONFIG_CGROUPS
#error "perfledger needs CONFIG_CGROUPS"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "perfledger needs CONFIG_TRACEPOINTS: enable CONFIG_FTRACE and a tracer or trace events"
#endif
#ifndef CONFIG_KRETPROBES
#error "perfledger needs CONFIG_KPROBES, with CONFIG_KRETPROBES"
#endif

#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <trace/events/task.h>

#ifdef PROBE_FILE_USER_PATH
static __maybe_unused const struct path *probe(struct file *file)
{
	return file_user_path(file);
}
#endif

#ifdef PROBE_INODE_GET_CTIME
static __maybe_unused struct timespec64 probe(struct inode *inode)
{
	return inode_get_ctime(inode);
}
#endif

#ifdef PROBE_INODE_GET_MTIME
static __maybe_unused struct timespec64 probe(struct inode *inode)
{
	return inode_get_mtime(inode);
}
#endif

#ifdef PROBE_FTRACE_REGS_GET_ARGUMENT
static __maybe_unused unsigned long probe(struct ftrace_regs *fregs)
{
	return ftrace_regs_get_argument(fregs, 0);
}
#endif

#ifdef PROBE_U64_CLONE_FLAGS
static __maybe_unused void probe(void (*fn)(void *, struct task_struct *, u64))
{
	check_trace_callback_type_task_newtask(fn);
}
#endif

#ifdef PROBE_PERF_ORIG_TYPE
static __maybe_unused u32 probe(struct perf_event *event)
{
	return event->orig_type;
}
#endif

#ifdef PROBE_PERF_TIME_CTX
static __maybe_unused u64 probe(struct perf_event_context *ctx)
{
	return ctx->time.offset;
}
#endif

#ifdef PROBE_GUP_WITHOUT_VMAS
static __maybe_unused long probe(struct mm_struct *mm, struct page **page)
{
	return get_user_pages_remote(mm, 0, 1, 0, page, NULL);
}
#endif

#ifdef PROBE_HRTIMER_NOW_BY_VALUE
#include <trace/events/timer.h>

static __maybe_unused void probe(void (*fn)(void *, struct hrtimer *, ktime_t))
{
	check_trace_callback_type_hrtimer_expire_entry(fn);
}
#endif

#ifdef PROBE_GENERIC_FAULT_TRACEPOINTS
#include <trace/events/exceptions.h>
#endif
