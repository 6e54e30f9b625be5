// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/units.h"
#include "views/prometheus/labels.h"
#include "views/prometheus/series.h"

struct series *series__new(char *labels, const struct counter_set *set)
{
	struct series *series = g_new0(struct series, 1);

	series->labels = labels;
	series->events = g_new0(struct event_total, set->nr_events);
	series->values = g_new0(uint64_t, set->nr_values);
	series->totals = g_new0(uint64_t, set->nr_values);
	return series;
}

void series__free(void *data)
{
	struct series *series = data;

	if (!series)
		return;
	g_free(series->labels);
	g_free(series->events);
	g_free(series->values);
	g_free(series->totals);
	g_free(series);
}

/* Time in which an event had no turn on the PMU is estimated from its next turn. */
void series__close_interval(struct series *series, const struct counter_set *set)
{
	uint64_t *values = series->values, on_cpu = values[VALUE_ON_CPU];

	series->on_cpu += on_cpu;
	counter_set__add(set, series->totals, values);
	for (unsigned int i = 0; i < set->nr_events; i++) {
		struct event_total *total = &series->events[i];
		struct estimate estimate;

		total->pending_ns += on_cpu;
		values[VALUE_ON_CPU] = total->pending_ns;
		estimate = recorded_event__estimate(&set->events[i], values);
		if (!estimate.counted)
			continue;
		total->count += estimate.count;
		total->counted_ns += (uint64_t)(estimate.coverage * total->pending_ns + 0.5);
		total->pending_ns = 0;
		total->known = true;
	}
	memset(values, 0, set->nr_values * sizeof(*values));
}

void print_heading(GString *out, const char *prefix, const char *name, const char *help)
{
	g_string_append_printf(out, "# HELP %s%s %s\n# TYPE %s%s %s\n", prefix, name, help, prefix,
			       name, g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

void print_seconds(GString *out, uint64_t ns)
{
	g_string_append_printf(out, "%" PRIu64 ".%09" PRIu64 "\n", ns / NSEC_PER_SEC,
			       ns % NSEC_PER_SEC);
}

static void print_counts(GString *out, const char *prefix, const GPtrArray *all,
			 const struct counter_set *set, unsigned int event)
{
	g_autofree char *label = label__new("event", set->events[event].name);

	for (guint i = 0; i < all->len; i++) {
		const struct series *series = all->pdata[i];

		if (series->events[event].known)
			g_string_append_printf(out, "%sevents_total{%s,%s} %" PRIu64 "\n", prefix,
					       series->labels, label, series->events[event].count);
	}
}

static void print_coverage(GString *out, const char *prefix, const GPtrArray *all,
			   const struct counter_set *set, unsigned int event)
{
	g_autofree char *label = label__new("event", set->events[event].name);

	for (guint i = 0; set->events[event].multiplexed && i < all->len; i++) {
		const struct series *series = all->pdata[i];

		g_string_append_printf(out, "%scounted_seconds_total{%s,%s} ", prefix,
				       series->labels, label);
		print_seconds(out, series->events[event].counted_ns);
	}
}

static void print_stat(GString *out, const char *prefix, const GPtrArray *all,
		       const struct counter_set *set, enum task_stat stat)
{
	const struct stat_info *info = &stat_infos[stat];
	bool has_heading = false;
	uint64_t value;

	for (guint i = 0; i < all->len; i++) {
		const struct series *series = all->pdata[i];

		if (!series->totals[set->stat_values[stat]] ||
		    !counter_set__stat(set, stat, series->totals, &value))
			continue;
		if (!has_heading)
			print_heading(out, prefix, info->series, info->help);
		has_heading = true;
		g_string_append_printf(out, "%s%s{%s} ", prefix, info->series, series->labels);
		if (info->flags & STAT_IS_TIME)
			print_seconds(out, value);
		else
			g_string_append_printf(out, "%" PRIu64 "\n", value);
	}
}

static bool is_exported(const struct counter_set *set, enum task_stat stat)
{
	return stat_infos[stat].series && counter_set__shows(set, stat);
}

void series__print(GString *out, const char *prefix, const GPtrArray *all,
		   const struct counter_set *set)
{
	print_heading(out, prefix, "cpu_seconds_total", "Time on a CPU.");
	for (guint i = 0; i < all->len; i++) {
		const struct series *series = all->pdata[i];

		g_string_append_printf(out, "%scpu_seconds_total{%s} ", prefix, series->labels);
		print_seconds(out, series->on_cpu);
	}

	print_heading(out, prefix, "events_total", "Events, scaled up where they were multiplexed.");
	for (unsigned int event = 0; event < set->nr_events; event++)
		print_counts(out, prefix, all, set, event);

	print_heading(out, prefix, "counted_seconds_total",
		      "The part of the time on a CPU in which a hardware event was counted.");
	for (unsigned int event = 0; event < set->nr_events; event++)
		print_coverage(out, prefix, all, set, event);

	for_each_stat(stat)
		if (is_exported(set, stat))
			print_stat(out, prefix, all, set, stat);
}

unsigned int series__nr_lines(const struct counter_set *set)
{
	unsigned int lines = 1;

	for (unsigned int i = 0; i < set->nr_events; i++)
		lines += 1 + set->events[i].multiplexed;
	for_each_stat(stat)
		lines += is_exported(set, stat);
	return lines;
}
