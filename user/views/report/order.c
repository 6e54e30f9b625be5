// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/error.h"
#include "views/report/order.h"

#define ANY_KEY (~0U)

static const struct {
	const char *name;
	unsigned int keys;
} fixed[] = {
	[ORDER_TIME] = { "time", ANY_KEY },
	[ORDER_PID] = { "pid", ~(1U << BY_CGROUP | 1U << BY_COMM) },
	[ORDER_TID] = { "tid", 1U << BY_THREAD | 1U << BY_DEFAULT },
	[ORDER_COMM] = { "comm", ~(1U << BY_CGROUP) },
	[ORDER_CGROUP] = { "cgroup", ANY_KEY },
};

int order__init(struct order *order, const struct report_options *opts, enum aggregate_key key,
		const struct counter_set *counters, GError **err)
{
	g_autoptr(GString) known = g_string_new(NULL);
	const char *name = opts->sort ?: "time";

	*order = (struct order){
		.kind = ORDER_EVENT,
		.event = counter_set__find(counters, name),
		.reverse = opts->reverse,
	};
	if (order->event)
		return 0;
	for (unsigned int i = 0; i < counters->nr_events; i++)
		g_string_append_printf(known, ", %s", counters->events[i].name);

	for (guint i = 0; opts->derived && i < opts->derived->len; i++) {
		order->kind = ORDER_DERIVED;
		order->derived = opts->derived->pdata[i];
		if (!g_ascii_strcasecmp(name, order->derived->name))
			return 0;
		g_string_append_printf(known, ", %s", order->derived->name);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
		if (!(fixed[i].keys & 1U << key))
			continue;
		order->kind = i;
		if (!g_ascii_strcasecmp(name, fixed[i].name))
			return 0;
		g_string_append_printf(known, ", %s", fixed[i].name);
	}
	return fail_usage(err, "--sort: these rows have no '%s'; use one of %s", name,
			  known->str + 2);
}

static double natural_rank(const struct order *order, const struct tally *tally,
			   const struct row *row)
{
	struct estimate estimate;

	switch (order->kind) {
	case ORDER_PID:
		return row->pid ?: NAN;
	case ORDER_TID:
		return row->tid ?: NAN;
	case ORDER_EVENT:
		estimate = recorded_event__estimate(order->event, tally->values);
		return estimate.counted ? -(double)estimate.count : NAN;
	case ORDER_DERIVED:
		return -order->derived->compute(order->derived, tally);
	default:
		return -(double)tally->values[VALUE_ON_CPU];
	}
}

static double rank(const struct aggregate *agg, const struct row *row, void *arg)
{
	struct tally tally = aggregate__subtree(agg, row);
	const struct order *order = arg;

	return (order->reverse ? -1 : 1) * natural_rank(order, &tally, row);
}

static const char *comm_of(const struct row *row)
{
	return row->comm;
}

static const char *path_of(const struct row *row)
{
	return row->cgroup ? row->cgroup->path : NULL;
}

size_t order__apply(const struct order *order, struct aggregate *agg, size_t limit)
{
	if (order->kind == ORDER_COMM || order->kind == ORDER_CGROUP)
		return aggregate__sort_by_name(agg, order->kind == ORDER_COMM ? comm_of : path_of,
					       order->reverse, limit);
	return aggregate__sort(agg, rank, (void *)order, limit);
}
