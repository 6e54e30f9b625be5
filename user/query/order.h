/* SPDX-License-Identifier: GPL-2.0 */
/* Sorts counts as --sort says. Amounts go largest first, and ids and names ascend. */
#ifndef PL_QUERY_ORDER_H
#define PL_QUERY_ORDER_H

#include "query/derived.h"

struct order {
	enum { ORDER_TIME, ORDER_PID, ORDER_TID, ORDER_COMM, ORDER_CGROUP, ORDER_CPU, ORDER_EVENT,
	       ORDER_STAT, ORDER_DERIVED } kind;
	const struct recorded_event *event;
	enum task_stat stat;
	const struct derived *derived;
	bool reverse;
};

/*
 * Fails if rows by @keys have nothing called @name. That is NULL for the time on a CPU. @keys may
 * be BY_DEFAULT if they are not yet known, and @derived, an array of struct derived, may be NULL.
 */
int order__init(struct order *order, const char *name, bool reverse, unsigned int keys,
		const struct counter_set *counters, const GPtrArray *derived, GError **err);

/* As aggregate__sort(). In a tree, a cgroup's amounts are its subtree's. */
size_t order__apply(const struct order *order, struct aggregate *agg, size_t limit);

#endif
