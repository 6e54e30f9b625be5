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

#include "base/kinds.h"

/* One column of counts. An event that is in several groups has several. */
struct counter {
	const char *event;
	int group;		/* from 0; -1 if it is never multiplexed */
	bool is_clock;		/* no event of the user's: the running time of its group */
	bool is_enabled_clock;	/* likewise: the time for which its group was enabled */
	const char *cpus;	/* those that can count it, as in "0-3,8"; NULL for all */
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

/* Recordings store the numbers, so the enum only ever grows at its end. Users see these names. */
extern const char *const balance_kind_names[NR_BALANCE_KINDS];

#endif
