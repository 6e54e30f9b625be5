// SPDX-License-Identifier: GPL-2.0
#include "base/kinds.h"

const char *const thread_origin_names[NR_THREAD_ORIGINS] = {
	[THREAD_FOUND] = "found",
	[THREAD_FORKED] = "forked",
	[THREAD_EXECED] = "execed",
	[THREAD_INTERRUPT] = "interrupt",
};

const char *const file_status_names[NR_FILE_STATUSES] = {
	[FILE_BUILD_ID] = "build-id",
	[FILE_NO_BUILD_ID] = "no-build-id",
	[FILE_NOT_ELF] = "not-elf",
	[FILE_MALFORMED] = "malformed",
	[FILE_ID_TOO_LONG] = "id-too-long",
	[FILE_NO_FILE] = "no-file",
	[FILE_NOT_READ] = "not-read",
	[FILE_PENDING] = "pending",
	[FILE_CHANGED] = "changed",
	[FILE_TIMED_OUT] = "timed-out",
	[FILE_UNREADABLE] = "unreadable",
	[FILE_TOO_BIG] = "too-big",
};

const char *const loss_kind_names[NR_LOSS_KINDS] = {
	[LOSS_TASK_RECORDS] = "task_records",
	[LOSS_MMAP_RECORDS] = "mmap_records",
	[LOSS_CGROUP_RECORDS] = "cgroup_records",
	[LOSS_UNATTRIBUTED_SLICES] = "unattributed_slices",
	[LOSS_UNMEASURED_NS] = "unmeasured_ns",
	[LOSS_COUNTER_OFF] = "counter_off",
	[LOSS_COUNTER_RESET] = "counter_reset",
	[LOSS_FILES] = "files",
	[LOSS_PROCESS_MAPS] = "process_maps",
	[LOSS_SAMPLES] = "samples",
	[LOSS_SAMPLE_THROTTLES] = "sample_throttles",
	[LOSS_UNSAMPLED_NS] = "unsampled_ns",
	[LOSS_ARGV_RECORDS] = "argv_records",
	[LOSS_WAITS] = "waits",
	[LOSS_WAIT_CAUSES] = "wait_causes",
	[LOSS_WAIT_STACKS] = "wait_stacks",
};

const char *const loss_kind_cures[NR_LOSS_KINDS] = {
	[LOSS_TASK_RECORDS] = "raise --queue-size",
	[LOSS_MMAP_RECORDS] = "raise --queue-size",
	[LOSS_CGROUP_RECORDS] = "raise --queue-size",
	[LOSS_UNATTRIBUTED_SLICES] = "raise --table-size, or leave it out so that tables grow; past 32768 threads on one CPU, use --cgroups-only",
	[LOSS_UNMEASURED_NS] = "bring CPUs online before the run starts",
	[LOSS_COUNTER_OFF] = "stop the program that pins counters or disables ours",
	[LOSS_COUNTER_RESET] = "stop the program that resets our counters",
	[LOSS_FILES] = "run as root; 'perfledger maps' gives the reason for each file",
	[LOSS_PROCESS_MAPS] = "start the run before those processes, or once they are not blocked",
	[LOSS_SAMPLES] = "raise --sample-buffer, or sample less often",
	[LOSS_SAMPLE_THROTTLES] = "sample less often, or raise kernel.perf_event_max_sample_rate",
	[LOSS_UNSAMPLED_NS] = "count fewer hardware events, or pin the sampled one with :D",
	[LOSS_ARGV_RECORDS] = "raise --queue-size, or use --no-argv",
	[LOSS_WAITS] = "raise --table-size, or leave it out so that tables grow; the limit is 262144 threads",
	[LOSS_WAIT_CAUSES] = "raise --table-size, or use --cgroups-only",
	[LOSS_WAIT_STACKS] = "raise --sample-buffer, or copy less with --call-graph dwarf,8192",
};

const char *const wait_state_names[NR_WAIT_STATES] = {
	[WAIT_RUNNABLE] = "runnable",
	[WAIT_SLEEPING] = "sleeping",
	[WAIT_IO] = "io",
	[WAIT_UNINTERRUPTIBLE] = "uninterruptible",
	[WAIT_STOPPED] = "stopped",
};

const char *const wait_cause_names[NR_WAIT_CAUSES] = {
	[CAUSE_PREEMPTED] = "preempted",
	[CAUSE_QUEUED] = "queued",
	[CAUSE_THREAD] = "thread",
	[CAUSE_TIMER] = "timer",
	[CAUSE_IRQ] = "irq",
	[CAUSE_SOFTIRQ] = "softirq",
};

const char *const binary_kind_names[NR_BINARY_KINDS] = {
	[BINARY_FILE] = "file",
	[BINARY_VDSO] = "vdso",
	[BINARY_KERNEL] = "kernel",
	[BINARY_JIT] = "jit",
	[BINARY_UNKNOWN] = "unknown",
};

const char *const symbols_status_names[NR_SYMBOLS_STATUSES] = {
	[SYMBOLS_COMPLETE] = "no-symbol",
	[SYMBOLS_STRIPPED] = "stripped",
	[SYMBOLS_PENDING] = "pending",
	[SYMBOLS_CHANGED] = "changed",
	[SYMBOLS_UNREADABLE] = "unreadable",
	[SYMBOLS_NO_ROOM] = "no-room",
	[SYMBOLS_NOT_ELF] = "not-elf",
	[SYMBOLS_FAILED] = "failed",
	[SYMBOLS_NO_JIT_MAP] = "no-jit-map",
	[SYMBOLS_HIDDEN] = "hidden",
	[SYMBOLS_FOREIGN_VDSO] = "foreign-vdso",
	[SYMBOLS_UNMAPPED] = "unmapped",
	[SYMBOLS_DEBUG_FAILED] = "debug-failed",
};

const char *const symbols_status_texts[NR_SYMBOLS_STATUSES] = {
	[SYMBOLS_COMPLETE] = "no symbol covers the address",
	[SYMBOLS_STRIPPED] = "stripped; install its debug file or set DEBUGINFOD_URLS, and run 'perfledger symbolize'",
	[SYMBOLS_PENDING] = "not yet looked up when the recording was last written; run 'perfledger symbolize'",
	[SYMBOLS_CHANGED] = "overwritten before it could be read; give that build to 'perfledger symbolize'",
	[SYMBOLS_UNREADABLE] = "it could not be read; give a copy to 'perfledger symbolize'",
	[SYMBOLS_NO_ROOM] = "no room for a copy of it; run 'perfledger symbolize', and next time set TMPDIR to a directory with room",
	[SYMBOLS_NOT_ELF] = "not an ELF file",
	[SYMBOLS_FAILED] = "reading its symbols crashed or took too long",
	[SYMBOLS_NO_JIT_MAP] = "generated code; have its runtime write /tmp/perf-PID.map; 'perfledger symbolize --perf-map' adds one later",
	[SYMBOLS_HIDDEN] = "/proc/kallsyms hides its addresses; lower kernel.kptr_restrict",
	[SYMBOLS_FOREIGN_VDSO] = "the vDSO of another instruction set",
	[SYMBOLS_UNMAPPED] = "in no recorded mapping",
	[SYMBOLS_DEBUG_FAILED] = "stripped, and fetching or reading its debug file crashed or took too long; try 'perfledger symbolize'",
};

const char *const stack_end_names[NR_STACK_ENDS] = {
	[STACK_UNKNOWN] = "unknown",
	[STACK_COMPLETE] = "complete",
	[STACK_CUT_DEPTH] = "cut-depth",
	[STACK_CUT_SIZE] = "cut-size",
	[STACK_CUT_UNREADABLE] = "cut-unreadable",
	[STACK_FAILED_NO_RULES] = "no-rules",
	[STACK_FAILED_BAD_RULES] = "bad-rules",
	[STACK_FAILED_NO_BINARY] = "no-binary",
	[STACK_FAILED_UNMAPPED] = "unmapped",
	[STACK_FAILED_BUSY] = "busy",
	[STACK_UNVERIFIED] = "unverified",
};

const char *const stack_end_texts[NR_STACK_ENDS] = {
	[STACK_UNKNOWN] = "the recording does not say whether they are complete",
	[STACK_COMPLETE] = "they reach the start of their thread",
	[STACK_CUT_DEPTH] = "too many frames; the outermost are left out, so read these stacks from the inside",
	[STACK_CUT_SIZE] = "deeper than the copied part of the stack; raise SIZE in --call-graph dwarf,SIZE",
	[STACK_CUT_UNREADABLE] = "the kernel could not copy the stack, as when it is swapped out or being set up",
	[STACK_FAILED_NO_RULES] = "code with neither unwind tables nor a frame pointer; build it with either",
	[STACK_FAILED_BAD_RULES] = "unwind data that is damaged or not supported; try --call-graph fp",
	[STACK_FAILED_NO_BINARY] = "a binary could not be read for its unwind tables; 'perfledger maps' says why",
	[STACK_FAILED_UNMAPPED] = "a return address in no known code; check for lost mmap records",
	[STACK_FAILED_BUSY] = "the unwinder fell behind or died; sample less often",
	[STACK_UNVERIFIED] = "from frame pointers, so callers may be missing; use -g without --call-graph fp",
};
