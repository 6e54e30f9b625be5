/* SPDX-License-Identifier: GPL-2.0 */
/* Sums the counts of a span of intervals by a key. It points into its recording: free it first. */
#ifndef PL_QUERY_AGGREGATE_H
#define PL_QUERY_AGGREGATE_H

#include "base/tuples.h"
#include "query/balance.h"
#include "query/filter.h"

enum aggregate_key {
	BY_CGROUP, BY_THREAD, BY_PROCESS, BY_COMM, NR_AGGREGATE_KEYS,
	/* Keys of samples, which no aggregate has. */
	BY_BINARY = NR_AGGREGATE_KEYS, BY_SYMBOL, BY_SYMOFF, BY_LINE, NR_REPORT_KEYS
};

extern const char *const aggregate_key_plurals[NR_REPORT_KEYS];

/* There can be millions. What does not apply to a key, or was lost, is zero. */
struct row {
	uint64_t id;			/* of the thread, or of the process's leader */
	const char *comm;
	const struct cgroup *cgroup;	/* of a process or comm: NULL if it had several */
	union {
		struct {
			uint32_t tid, pid;
		};
		struct {		/* by cgroup */
			uint32_t parent;	/* private */
			uint32_t depth;		/* in the tree, once sorted */
		};
	};
	uint64_t values[];		/* raw; a cgroup's own are followed by its subtree's */
};

struct aggregate;

/* @filter may be NULL. */
struct aggregate *aggregate__new(struct recording *rec, enum aggregate_key key, struct span span,
				 const struct filter *filter, GError **err);
void aggregate__free(struct aggregate *agg);

#define __free_aggregate __attribute__((cleanup(aggregate__cleanup)))
static inline void aggregate__cleanup(struct aggregate **agg)
{
	aggregate__free(*agg);
}

/* Fails if the recording has no threads, and the key or the filter needs them. */
int aggregate__check(const struct recording *rec, enum aggregate_key key,
		     const struct filter *filter, GError **err);

size_t aggregate__nr_rows(const struct aggregate *agg);
const struct row *aggregate__row(const struct aggregate *agg, size_t index);
const struct balance *aggregate__balance(const struct aggregate *agg);

/* Equal for the rows that stand for one thing, in aggregates of a recording by one key. */
struct tuple aggregate__identity(const struct aggregate *agg, const struct row *row);

/* What a metric of a row is computed from. */
struct tally {
	const struct counter_set *counters;
	const uint64_t *values;
	uint64_t duration;		/* wall-clock nanoseconds of the span */
};

/* For any key but cgroup, the two are the same. */
struct tally aggregate__own(const struct aggregate *agg, const struct row *row);
struct tally aggregate__subtree(const struct aggregate *agg, const struct row *row);

/*
 * Orders the rows by ascending @rank, NaN last, and keeps the first @limit. Cgroups keep their
 * ancestors, and come as a tree: each is followed by its subtree. Returns how many were left
 * out. It may be sorted again, from all its rows.
 */
size_t aggregate__sort(struct aggregate *agg,
		       double (*rank)(const struct aggregate *agg, const struct row *row,
				      void *arg),
		       void *arg, size_t limit);

/* By comm or cgroup path, for a @name that gives one of the two. */
size_t aggregate__sort_by_name(struct aggregate *agg, const char *(*name)(const struct row *row),
			       bool reverse, size_t limit);

#endif
