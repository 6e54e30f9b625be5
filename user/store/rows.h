/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows of a recording. Times are nanoseconds of the host's CLOCK_MONOTONIC. An id or a
 * time of 0 means none, and is stored as NULL. Strings are arbitrary bytes.
 */
#ifndef PL_STORE_ROWS_H
#define PL_STORE_ROWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/kinds.h"
#include "base/task_stats.h"

/* In meta, a sentence a line: what the run could not count, or counted in a misleading way. */
#define META_WARNINGS "warnings"

/* In meta: the CPU time that the collector and its helpers used while this part was written. */
#define META_COLLECTOR_CPU "collector_cpu_ns"

/* One column of counts. An event that is in several groups has several. Stats come last. */
struct counter {
	const char *event;
	int group;		/* from 0; -1 if it is never multiplexed */
	bool is_clock;		/* added by us to measure its group's running time */
	bool is_enabled_clock;	/* likewise, for the time that its group was enabled */
	const char *cpus;	/* those that can count it, as in "0-3,8"; NULL for all */
	enum task_stat stat;	/* if it is no perf counter; @event is then the stat's name */
};

/* One thread running one program: exec starts a new row. */
struct thread_row {
	uint64_t id;
	uint64_t process;	/* the row of its thread-group leader */
	uint64_t parent;	/* the process that forked it, or that it was before exec */
	uint32_t tid, pid;
	const char *comm;	/* its latest name */
	enum thread_origin origin;
	uint64_t start, end;

	/* The first rename is stored here, so that most threads need no row in renames. */
	const char *first_comm;
	uint64_t renamed;

	/*
	 * Likewise, its counts in one cgroup and interval, if @interval is not 0. The row must be
	 * put exactly once in that interval, and @id must be above that of each earlier interval's
	 * such rows. A later row for the thread must repeat them.
	 */
	uint64_t interval, cgroup;
	const uint64_t *values;
};

/* What belongs to a whole process. A forked one may have no row: it then has its parent's argv. */
struct program_row {
	uint64_t process;
	uint64_t found_parent;	/* its parent when it was found running, if its birth was not seen */
	uint64_t end;		/* of its last thread */
	int wait_status;	/* as from wait(), or -1 */
	uint64_t argv_of;	/* the process whose row has its arguments, if not this one */
	const char *argv;	/* each argument ends in NUL, unless it is cut; NULL if unknown */
	uint32_t argv_len, argv_cut;	/* bytes that are there, and that were left out */
};

struct cgroup_row {
	uint64_t id;		/* the kernel's */
	uint64_t parent;
	const char *path;	/* from "/"; NULL if its name was lost */
	uint64_t created, removed;
};

/* One version of a file under one path. */
struct file_row {
	uint64_t id;
	const char *path;
	uint32_t dev_major, dev_minor;
	uint64_t inode;
	enum file_status status;
	const uint8_t *build_id;
	size_t build_id_len;
	const uint8_t *content_id;	/* SHA-256 of a file without a build id, or NULL */
};

struct mapping_row {
	uint64_t process;	/* 0, as is pid, for the kernel and its modules */
	uint32_t pid, tid;
	uint64_t time;
	uint64_t addr, len, offset;
	uint32_t prot;
	bool shared;
	uint64_t file;
};

/* For each CPU and for all. In each interval, counts + idle + unattributed + other == total. */
enum balance_kind {
	BALANCE_TOTAL,
	BALANCE_IDLE,
	BALANCE_UNATTRIBUTED,
	BALANCE_OTHER,		/* outside the command, process or cgroup that is followed */
	NR_BALANCE_KINDS
};

/* Only a CPU has this kind of balance too: the sum of the counts that were made on it. */
#define BALANCE_FOLLOWED NR_BALANCE_KINDS

/* Keys in meta. The first is "totals", or "tasks" if the counts have their CPUs too. */
#define META_PER_CPU	"per_cpu"
#define META_CPU_LIST	"cpu_list"	/* only if the run left the other CPUs out */

/* The names that users see. Recordings store the numbers, so only append to the enum. */
extern const char *const balance_kind_names[NR_BALANCE_KINDS];

/* The rest describe samples. Their ids are valid only within one part of a rotated run. */

/* Keys in meta. A recording has samples if it has META_SAMPLE_EVENT. */
#define META_SAMPLE_EVENT	"sample_event"
#define META_SAMPLE_FREQUENCY	"sample_frequency"
#define META_SAMPLE_PERIOD	"sample_period"
#define META_SAMPLE_CALLERS	"sample_callers"
/* A recording has the profile of waits if it has this key. */
#define META_WAIT_STACKS	"wait_stacks"
/* The name of that profile, where the other has the name of its event. */
#define WAITS_EVENT		"waits"

struct binary_row {
	uint64_t id;
	const char *path;
	enum binary_kind kind;
	enum symbols_status status;
	const uint8_t *build_id;
	size_t build_id_len;
	const uint8_t *content_id;
};

/* An inlined function has a row of its own, whose @addr, @size and @code_hash are 0. */
struct symbol_row {
	uint64_t id, binary;
	const char *name;
	const char *linkage_name;	/* NULL unless @name was demangled */
	uint64_t addr, size, code_hash;
	uint64_t source;	/* where it is declared */
	unsigned int line;
};

/* A call that the compiler replaced with the callee's code. Locations may share these rows. */
struct inlined_call_row {
	uint64_t id;
	uint64_t caller;	/* the inlined call that this one is in, which has a lower id; or 0 */
	uint64_t symbol;	/* the callee */
	uint64_t source;	/* where the call is, in the caller */
	unsigned int line;
};

struct location_row {
	uint64_t id, binary;
	uint64_t offset;	/* in the file; for code without one, the address in memory */
	bool resolved;		/* the fields below are valid */
	uint64_t addr;		/* in the same address space as symbol_row.addr */
	uint64_t symbol;	/* the function that was compiled, never an inlined one */
	uint64_t source;	/* in the innermost inlined function, if there is one */
	unsigned int line;
	uint64_t inlined_call;	/* the innermost */
	uint64_t function_addr;	/* where its function starts, if that has no symbol; or 0 */
};

/* The waits of one thread that had one cause. What does not apply to the cause is 0 or NULL. */
struct cause_row {
	uint64_t thread, cgroup;
	enum wait_cause cause;
	enum wait_state state;
	uint32_t by_tid, by_pid;
	const char *by_name;
	uint64_t by_cgroup;
	uint64_t count, duration;
};

struct sample_row {
	uint64_t thread, cgroup, frame;
	uint64_t count;
	uint64_t period;	/* the sum of the samples' periods */
	enum stack_end stack_end;
	enum profile_kind profile;
	uint64_t time;		/* not stored; it tells apart generated functions at one address */
};

#endif
