/* SPDX-License-Identifier: GPL-2.0 */
/* What --sort names. Amounts go largest first, a cgroup's by its subtree; ids and names ascend. */
#ifndef PL_VIEWS_REPORT_ORDER_H
#define PL_VIEWS_REPORT_ORDER_H

#include "views/report/report.h"

struct order {
	enum { ORDER_TIME, ORDER_PID, ORDER_TID, ORDER_COMM, ORDER_CGROUP, ORDER_EVENT,
	       ORDER_DERIVED } kind;
	const struct recorded_event *event;
	const struct derived *derived;
	bool reverse;
};

/* Takes the sort, reverse and derived of @opts. @key may be BY_DEFAULT, if it is not yet known. */
int order__init(struct order *order, const struct report_options *opts, enum aggregate_key key,
		const struct counter_set *counters, GError **err);

/* As aggregate__sort(). */
size_t order__apply(const struct order *order, struct aggregate *agg, size_t limit);

#endif
