// SPDX-License-Identifier: GPL-2.0
#include "views/html/cells.h"
#include "views/html/counts.h"

/* After the rows' own sum, in the order of a table. The script adds to the first. */
static const struct {
	const char *label;
	int line;
	bool even_if_zero;
} balance_lines[] = {
	{ "[filtered out]", BALANCE_FILTERED, false },
	{ "[other tasks]", BALANCE_OTHER, false },
	{ "[idle]", BALANCE_IDLE, true },
	{ "[unattributed]", BALANCE_UNATTRIBUTED, true },
	{ "[total]", BALANCE_TOTAL, true },
};

static void add_amount(struct json_object *amounts, const struct recorded_event *event)
{
	struct json_object *json = json_object_new_object(), *sources = page__array(json, "sources");
	g_autofree char *title = g_strconcat(event->name, event->is_time ? "(ms)" : "", NULL);

	json_object_object_add(json, "title", page__text(title));
	json_object_object_add(json, "isTime", json_object_new_boolean(event->is_time));
	json_object_object_add(json, "multiplexed", json_object_new_boolean(event->multiplexed));
	for (unsigned int i = 0; i < event->nr_sources; i++)
		json_object_array_add(sources, event_source__to_json(&event->sources[i]));
	json_object_array_add(amounts, json);
}

static void add_amounts(struct json_object *amounts, const struct counter_set *counters,
			const struct report_options *opts)
{
	const struct recorded_event on_cpu = {
		"on-cpu", &(struct event_source){ .value = VALUE_ON_CPU }, 1, .is_time = true
	};
	bool has_clock = false;

	for (unsigned int i = 0; i < counters->nr_events; i++)
		has_clock |= counters->events[i].is_time;
	if (!has_clock && report_options__shows(opts, on_cpu.name))
		add_amount(amounts, &on_cpu);
	for (unsigned int i = 0; i < counters->nr_events; i++)
		if (report_options__shows(opts, counters->events[i].name))
			add_amount(amounts, &counters->events[i]);
}

/* @combine says how to add up each of the values that hold stats. */
static void add_stats(struct json_object *stats, struct json_object *combine,
		      const struct counter_set *counters, const struct report_options *opts)
{
	for (unsigned int i = counter_set__nr_counts(counters); i < counters->nr_values; i++)
		json_object_array_add(combine, page__text(task_stat__is(counters->counters[i - 1].stat,
									STAT_IS_MAX) ? "max" : "sum"));
	for_each_stat(stat) {
		const struct stat_info *info = &stat_infos[stat];
		struct json_object *json = NULL;
		g_autofree char *title = NULL;

		if (counter_set__shows(counters, stat) && info->title && report_options__shows_stat(opts, stat))
			json = counter_set__stat_to_json(counters, stat);
		if (!json)
			continue;
		title = g_strconcat(info->title, info->flags & STAT_IS_TIME ? "(ms)" : "",
				    info->flags & STAT_IS_ESTIMATE ? "~" : "", NULL);
		json_object_object_add(json, "title", page__text(title));
		json_object_object_add(json, "isTime", json_object_new_boolean(info->flags & STAT_IS_TIME));
		json_object_array_add(stats, json);
	}
}

static void add_metrics(struct json_object *metrics, const struct report_options *opts)
{
	for (guint i = 0; opts->derived && i < opts->derived->len; i++) {
		const struct derived *derived = opts->derived->pdata[i];
		struct json_object *json;

		if (derived->is_automatic && !report_options__shows(opts, derived->name))
			continue;
		json = derived->to_json ? derived->to_json(derived) : NULL;
		if (!json)
			continue;
		json_object_object_add(json, "title", page__text(derived->title ?: derived->name));
		json_object_object_add(json, "legend", page__text(derived->legend));
		json_object_array_add(metrics, json);
	}
}

static void add_balance_lines(struct json_object *lines)
{
	for (size_t i = 0; i < G_N_ELEMENTS(balance_lines); i++) {
		struct json_object *json = json_object_new_object();

		json_object_object_add(json, "label", page__text(balance_lines[i].label));
		json_object_object_add(json, "evenIfZero",
				       json_object_new_boolean(balance_lines[i].even_if_zero));
		json_object_array_add(lines, json);
	}
}

static int add_balance(struct cells *cells, struct breakdown *breakdown, const struct query *whole,
		       guint point, GError **err)
{
	struct query query = { whole->rec, breakdown__point(breakdown, point), whole->filter, BY_CGROUP };
	struct aggregate *agg __free_aggregate = aggregate__new(&query, err);

	if (!agg)
		return -1;
	for (size_t i = 0; i < G_N_ELEMENTS(balance_lines); i++)
		cells__add(cells, i, 0, balance__line(aggregate__balance(agg), balance_lines[i].line));
	cells__end_point(cells);
	return breakdown__check(breakdown, query.rec, point, aggregate__balance(agg), err);
}

int page__add_counters(struct page *page, struct breakdown *breakdown, const struct query *query,
		       const struct report_options *opts, GError **err)
{
	const struct counter_set *counters = recording__counters(query->rec);
	struct json_object *json = json_object_new_object();
	struct cells balance __release_cells = {};

	json_object_object_add(page__data(page), "counters", json);
	json_object_object_add(json, "nrValues", json_object_new_int(counters->nr_values));
	json_object_object_add(json, "clockTolerance", page__number(CLOCK_TOLERANCE));
	add_amounts(page__array(json, "amounts"), counters, opts);
	add_stats(page__array(json, "stats"), page__array(json, "combine"), counters, opts);
	add_metrics(page__array(json, "metrics"), opts);
	add_balance_lines(page__array(json, "balanceLines"));

	cells__init(&balance, counters->nr_values, SIZE_MAX);
	recording__expect_counts(query->rec, query->span);
	for (guint i = 0; i < breakdown->points->len; i++)
		if (add_balance(&balance, breakdown, query, i, err))
			return -1;
	json_object_object_add(json, "balance", cells__to_json(&balance));
	return 0;
}

/* The rows of a table, as three numbers each: pid, tid, and the place of the comm in the strings. */
struct task_rows {
	unsigned int keys;
	GHashTable *places;
	GString *numbers;
	struct page_strings strings;
};

static int row_of(struct task_rows *rows, const struct task_key *key)
{
	struct tuple identity = task_key__identity(key, rows->keys);
	bool is_new;
	int *place = tuples__get(rows->places, &identity, sizeof(*place), &is_new);

	if (is_new) {
		*place = g_hash_table_size(rows->places) - 1;
		page__append_number(rows->numbers, key->pid);
		page__append_number(rows->numbers, key->tid);
		page__append_number(rows->numbers,
				    page_strings__place(&rows->strings, comm__label(key->comm)));
	}
	return *place;
}

static bool has_counts(const struct row *row, unsigned int nr_values)
{
	for (unsigned int i = 0; i < nr_values; i++)
		if (row->values[i])
			return true;
	return false;
}

static int add_point(struct cells *cells, struct task_rows *rows, struct breakdown *breakdown,
		     const struct query *query, GError **err)
{
	struct aggregate *agg __free_aggregate = aggregate__new(query, err);
	unsigned int nr_values = recording__counters(query->rec)->nr_values;

	if (!agg)
		return -1;
	for (size_t i = 0; i < aggregate__nr_rows(agg); i++) {
		const struct row *row = aggregate__row(agg, i);

		if (has_counts(row, nr_values))
			cells__add(cells, rows->keys == BY_CGROUP ? 0 : row_of(rows, &row->key),
				   breakdown__cgroup(breakdown, row->key.cgroup), row->values);
	}
	cells__end_point(cells);
	return 0;
}

int page__add_count_cells(struct json_object *view, struct breakdown *breakdown,
			  const struct query *query, GError **err)
{
	struct json_object *json = json_object_new_object();
	g_autoptr(GHashTable) places = tuples__new();
	struct task_rows rows = { query->keys, places, .numbers = g_string_new(NULL) };
	struct query part = query__with_keys(query, query->keys | BY_CGROUP);
	struct cells cells __release_cells = {};
	int ret = 0;

	page_strings__init(&rows.strings, json);
	cells__init(&cells, recording__counters(query->rec)->nr_values,
		    query->keys == BY_CGROUP ? CGROUP_NUMBERS_MAX : TASK_NUMBERS_MAX);
	recording__expect_counts(query->rec, query->span);
	for (guint i = 0; !ret && !cells.is_full && i < breakdown->points->len; i++) {
		part.span = breakdown__point(breakdown, i);
		ret = add_point(&cells, &rows, breakdown, &part, err);
	}
	page_strings__release(&rows.strings);
	json_object_object_add(json, "keys", page__text(keys__name(query->keys)));
	json_object_object_add(json, "tasks", page__list(rows.numbers));
	json_object_object_add(json, "cells", cells__to_json(&cells));
	if (cells.is_full)
		json_object_put(json);
	else
		json_object_object_add(view, "counts", json);
	return ret;
}
