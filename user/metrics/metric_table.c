// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "events/names.h"
#include "metrics/json_util.h"
#include "metrics/metric_table.h"

#define NAME_LENGTH_MAX 256

struct metric_table {
	GPtrArray *metrics;
	GHashTable *by_key;
};

static void metric__clear(struct metric *metric)
{
	g_free(metric->name);
	g_free(metric->pmu);
	g_free(metric->label);
	g_free(metric->expression);
	g_free(metric->threshold);
	g_free(metric->description);
	g_free(metric->constraint);
	g_strfreev(metric->groups);
	g_free(metric->unit);
	json_object_put(metric->json);
}

static void metric__free(void *metric)
{
	metric__clear(metric);
	g_free(metric);
}

bool metric__is_for_core_type(const struct metric *metric)
{
	return metric->pmu && g_str_has_prefix(metric->pmu, "cpu_");
}

struct metric_table *metric_table__new(void)
{
	struct metric_table *table = g_new(struct metric_table, 1);

	table->metrics = g_ptr_array_new_with_free_func(metric__free);
	table->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	metric_table__add_built_ins(table);
	return table;
}

void metric_table__free(struct metric_table *table)
{
	if (!table)
		return;
	g_hash_table_unref(table->by_key);
	g_ptr_array_unref(table->metrics);
	g_free(table);
}

static char *metric_key(const char *name, const char *core_type)
{
	g_autofree char *label = g_strjoin("@", name, core_type, NULL);

	return g_ascii_strdown(label, -1);
}

/* NULL for a member that is absent or blank. */
static char *field(struct json_object *json, const char *key)
{
	g_autofree char *text = g_strstrip(g_strdup(json__string(json, key) ?: ""));

	return *text ? g_steal_pointer(&text) : NULL;
}

static int check_name(const char *name, GError **err)
{
	g_autofree char *shown = g_strescape(name ?: "", NULL);

	if (!name)
		return fail(err, "a metric has no name; give it a MetricName");
	if (strlen(name) > NAME_LENGTH_MAX)
		return fail(err, "metric '%.40s...' has a name of more than %d bytes", shown,
			    NAME_LENGTH_MAX);
	for (const char *c = name; *c; c++)
		if (g_ascii_iscntrl(*c) || *c == ',')
			return fail(err, "metric '%s' has a comma or a control character in its name",
				    shown);
	return 0;
}

/* "100%" or "1e3per_1k_instr". A unit alone has the scale 1. */
static void set_scale_unit(struct metric *metric, const char *text)
{
	char *unit;

	metric->scale = g_ascii_strtod(text, &unit);
	if (unit == text || !isfinite(metric->scale)) {
		metric->scale = 1;
		unit = (char *)text;
	}
	metric->unit = g_strstrip(g_strdup(unit));
}

static void metric__init(struct metric *metric, struct json_object *json)
{
	metric->name = field(json, "MetricName");
	metric->pmu = field(json, "Unit");
	metric->label = g_strjoin("@", metric->name,
				  metric__is_for_core_type(metric) ? metric->pmu : NULL, NULL);
	metric->expression = g_strdup(json__string(json, "MetricExpr"));
	metric->threshold = field(json, "MetricThreshold");
	metric->description = field(json, "BriefDescription");
	metric->constraint = field(json, "MetricConstraint");
	metric->groups = g_strsplit(json__string(json, "MetricGroup") ?: "", ";", -1);
	for (char **group = metric->groups; *group; group++)
		g_strstrip(*group);
	set_scale_unit(metric, json__string(json, "ScaleUnit") ?: "");
	metric->json = json_object_get(json);
}

static int metric__check(const struct metric *metric, GError **err)
{
	if (check_name(metric->name, err))
		return -1;
	if (!metric->expression)
		return fail(err, "metric '%s' has no MetricExpr", metric->name);
	return 0;
}

struct metric *metric_table__add(struct metric_table *table, struct json_object *json,
				 enum metric_origin origin, GError **err)
{
	struct metric fresh = { .origin = origin }, *metric;
	char *key;

	if (table->metrics->len >= METRIC_TABLE_MAX)
		return fail_null(err, "more than %d metrics; load fewer", METRIC_TABLE_MAX);

	metric__init(&fresh, json);
	if (metric__check(&fresh, err)) {
		metric__clear(&fresh);
		return NULL;
	}

	/* In place, so that whoever chose the earlier definition gets this one. */
	key = metric_key(fresh.label, NULL);
	metric = g_hash_table_lookup(table->by_key, key);
	if (metric) {
		metric__clear(metric);
	} else {
		metric = g_new(struct metric, 1);
		g_ptr_array_add(table->metrics, metric);
	}
	*metric = fresh;
	g_hash_table_insert(table->by_key, key, metric);
	return metric;
}

struct metric *metric_table__define(struct metric_table *table, const char *definition,
				    GError **err)
{
	g_auto(GStrv) parts = g_strsplit(definition, "=", 2);
	struct json_object *json;
	struct metric *metric;

	if (g_strv_length(parts) != 2 || !*g_strstrip(parts[0]) || strpbrk(parts[0], "\\@/("))
		return fail_null(err, "--metric takes name=expression, as in 'cpi=cycles / instructions'; -M picks a metric by name");

	json = json_object_new_object();
	json__set_string(json, "MetricName", parts[0]);
	json__set_string(json, "MetricExpr", parts[1]);
	metric = metric_table__add(table, json, METRIC_FROM_OPTION, err);
	json_object_put(json);
	return metric;
}

const GPtrArray *metric_table__metrics(const struct metric_table *table)
{
	return table->metrics;
}

const struct metric *metric_table__find(const struct metric_table *table, const char *name,
					const char *core_type)
{
	g_autofree char *key = metric_key(name, core_type);

	return g_hash_table_lookup(table->by_key, key);
}

const struct metric *metric_table__resolve(const struct metric_table *table,
					   const struct metric *user, const char *name)
{
	const struct metric *metric = NULL;

	if (event_name__tool(name))
		return NULL;
	if (metric__is_for_core_type(user))
		metric = metric_table__find(table, name, user->pmu);
	metric = metric ?: metric_table__find(table, name, NULL);

	/* In stalls = STALLS / cycles, STALLS is an event. */
	return metric == user && strcmp(metric->name, name) ? NULL : metric;
}
