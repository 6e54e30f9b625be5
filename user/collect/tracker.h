/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the module's records into rows, keeping those of what the run follows. */
#ifndef PL_COLLECT_TRACKER_H
#define PL_COLLECT_TRACKER_H

#include "collect/books.h"
#include "collect/cgroups.h"
#include "collect/files.h"
#include "collect/target.h"
#include "collect/tasks.h"

/* What the records since the last look call for. The caller clears each as it sees to it. */
struct chores {
	GArray *detached_cpus;	/* int: online, and without counters */
	GArray *unmapped_pids;	/* uint32_t: followed, and their mappings unknown */
	bool lost_tasks, lost_maps, lost_cgroups;
};

struct tracker {
	struct tasks *tasks;
	struct cgroups *cgroups;
	struct files *files;
	struct books *books;
	struct chores chores;
	uint64_t time;		/* when the last read began */
	uint64_t start;		/* counts before it is set are thrown away */
	uint64_t nr_mappings;

	/* private */
	struct journal *journal;
	const struct target *target;
	uint32_t flags;
	uint64_t lost_task, lost_mmap, lost_cgroup;
};

/* @flags are the session's. */
void tracker__init(struct tracker *tracker, struct journal *journal, const struct target *target,
		   uint32_t flags, unsigned int nr_counters);

/* Works on a zeroed tracker too. */
void tracker__release(struct tracker *tracker);

/* A struct record_handler's function. */
void tracker__handle(void *data, const struct record *rec);

/* Whether what @process, or NULL, does in @cgroup is kept. It is followed from the first that is. */
bool tracker__keeps(struct tracker *tracker, struct process *process, uint64_t cgroup);

/* After lost task records and a new dump: follows the descendants whose birth we missed. */
void tracker__adopt_orphans(struct tracker *tracker);

/* Asks for the mappings of every followed process anew. */
void tracker__forget_maps(struct tracker *tracker);

/* After a snapshot: forgets what can get no more counts. */
void tracker__retire(struct tracker *tracker);

#endif
