/* SPDX-License-Identifier: GPL-2.0 */
/* Sums the counts of a query by its task keys. Free an aggregate before its recording. */
#ifndef PL_QUERY_AGGREGATE_H
#define PL_QUERY_AGGREGATE_H

#include "query/balance.h"
#include "query/process_tree.h"
#include "query/query.h"

/*
 * There can be millions of rows. By process or comm alone, the key's cgroup is NULL if the row ran
 * in several.
 *
 * If keys__are_tree(), each row has its ancestors as rows too, and its own values are followed by
 * its subtree's. With any other set of keys, the rows do not overlap.
 */
struct row {
	struct task_key key;
	uint64_t values[];		/* raw */
};

struct aggregate;

struct aggregate *aggregate__new(const struct query *query, GError **err);
void aggregate__free(struct aggregate *agg);

#define __free_aggregate __attribute__((cleanup(aggregate__cleanup)))
static inline void aggregate__cleanup(struct aggregate **agg)
{
	aggregate__free(*agg);
}

const struct query *aggregate__query(const struct aggregate *agg);
size_t aggregate__nr_rows(const struct aggregate *agg);
const struct row *aggregate__row(const struct aggregate *agg, size_t index);
const struct balance *aggregate__balance(const struct aggregate *agg);

/* The row's level in a tree that has been sorted; 0 if the rows are no tree. */
unsigned int aggregate__depth(const struct aggregate *agg, const struct row *row);

/* By tree, the row's process. The id in the row's key is that of its last program. */
const struct process_node *aggregate__process(const struct aggregate *agg, const struct row *row);

/* All that a metric of a row is computed from. */
struct row_counts {
	const struct counter_set *counters;
	const uint64_t *values;
	uint64_t duration;		/* wall-clock nanoseconds of the span */
};

/* These two differ only in a tree. */
struct row_counts aggregate__own(const struct aggregate *agg, const struct row *row);
struct row_counts aggregate__subtree(const struct aggregate *agg, const struct row *row);

/*
 * Orders the rows by ascending @rank, NaN last, and keeps the first @limit. In a tree they keep
 * their ancestors, and each is followed by its subtree. Returns how many were left out.
 */
size_t aggregate__sort(struct aggregate *agg,
		       double (*rank)(const struct aggregate *agg, const struct row *row,
				      void *arg),
		       void *arg, size_t limit);

#endif
