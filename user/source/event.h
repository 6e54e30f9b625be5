/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that the collector learns about the machine arrives as a struct source_event.
 * linux/perfledger.h defines the fields that come from the module's records.
 *
 * To add a type: declare it here, produce it in netlink.c or ring.c, give it a name and fields in
 * replay.c, and handle it in machine__process_event() and recorder__process_event().
 */
#ifndef PL_SOURCE_EVENT_H
#define PL_SOURCE_EVENT_H

#include <linux/perfledger.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/kinds.h"
#include "base/task_stats.h"
#include "base/regs.h"

#define COMM_SIZE 16

enum event_type {		/* the member of the union */
	EVENT_TASK,		/* task: one that exists, from a dump */
	EVENT_FORK,		/* task */
	EVENT_EXEC,		/* task */
	EVENT_COMM,		/* task */
	EVENT_EXIT,		/* task */
	EVENT_ARGV,		/* argv */
	EVENT_MMAP,		/* mmap */
	EVENT_KERNEL_MAP,	/* kernel_map */
	EVENT_KSYMBOL,		/* none: a BPF program or a trampoline came or went */
	EVENT_CGROUP,		/* cgroup: one that exists, from a dump */
	EVENT_CGROUP_MKDIR,	/* cgroup */
	EVENT_CGROUP_RENAME,	/* cgroup */
	EVENT_CGROUP_RMDIR,	/* cgroup */
	EVENT_THREAD_COUNTS,	/* counts */
	EVENT_CGROUP_COUNTS,	/* counts, without a thread */
	EVENT_IRQ_COUNTS,	/* irq */
	EVENT_CPU_COUNTS,	/* cpu */
	EVENT_WAIT_CAUSE,	/* cause */
	EVENT_SAMPLE,		/* sample */
	EVENT_LOST,		/* lost */
	EVENT_STATUS,		/* status: the last event of a read */
	NR_EVENT_TYPES
};

/* Names one thread running one program, even if tids are reused. */
struct thread_key {
	uint64_t start_time;
	uint64_t exec_id;
	uint32_t tid;
};

struct thread_info {
	struct thread_key key;
	uint32_t pid;
	char comm[COMM_SIZE];
};

struct task_event {
	struct thread_info thread;
	uint64_t cgroup;	/* not for EVENT_COMM and EVENT_EXIT */
	uint32_t parent_pid;	/* for EVENT_TASK and EVENT_FORK */
	uint32_t wait_status;	/* for an EVENT_EXIT with @has_status */
	bool has_status;	/* the whole process is ending */
};

struct argv_event {
	uint32_t pid;
	uint64_t exec_id;
	const char *bytes;	/* each argument ends in NUL, unless it is cut */
	uint32_t len, size;	/* after and before any cut */
};

struct mmap_event {
	uint32_t pid, tid;
	uint64_t exec_id;
	uint64_t cgroup;
	uint64_t addr, len, offset;
	uint32_t prot;
	uint32_t flags;		/* enum perfledger_map_flags */
	const char *path;	/* NULL if it is anonymous or too long */
	uint32_t dev_major, dev_minor;
	uint64_t inode;
	uint32_t build_id_status;	/* enum perfledger_build_id_status */
	uint32_t build_id_len;
	const uint8_t *build_id;
	uint64_t token;		/* for source__take_file(); 0 for none */
	uint64_t size, mtime, digest;
};

struct kernel_map_event {
	const char *module;	/* NULL for the kernel itself */
	uint64_t addr, len;
};

struct cgroup_event {
	uint64_t id, parent;
	const char *name;	/* NULL for the root */
};

/* Netlink aligns 64-bit values to four bytes only. */
#define __netlink_aligned __attribute__((packed, aligned(4)))

struct count {
	uint64_t value;
} __netlink_aligned;

struct amounts {
	uint64_t runtime;
	const struct count *counts;	/* one for each counter; NULL if it did not run */
	/* The stored stats of each group, in the order of enum task_stat; NULL if not counted. */
	const struct count *stats[NR_STAT_GROUPS];
};

struct counts_event {
	struct thread_info thread;
	uint64_t cgroup;
	uint32_t cpu;
	struct amounts amounts;
};

struct cause_event {
	struct thread_info thread;	/* zero in a session without threads */
	uint64_t cgroup;
	uint32_t cause;		/* enum wait_cause */
	uint32_t state;		/* enum wait_state */
	uint64_t count, duration;
	uint32_t by_tid, by_pid;
	uint64_t by_cgroup;
	char by_name[COMM_SIZE];
};

struct irq_event {
	uint32_t cpu;
	uint32_t kind;		/* enum perfledger_irq_kind */
	uint32_t number;
	char name[COMM_SIZE];
	struct amounts amounts;
};

struct cpu_event {
	uint32_t cpu;
	uint32_t flags;		/* enum perfledger_cpu_flags */
	struct amounts total, idle, unattributed;
	uint64_t unattributed_slices;
	uint64_t unmeasured;
};

struct sample_event {
	uint64_t ip, period, cgroup;
	uint32_t pid, tid;
	uint32_t cpumode;	/* PERF_RECORD_MISC_KERNEL and the like */
	bool callchain_is_cut;	/* it is as long as kernel.perf_event_max_stack allows */
	uint32_t profile;	/* enum profile_kind */
	uint32_t nr_callchain;
	const uint64_t *callchain;	/* with perf's PERF_CONTEXT_* marks */
	const struct user_state *user;	/* NULL unless the user stack is to be unwound */
};

struct lost_event {
	enum loss_kind kind;
	int cpu;		/* -1 for none */
	uint64_t amount;	/* never 0 */
};

struct status_event {
	/* Totals since the session began. Each increase is also delivered as an EVENT_LOST. */
	uint64_t lost[NR_LOSS_KINDS];
};

/* What it points to is valid only during the call of the handler. */
struct source_event {
	enum event_type type;
	bool synthesized;	/* it comes from a dump, and so is ahead of the queued events */
	uint64_t time;		/* CLOCK_MONOTONIC; 0 for counts, losses and the kernel's code */
	union {
		struct task_event task;
		struct argv_event argv;
		struct mmap_event mmap;
		struct kernel_map_event kernel_map;
		struct cgroup_event cgroup;
		struct counts_event counts;
		struct irq_event irq;
		struct cpu_event cpu;
		struct cause_event cause;
		struct sample_event sample;
		struct lost_event lost;
		struct status_event status;
	};
};

/* The function must make no request of the source that calls it. */
struct event_handler {
	void (*fn)(void *arg, const struct source_event *event);
	void *arg;
};

#endif
