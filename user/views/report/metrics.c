// SPDX-License-Identifier: GPL-2.0
#include "metrics/bound_metric.h"
#include "output/stream.h"
#include "views/report/metrics.h"

#define SKIPPED_SHOWN 8

struct metric_column {
	struct derived derived;
	struct bound_metric *bound;
};

struct report_metrics {
	struct selection *selection;
	GPtrArray *bound_metrics;
	GPtrArray *columns;
};

static struct bound_metric *bound_of(const struct derived *derived)
{
	return ((const struct metric_column *)derived)->bound;
}

static double compute(const struct derived *derived, const struct row_counts *counts)
{
	return bound_metric__read(bound_of(derived), counts->values, counts->duration).value;
}

static bool has_mark(const struct derived *derived, const struct row_counts *counts, enum mark mark)
{
	struct bound_metric *bound = bound_of(derived);

	if (mark == MARK_ESTIMATE)
		return bound_metric__read(bound, counts->values, counts->duration).estimate;
	return bound_metric__passes_threshold(bound, counts->values, counts->duration);
}

static struct json_object *to_json(const struct derived *derived)
{
	return bound_metric__to_json(bound_of(derived));
}

static void column__free(void *data)
{
	struct metric_column *column = data;

	g_free((char *)column->derived.title);
	g_free(column);
}

static struct metric_column *column__new(struct bound_metric *bound)
{
	struct metric_column *column = g_new(struct metric_column, 1);
	const struct metric *metric = bound->metric;
	bool is_rate = metric->origin == METRIC_BUILT_IN && !g_strcmp0(*metric->groups, "Rates");

	column->bound = bound;
	column->derived = (struct derived){
		.name = bound->label,
		.title = *metric->unit ? g_strdup_printf("%s(%s)", bound->label, metric->unit) : NULL,
		.is_spare = is_rate && bound->is_automatic && !bound->can_be_estimate,
		.is_automatic = bound->is_automatic,
		.legend = is_rate ? "a rate 'per_sec' is for each second on a CPU, not on the clock" : NULL,
		.compute = compute,
		.expression = metric->expression,
		.unit = *metric->unit ? metric->unit : NULL,
		.threshold = metric->threshold,
		.can_have = { [MARK_ESTIMATE] = bound->can_be_estimate,
			      [MARK_THRESHOLD] = metric->threshold },
		.has_mark = has_mark,
		.to_json = to_json,
	};
	return column;
}

void report_skipped_metrics(const GPtrArray *skipped)
{
	for (guint i = 0; i < MIN(skipped->len, SKIPPED_SHOWN); i++)
		notice("%s", (char *)skipped->pdata[i]);
	if (skipped->len > SKIPPED_SHOWN)
		notice("%u more metrics are left out; give one to -M to see why",
		       skipped->len - SKIPPED_SHOWN);
}

struct report_metrics *report_metrics__new(struct report_options *opts,
					   const struct counter_set *counters, const char *saved,
					   const struct metric_options *options, GError **err)
{
	struct report_metrics *metrics __free_report_metrics = g_new0(struct report_metrics, 1);
	g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);

	metrics->selection = selection__restore(saved, options, err);
	if (!metrics->selection)
		return NULL;
	metrics->bound_metrics = bound_metrics__new(metrics->selection, counters, skipped, err);
	if (!metrics->bound_metrics)
		return NULL;
	report_skipped_metrics(skipped);

	metrics->columns = g_ptr_array_new_with_free_func(column__free);
	for (guint i = 0; i < metrics->bound_metrics->len; i++)
		g_ptr_array_add(metrics->columns, column__new(metrics->bound_metrics->pdata[i]));
	opts->derived = metrics->columns;
	return g_steal_pointer(&metrics);
}

void report_metrics__free(struct report_metrics *metrics)
{
	if (!metrics)
		return;
	g_clear_pointer(&metrics->columns, g_ptr_array_unref);
	g_clear_pointer(&metrics->bound_metrics, g_ptr_array_unref);
	selection__free(metrics->selection);
	g_free(metrics);
}
