/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording holds. Times are nanoseconds of CLOCK_MONOTONIC. An id or a
 * time of 0 means none, and is stored as NULL. Strings are arbitrary bytes.
 */
#ifndef PL_STORE_ROWS_H
#define PL_STORE_ROWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One column of counts. An event that is in several groups has several. */
struct counter {
	const char *event;
	int group;		/* from 0; -1 if it is never multiplexed */
	bool is_clock;		/* no event of the user's: the running time of its group */
};

enum thread_origin {
	THREAD_FOUND,		/* running at the start, or its birth record was lost */
	THREAD_FORKED,
	THREAD_EXECED,
	NR_THREAD_ORIGINS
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

	/* Most threads are renamed once or never, so the first time takes no row of its own. */
	const char *first_comm;
	uint64_t renamed;
};

struct cgroup_row {
	uint64_t id;		/* the kernel's */
	uint64_t parent;
	const char *path;	/* from "/"; NULL if its name was lost */
	uint64_t created, removed;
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

#define CONTENT_ID_SIZE 32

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
	uint64_t process;	/* none, and pid 0, for the kernel and its modules */
	uint32_t pid, tid;
	uint64_t time;
	uint64_t addr, len, offset;
	uint32_t prot;
	bool shared;
	uint64_t file;
};

/* Sums over all CPUs. The rows of counts plus the last three make the first. */
enum balance_kind {
	BALANCE_TOTAL,
	BALANCE_IDLE,
	BALANCE_UNATTRIBUTED,
	BALANCE_OTHER,		/* outside the command, process or cgroup that is followed */
	NR_BALANCE_KINDS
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
	NR_LOSS_KINDS
};

/* Recordings store the numbers, so each enum only ever grows at its end. Users see these names. */
extern const char *const thread_origin_names[NR_THREAD_ORIGINS];
extern const char *const file_status_names[NR_FILE_STATUSES];
extern const char *const balance_kind_names[NR_BALANCE_KINDS];
extern const char *const loss_kind_names[NR_LOSS_KINDS];

#endif
