/* SPDX-License-Identifier: GPL-2.0 */
/* Sums the waits of a query by its task keys and by what caused them. */
#ifndef PL_QUERY_CAUSES_H
#define PL_QUERY_CAUSES_H

#include "query/aggregate.h"

enum cause_kind {
	CAUSES_NONE,
	CAUSES_DELAYS,		/* waits for a CPU, by the cgroup that had it */
	CAUSES_WAKERS,		/* all waits, by state and by what ended them */
};

/* These stand for a cause in the rows that have none of enum wait_cause. */
enum {
	CAUSE_CPU = NR_WAIT_CAUSES,	/* a delay of either kind */
	CAUSE_UNFINISHED,		/* the waits had not ended, or their causes were lost */
};

struct cause_sum {
	struct task_key key;
	enum wait_state state;
	unsigned int cause;
	uint32_t by_tid, by_pid;
	const char *by_name;
	const struct cgroup *by_cgroup;	/* NULL for an interrupt and for an idle CPU */
	uint64_t duration, count;
	uint64_t preemptions;		/* the part of @count that began with one */
	uint64_t key_duration;		/* of all sums with this key */
};

struct causes {
	GPtrArray *sums;		/* struct cause_sum, the longest first */
	struct aggregate *counts;	/* of the same query */

	/* private */
	struct query query;
	enum cause_kind kind;
	GHashTable *tasks, *sources, *by_task_and_source;
};

struct causes *causes__new(const struct query *query, enum cause_kind kind, GError **err);
void causes__free(struct causes *causes);

#endif
