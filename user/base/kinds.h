/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Enumerations and limits that the collector and its recordings share.
 * Recordings store the numbers, so each enum only ever grows at its end.
 */
#ifndef PL_BASE_KINDS_H
#define PL_BASE_KINDS_H

#define CONTENT_ID_SIZE	32

/* In place of a CPU's number, for what is not tied to one. */
#define NO_CPU		(-1)

/* No sample of perf's has room for a longer callchain. */
#define STACK_DEPTH_MAX	8192

/* The most functions that a recording can show inlined at one instruction. */
#define INLINE_DEPTH_MAX 256

enum thread_origin {
	THREAD_FOUND,		/* running at the start, or its birth record was lost */
	THREAD_FORKED,
	THREAD_EXECED,
	THREAD_INTERRUPT,	/* no thread, but the row of an interrupt */
	NR_THREAD_ORIGINS
};

/* Why a file has the identity that it has. */
enum file_status {
	FILE_BUILD_ID,
	FILE_NO_BUILD_ID,
	FILE_NOT_ELF,
	FILE_MALFORMED,
	FILE_ID_TOO_LONG,
	FILE_NO_FILE,		/* anonymous or special mapping */
	FILE_NOT_READ,		/* a data mapping with cold pages, or a foreign vDSO */
	FILE_PENDING,		/* still being read when the recording last committed */
	FILE_CHANGED,		/* overwritten before it could be read */
	FILE_TIMED_OUT,
	FILE_UNREADABLE,
	FILE_TOO_BIG,		/* no build id, and too big to hash */
	NR_FILE_STATUSES,
};

enum loss_kind {
	LOSS_TASK_RECORDS,
	LOSS_MMAP_RECORDS,
	LOSS_CGROUP_RECORDS,
	LOSS_UNATTRIBUTED_SLICES,	/* per CPU: turns on it while its table was full */
	LOSS_UNMEASURED_NS,		/* per CPU: time online without counters */
	LOSS_COUNTER_OFF,		/* per CPU: snapshots that saw a counter disabled */
	LOSS_COUNTER_RESET,		/* per CPU: snapshots that saw one run backward */
	LOSS_FILES,			/* executable files left without an identity */
	LOSS_PROCESS_MAPS,		/* running processes whose mappings were locked */
	LOSS_SAMPLES,			/* per CPU: no room in its ring */
	LOSS_SAMPLE_THROTTLES,		/* per CPU: times the kernel paused sampling */
	LOSS_UNSAMPLED_NS,		/* per CPU: time that the sampled event was off the PMU */
	LOSS_ARGV_RECORDS,
	LOSS_WAITS,			/* times that the module had no room for a thread's state */
	LOSS_WAIT_CAUSES,		/* waits whose cause it had no room for */
	LOSS_WAIT_STACKS,		/* per CPU: no room in its ring */
	NR_LOSS_KINDS
};

/* Why a thread is not on a CPU. The stats from STAT_RUNNABLE on have the same order. */
enum wait_state {
	WAIT_RUNNABLE,
	WAIT_SLEEPING,
	WAIT_IO,
	WAIT_UNINTERRUPTIBLE,
	WAIT_STOPPED,
	NR_WAIT_STATES
};

/* Where a state says how a thread spends whole intervals, this says that it no longer does. */
#define NOT_IDLE WAIT_RUNNABLE

/* linux/perfledger.h explains these. */
enum wait_cause {
	CAUSE_PREEMPTED,
	CAUSE_QUEUED,
	CAUSE_THREAD,
	CAUSE_TIMER,
	CAUSE_IRQ,
	CAUSE_SOFTIRQ,
	NR_WAIT_CAUSES
};

enum binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_KERNEL,		/* or one of its modules */
	BINARY_JIT,		/* one process's anonymous code */
	BINARY_UNKNOWN,
	NR_BINARY_KINDS
};

/* Why an address in a binary has no symbol, if it has none. */
enum symbols_status {
	SYMBOLS_COMPLETE,
	SYMBOLS_STRIPPED,
	SYMBOLS_PENDING,
	SYMBOLS_CHANGED,
	SYMBOLS_UNREADABLE,
	SYMBOLS_NO_ROOM,
	SYMBOLS_NOT_ELF,
	SYMBOLS_FAILED,
	SYMBOLS_NO_JIT_MAP,
	SYMBOLS_HIDDEN,
	SYMBOLS_FOREIGN_VDSO,
	SYMBOLS_UNMAPPED,
	SYMBOLS_DEBUG_FAILED,
	NR_SYMBOLS_STATUSES
};

/* What is known about the outermost frame of a stack. */
enum stack_end {
	STACK_UNKNOWN,			/* in format 1, or without -g */
	STACK_COMPLETE,
	STACK_CUT_DEPTH,		/* too many frames */
	STACK_CUT_SIZE,			/* deeper than the copied part of the stack */
	STACK_CUT_UNREADABLE,		/* the kernel could not copy the stack */
	STACK_FAILED_NO_RULES,		/* code with neither unwind tables nor a frame pointer */
	STACK_FAILED_BAD_RULES,		/* unwind data that is damaged or unsupported */
	STACK_FAILED_NO_BINARY,		/* the file could not be read */
	STACK_FAILED_UNMAPPED,		/* a return address in no known code */
	STACK_FAILED_BUSY,		/* the unwinder fell behind or died */
	STACK_UNVERIFIED,		/* from frame pointers only */
	NR_STACK_ENDS
};

/* A recording can hold several profiles, which share their stacks and symbols. */
enum profile_kind {
	PROFILE_CPU,			/* samples of an event */
	PROFILE_WAITS,			/* waits, whose periods are nanoseconds */
	NR_PROFILE_KINDS
};

/* The names that users see. */
extern const char *const thread_origin_names[NR_THREAD_ORIGINS];
extern const char *const file_status_names[NR_FILE_STATUSES];
extern const char *const loss_kind_names[NR_LOSS_KINDS];
/* What the user can do about each kind of loss. */
extern const char *const loss_kind_cures[NR_LOSS_KINDS];
extern const char *const wait_state_names[NR_WAIT_STATES];
extern const char *const wait_cause_names[NR_WAIT_CAUSES];
extern const char *const binary_kind_names[NR_BINARY_KINDS];
extern const char *const symbols_status_names[NR_SYMBOLS_STATUSES];
/* The cause for a user, with the fix where there is one. */
extern const char *const symbols_status_texts[NR_SYMBOLS_STATUSES];
extern const char *const stack_end_names[NR_STACK_ENDS];
/* The cause for a user, with the fix where there is one. */
extern const char *const stack_end_texts[NR_STACK_ENDS];

#endif
