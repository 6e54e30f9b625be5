/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source of events: the running kernel (live.h) or a file (replay.h). Events are delivered
 * only during a request, in this order:
 *
 * - A read gives the queued events in the order in which they happened, then the counts if it
 *   takes a snapshot, then an EVENT_STATUS.
 * - A sample comes before the first event of a read that is not older. So it is resolved against
 *   the threads and mappings as they were at its time. Samples of different CPUs are not sorted.
 * - The EVENT_LOST of a read come before the samples that follow its last queued event, since the
 *   queue was full from that event on.
 * - A dump describes the present, so it is ahead of the queue. It delivers no samples, apart
 *   from DUMP_WAIT_STACKS, which has one for each thread that is still waiting.
 */
#ifndef PL_SOURCE_SOURCE_H
#define PL_SOURCE_SOURCE_H

#include <glib.h>

#include "source/event.h"

enum source_dump { DUMP_TASKS, DUMP_CGROUPS, DUMP_MAPS, DUMP_WAIT_STACKS };

enum source_wakeup {
	WAKEUP_READ	= 1 << 0,	/* a buffer is filling, or a file is held */
	WAKEUP_SNAPSHOT	= 1 << 1,	/* a table is filling, or a CPU came online */
};

struct source;

/* The functions below explain these. */
struct source_ops {
	int (*read)(struct source *source, bool snapshot, GError **err);
	int (*dump)(struct source *source, enum source_dump what, uint32_t pid, GError **err);
	void (*poll)(struct source *source, bool all_kernel_maps);
	int (*take_file)(struct source *source, uint64_t token);
	unsigned int (*wakeups)(struct source *source);
	uint64_t (*now)(struct source *source);
	/* The wall clock minus that of the events. NULL if the source has no wall clock. */
	int64_t (*wall_offset)(void);
	/* Passes the samples up to @until to the handler. */
	void (*read_samples)(struct source *source, uint64_t until);
};

struct source {
	const struct source_ops *ops;
	struct event_handler handler;	/* set it before the first request */
	bool has_samples;

	/* private */
	bool reading;
	uint64_t lost[NR_LOSS_KINDS];
};

int source__read(struct source *source, bool snapshot, GError **err);

/* @pid is for DUMP_MAPS, which fails with errno ESRCH if the process is gone. */
static inline int source__dump(struct source *source, enum source_dump what, uint32_t pid,
			       GError **err)
{
	return source->ops->dump(source, what, pid, err);
}

/* Delivers what has to be polled for: new kernel maps, and what perf's rings have lost. */
static inline void source__poll(struct source *source, bool all_kernel_maps)
{
	source->ops->poll(source, all_kernel_maps);
}

/* Returns an O_PATH descriptor, or -1. It succeeds once for a file, and only until the next read. */
static inline int source__take_file(struct source *source, uint64_t token)
{
	return source->ops->take_file(source, token);
}

/* The enum source_wakeup bits that no read has answered yet. */
static inline unsigned int source__wakeups(struct source *source)
{
	return source->ops->wakeups(source);
}

/* On the clock of the events. */
static inline uint64_t source__now(struct source *source)
{
	return source->ops->now(source);
}

/* Private to source__deliver(). */
void source__deliver_predecessors(struct source *source, const struct source_event *event);

/* For implementations: passes on an event of a read or a dump, after all that must precede it. */
static inline void source__deliver(struct source *source, struct source_event *event)
{
	event->synthesized = !source->reading;
	if (source->has_samples || event->type == EVENT_STATUS)
		source__deliver_predecessors(source, event);
	source->handler.fn(source->handler.arg, event);
}

/* For implementations. Does nothing for an amount of 0. */
void source__deliver_loss(struct source *source, enum loss_kind kind, int cpu, uint64_t amount);

#endif
