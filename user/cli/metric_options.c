// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "cli/metric_options.h"
#include "record/counters.h"
#include "events/checks.h"
#include "events/names.h"
#include "metrics/plan.h"
#include "views/report/metrics.h"

void metric_options__init(struct metric_options *metrics, struct options *opts)
{
	*metrics = (struct metric_options){ g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new() };

	options__section(opts, "Metrics");
	options__strings(opts, 'M', "metrics", "NAME,...", metrics->names,
			 "these metrics or groups of metrics");
	options__strings(opts, 0, "metric", "NAME=EXPRESSION", metrics->definitions,
			 "define one, such as 'cpi=cycles / instructions'");
	options__strings(opts, 0, "metrics-file", "PATH", metrics->files,
			 "a file or directory of perf's pmu-events; without -M, all of it");
}

void metric_options__release(struct metric_options *metrics)
{
	g_ptr_array_unref(metrics->names);
	g_ptr_array_unref(metrics->definitions);
	g_ptr_array_unref(metrics->files);
}

static int refuse_metrics(const struct metric_table *table, struct catalog *catalog,
			  const char *spec, GError **err)
{
	g_auto(GStrv) names = g_strsplit(spec, ",", -1);

	for (char **name = names; *name; name++) {
		struct event *event;

		if (!metric_table__find(table, *name, NULL) || event_name__tool(*name))
			continue;
		event = catalog__parse(catalog, *name, NULL);
		if (!event)
			return fail_usage(err, "'%s' is a metric, not an event; pick it with -M", *name);
		event__free(event);
	}
	return 0;
}

static int set_filter(const GPtrArray *groups, guint first, const char *filter, GError **err)
{
	if (first == groups->len)
		return fail_usage(err, "--filter is for tracepoints; put it after the -e that names one");
	for (guint i = first; i < groups->len; i++) {
		const GPtrArray *group = groups->pdata[i];

		for (guint j = 0; j < group->len; j++)
			if (event__set_filter(group->pdata[j], filter, err))
				return -1;
	}
	return 0;
}

static int add_events(struct selection *selection, struct catalog *catalog, const GPtrArray *specs,
		      const GPtrArray *filters, GPtrArray *groups, GError **err)
{
	g_autoptr(GPtrArray) tools = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < specs->len; i++) {
		const char *filter = filters && i < filters->len ? filters->pdata[i] : NULL;
		guint first = groups->len;

		if (refuse_metrics(selection->table, catalog, specs->pdata[i], err) ||
		    catalog__parse_groups(catalog, groups, specs->pdata[i], tools, err) ||
		    (filter && set_filter(groups, first, filter, err)))
			return -1;
	}
	for (guint i = 0; i < tools->len; i++)
		selection__choose(selection,
				  metric_table__find(selection->table, tools->pdata[i], NULL), true);
	return 0;
}

static int add_planned(struct selection *selection, struct catalog *catalog, GPtrArray *groups,
		       GError **err)
{
	struct plan_target target = { .catalog = catalog, .given = groups, .probe = events__probe };
	g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
	bool defaults = !groups->len;
	struct plan *plan __free_plan = NULL;

	if (defaults && counters__add_software_defaults(groups, err))
		return -1;
	plan = plan__for_target(selection, &target, err);
	if (!plan || plan__apply(plan, selection, catalog, groups, skipped, err))
		return -1;
	report_skipped_metrics(skipped);

	/* They would take time on the PMU from the metrics that were asked for. */
	if (defaults && !plan->groups->len)
		counters__add_hardware_defaults(groups);
	return 0;
}

char *metric_options__choose_events(const struct metric_options *metrics, const GPtrArray *specs,
				    const GPtrArray *filters, GPtrArray *groups, GPtrArray *warnings,
				    GError **err)
{
	struct catalog *catalog __free_catalog = catalog__new("/");
	struct selection *selection __free_selection = selection__new(metrics, catalog, err);

	if (!selection || add_events(selection, catalog, specs, filters, groups, err) ||
	    (selection->choices->len && add_planned(selection, catalog, groups, err)))
		return NULL;
	event_groups__warn(groups, catalog, warnings);
	return selection__save(selection);
}
