/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the module's packed records into events. Each function returns false for a malformed one.
 * They are inline because they run several times for every short thread.
 */
#ifndef PL_SOURCE_PACKED_H
#define PL_SOURCE_PACKED_H

#include <string.h>

#include "source/event.h"

/* The structs as they lie in a message. */
struct packed_task {
	struct perfledger_task task;
} __netlink_aligned;

struct packed_mmap {
	struct perfledger_mmap mmap;
	char tail[];
} __netlink_aligned;

struct packed_counts {
	struct perfledger_counts head;
	struct count counts[];
} __netlink_aligned;

static inline void packed__thread(struct perfledger_thread from, struct thread_info *to)
{
	to->key = (struct thread_key){ from.start_time, from.exec_id, from.tid };
	to->pid = from.pid;
	memcpy(to->comm, from.comm, COMM_SIZE);
	to->comm[COMM_SIZE - 1] = '\0';
}

static inline bool packed__task(const struct packed_task *from, size_t len, struct source_event *event)
{
	static const enum event_type types[] = {
		EVENT_TASK, EVENT_FORK, EVENT_EXEC, EVENT_COMM, EVENT_EXIT
	};

	if (len != sizeof(*from) || from->task.type - PERFLEDGER_A_TASK >= sizeof(types) / sizeof(*types))
		return false;
	event->type = types[from->task.type - PERFLEDGER_A_TASK];
	event->time = from->task.time;
	event->task.cgroup = from->task.cgroup;
	event->task.parent_pid = from->task.parent_pid;
	event->task.wait_status = from->task.wait_status;
	event->task.has_status = from->task.wait_status >= 0;
	packed__thread(from->task.thread, &event->task.thread);
	return true;
}

static inline bool packed__mmap(const struct packed_mmap *from, size_t len, struct source_event *event)
{
	size_t id_len, path_len;

	if (len < sizeof(*from))
		return false;
	id_len = from->mmap.build_id_len;
	path_len = from->mmap.path_len;
	if (id_len > PERFLEDGER_MAX_BUILD_ID || id_len + path_len > len - sizeof(*from) ||
	    (path_len && from->tail[id_len + path_len - 1]))
		return false;

	event->type = EVENT_MMAP;
	event->time = from->mmap.time;
	event->mmap = (struct mmap_event) {
		.pid = from->mmap.pid,
		.tid = from->mmap.tid,
		.exec_id = from->mmap.exec_id,
		.cgroup = from->mmap.cgroup,
		.addr = from->mmap.addr,
		.len = from->mmap.len,
		.offset = from->mmap.offset,
		.prot = from->mmap.prot,
		.flags = from->mmap.map_flags,
		.path = path_len ? from->tail + id_len : NULL,
		.dev_major = from->mmap.dev_major,
		.dev_minor = from->mmap.dev_minor,
		.inode = from->mmap.inode,
		.build_id_status = from->mmap.build_id_status,
		.build_id_len = id_len,
		.build_id = id_len ? (const uint8_t *)from->tail : NULL,
		.token = from->mmap.file,
		.size = from->mmap.size,
		.mtime = from->mmap.mtime,
		.digest = from->mmap.digest,
	};
	return true;
}

#define PACKED_STATS(from, member) \
	((const struct count *)((const char *)(from) + offsetof(struct perfledger_counts, member)))

static inline bool packed__counts(const struct packed_counts *from, size_t len,
				  unsigned int nr_counters, struct source_event *event)
{
	if (len != sizeof(*from) + nr_counters * sizeof(uint64_t))
		return false;
	event->type = EVENT_THREAD_COUNTS;
	event->time = 0;
	event->counts.cgroup = from->head.cgroup;
	event->counts.cpu = from->head.cpu;
	event->counts.amounts = (struct amounts) {
		.runtime = from->head.runtime,
		.counts = from->counts,
		.stats[STATS_TICKS] = PACKED_STATS(from, ticks),
		.stats[STATS_IRQS] = PACKED_STATS(from, interrupted),
	};
	packed__thread(from->head.thread, &event->counts.thread);
	return true;
}

#endif
