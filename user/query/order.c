// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "query/order.h"

static const struct {
	const char *name;
	unsigned int keys;	/* of which the rows need one */
} fixed[] = {
	[ORDER_TIME] = { "time", TASK_KEYS | BY_TREE | BY_CPU },
	[ORDER_PID] = { "pid", BY_THREAD | BY_PROCESS | BY_TREE },
	[ORDER_TID] = { "tid", BY_THREAD },
	[ORDER_COMM] = { "comm", BY_THREAD | BY_PROCESS | BY_COMM | BY_TREE },
	[ORDER_CGROUP] = { "cgroup", TASK_KEYS | BY_TREE },
	[ORDER_CPU] = { "cpu", BY_CPU },
};

int order__init(struct order *order, const char *name, bool reverse, unsigned int keys,
		const struct counter_set *counters, const GPtrArray *derived, GError **err)
{
	g_autoptr(GString) known = g_string_new(NULL);

	name = name ?: keys == BY_CPU ? "cpu" : "time";
	*order = (struct order){
		.kind = ORDER_EVENT,
		.event = counter_set__find(counters, name),
		.reverse = reverse,
	};
	if (order->event)
		return 0;
	for (unsigned int i = 0; i < counters->nr_events; i++)
		g_string_append_printf(known, ", %s", counters->events[i].name);

	for_each_stat(stat) {
		const struct stat_info *info = &stat_infos[stat];

		if (!counter_set__shows(counters, stat))
			continue;
		order->kind = ORDER_STAT;
		order->stat = stat;
		if (!g_ascii_strcasecmp(name, info->name) ||
		    (info->title && !g_ascii_strcasecmp(name, info->title)))
			return 0;
		g_string_append_printf(known, ", %s", info->name);
	}
	for (guint i = 0; derived && i < derived->len; i++) {
		order->kind = ORDER_DERIVED;
		order->derived = derived->pdata[i];
		if (!g_ascii_strcasecmp(name, order->derived->name))
			return 0;
		g_string_append_printf(known, ", %s", order->derived->name);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
		if (keys != BY_DEFAULT && !(fixed[i].keys & keys))
			continue;
		order->kind = i;
		if (!g_ascii_strcasecmp(name, fixed[i].name))
			return 0;
		g_string_append_printf(known, ", %s", fixed[i].name);
	}
	return fail_usage(err, "--sort: these rows have no '%s'; use one of %s", name,
			  known->str + 2);
}

static double natural_rank(const struct order *order, const struct row_counts *counts,
			   const struct row *row)
{
	struct estimate estimate;
	uint64_t value;

	switch (order->kind) {
	case ORDER_PID:
		return row->key.pid ?: NAN;
	case ORDER_TID:
		return row->key.tid ?: NAN;
	case ORDER_CPU:
		return row->key.cpu == NO_CPU ? NAN : (double)row->key.cpu;
	case ORDER_EVENT:
		estimate = recorded_event__estimate(order->event, counts->values);
		return estimate.counted ? -(double)estimate.count : NAN;
	case ORDER_STAT:
		return counter_set__stat(counts->counters, order->stat, counts->values, &value) ?
		       -(double)value : NAN;
	case ORDER_DERIVED:
		return -order->derived->compute(order->derived, counts);
	default:
		return -(double)counts->values[VALUE_ON_CPU];
	}
}

static double rank(const struct aggregate *agg, const struct row *row, void *arg)
{
	struct row_counts counts = aggregate__subtree(agg, row);
	const struct order *order = arg;

	return (order->reverse ? -1 : 1) * natural_rank(order, &counts, row);
}

static const char *comm_of(const struct row *row)
{
	return row->key.comm;
}

static const char *path_of(const struct row *row)
{
	return row->key.cgroup ? row->key.cgroup->path : NULL;
}

/* Names are sorted once, and each row is then ranked by the place of its name. */
struct alphabet {
	const char *(*name)(const struct row *row);
	GHashTable *places;	/* by address, as a recording keeps each name once */
	int direction;
};

static double place_of(const struct aggregate *agg, const struct row *row, void *arg)
{
	const struct alphabet *alphabet = arg;
	const char *name = alphabet->name(row);

	if (!name)
		return NAN;
	return alphabet->direction * GPOINTER_TO_INT(g_hash_table_lookup(alphabet->places, name));
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char **)a, *(const char **)b);
}

static size_t sort_by_name(struct aggregate *agg, const char *(*name)(const struct row *row),
			   bool reverse, size_t limit)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autofree void **names = NULL;
	guint nr;

	for (size_t i = 0; i < aggregate__nr_rows(agg); i++)
		if (name(aggregate__row(agg, i)))
			g_hash_table_add(places, (char *)name(aggregate__row(agg, i)));
	names = g_hash_table_get_keys_as_array(places, &nr);
	qsort(names, nr, sizeof(*names), compare_names);
	for (guint i = 0; i < nr; i++)
		g_hash_table_insert(places, names[i], GINT_TO_POINTER(i));
	return aggregate__sort(agg, place_of, &(struct alphabet){ name, places, reverse ? -1 : 1 },
			       limit);
}

size_t order__apply(const struct order *order, struct aggregate *agg, size_t limit)
{
	if (order->kind == ORDER_COMM || order->kind == ORDER_CGROUP)
		return sort_by_name(agg, order->kind == ORDER_COMM ? comm_of : path_of,
				    order->reverse, limit);
	return aggregate__sort(agg, rank, (void *)order, limit);
}
