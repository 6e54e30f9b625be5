// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "metrics/expr.h"
#include "metrics/json_util.h"
#include "metrics/metric_table.h"

/* Those in a group appear in reports by themselves, in this order. */
static const struct built_in {
	const char *name, *expression, *scale_unit, *group, *description;
} built_ins[] = {
	{ "cpus_used", "cpu_time / duration_time", NULL, "Summary",
	  "CPUs kept busy, on average" },
	{ "ghz", "cycles / cpu_time / 1e9", NULL, "Summary",
	  "Clock rate while on a CPU" },
	{ "ipc", "instructions / cycles", NULL, "Summary",
	  "Instructions per cycle" },
	{ "branch_miss_rate", "branch-misses / branches", "100%", "Misses",
	  "Branches mispredicted" },
	{ "cache_miss_rate", "cache-misses / cache-references", "100%", "Misses",
	  "Cache references that missed" },
	{ "l1d_miss_rate", "L1-dcache-load-misses / L1-dcache-loads", "100%", "Misses",
	  "Loads that missed the level 1 data cache" },
	{ "l1i_miss_rate", "L1-icache-load-misses / L1-icache-loads", "100%", "Misses",
	  "Fetches that missed the level 1 instruction cache" },
	{ "llc_miss_rate", "LLC-load-misses / LLC-loads", "100%", "Misses",
	  "Loads that missed the last-level cache" },
	{ "dtlb_miss_rate", "dTLB-load-misses / dTLB-loads", "100%", "Misses",
	  "Loads that missed the data TLB" },
	{ "itlb_miss_rate", "iTLB-load-misses / iTLB-loads", "100%", "Misses",
	  "Fetches that missed the instruction TLB" },
	{ "frontend_stall_rate", "stalled-cycles-frontend / cycles", "100%", "Stalls",
	  "Cycles with the front end stalled" },
	{ "backend_stall_rate", "stalled-cycles-backend / cycles", "100%", "Stalls",
	  "Cycles with the back end stalled" },
	{ "cpi", "cycles / instructions", NULL, NULL,
	  "Cycles per instruction" },
	{ "cpu_time", "cpu_time", "1s", NULL,
	  "Time on a CPU" },
	{ "duration_time", "duration_time", "1s", NULL,
	  "Wall-clock time that the row covers" },
};

static const char *const rated_events[] = { "page-faults", "context-switches", "cpu-migrations" };

static struct metric *add(struct metric_table *table, const struct built_in *built_in)
{
	struct json_object *json = json_object_new_object();
	struct metric *metric;

	json__set_string(json, "MetricName", built_in->name);
	json__set_string(json, "MetricExpr", built_in->expression);
	json__set_string(json, "ScaleUnit", built_in->scale_unit);
	json__set_string(json, "MetricGroup", built_in->group);
	json__set_string(json, "BriefDescription", built_in->description);
	metric = metric_table__add(table, json, METRIC_BUILT_IN, NULL);
	json_object_put(json);
	return metric;
}

static char *rate_name(const char *event)
{
	g_auto(GStrv) words = g_strsplit_set(event, "-:/,=. ", -1);
	GString *name = g_string_new(NULL);

	for (char **word = words; *word; word++)
		if (**word)
			g_string_append_printf(name, "%s_", *word);
	g_string_append(name, "per_sec");
	return g_string_free(name, FALSE);
}

struct metric *metric_table__add_rate(struct metric_table *table, const char *event)
{
	static const struct metric nobody;
	g_autofree char *name = rate_name(event);
	g_autofree char *quoted = expr__quote(event);
	g_autofree char *expression = g_strconcat(quoted, " / cpu_time", NULL);
	g_autofree char *description = g_strconcat(event, " for each second on a CPU", NULL);
	const struct built_in rate = { name, expression, NULL, "Rates", description };

	return metric_table__resolve(table, &nobody, name) ? NULL : add(table, &rate);
}

void metric_table__add_built_ins(struct metric_table *table)
{
	for (size_t i = 0; i < G_N_ELEMENTS(built_ins); i++)
		add(table, &built_ins[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(rated_events); i++)
		metric_table__add_rate(table, rated_events[i]);
}
