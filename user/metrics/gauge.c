// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/error.h"
#include "base/nearest.h"
#include "events/names.h"
#include "metrics/formula.h"
#include "metrics/gauge.h"
#include "metrics/layout.h"

struct gauge_input {
	enum tool_event tool;
	struct event_source source;
};

struct binder {
	struct selection *selection;
	const struct counter_set *counters;
	struct layout *layout;
	GPtrArray *gauges;
};

static void gauge__free(void *data)
{
	struct gauge *gauge = data;

	if (!gauge)
		return;
	g_clear_pointer(&gauge->threshold_inputs, g_ptr_array_unref);
	formula__free(gauge->threshold);
	formula__free(gauge->formula);
	g_free(gauge->scratch);
	g_free(gauge->inputs);
	g_free(gauge->label);
	g_free(gauge);
}

static int not_recorded(const struct binder *binder, const char *event, GError **err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const GPtrArray *metrics = library__metrics(binder->selection->library);
	const char *meant;

	if (!err)
		return -1;
	for (unsigned int i = 0; i < binder->counters->nr_events; i++)
		g_ptr_array_add(names, (char *)binder->counters->events[i].name);
	for (guint i = 0; i < metrics->len; i++)
		g_ptr_array_add(names, ((struct metric *)metrics->pdata[i])->name);

	meant = nearest(event, names);
	if (meant && g_ascii_strcasecmp(meant, event))
		return fail(err, "it needs '%s', which was not recorded; did you mean '%s'?", event,
			    meant);
	return fail(err, "it needs '%s', which was not recorded; give the metric to 'record' too",
		    event);
}

/* Scaling a group's counts to the time on a CPU cancels out of a rate over that time. */
static bool mixes_clocks(const struct gauge *gauge)
{
	int clock = -1;

	for (guint i = 0; i < gauge->formula->inputs->len; i++) {
		const struct gauge_input *input = &gauge->inputs[i];

		if (input->tool == TOOL_CPU_TIME)
			continue;
		if (clock >= 0 && clock != (int)input->source.clock)
			return true;
		clock = input->source.clock;
	}
	return false;
}

static int bind_inputs(const struct binder *binder, struct gauge *gauge, GError **err)
{
	const GPtrArray *events = gauge->formula->inputs;
	g_autofree int *indexes = g_new(int, events->len);
	const char *missing = layout__assign(binder->layout, events, indexes);

	if (missing)
		return not_recorded(binder, missing, err);
	if (gauge->formula->unknown)
		return fail(err, "it needs %s, which is not known of the machine that recorded",
			    gauge->formula->unknown);

	gauge->inputs = g_new0(struct gauge_input, events->len);
	gauge->scratch = g_new(double, events->len);
	for (guint i = 0; i < events->len; i++) {
		gauge->inputs[i].tool = event_name__tool(events->pdata[i]);
		if (!gauge->inputs[i].tool)
			gauge->inputs[i].source = counter_set__source(binder->counters, indexes[i]);
	}
	gauge->can_be_estimate = mixes_clocks(gauge);
	return 0;
}

/* Takes @formula. */
static struct gauge *gauge__new(const struct binder *binder, const struct metric *metric,
				struct formula *formula, GError **err)
{
	struct gauge *gauge = g_new0(struct gauge, 1);

	gauge->metric = metric;
	gauge->label = g_strdup(metric->label);
	gauge->formula = formula;
	if (bind_inputs(binder, gauge, err))
		g_clear_pointer(&gauge, gauge__free);
	return gauge;
}

static int bind_threshold(const struct binder *binder, struct gauge *gauge, GError **err)
{
	const struct selection *s = binder->selection;

	gauge->threshold = formula__of_threshold(s->library, gauge->metric, s->machine, err);
	if (!gauge->threshold)
		return -1;

	gauge->threshold_inputs = g_ptr_array_new_with_free_func(gauge__free);
	for (guint i = 0; i < gauge->threshold->inputs->len; i++) {
		struct formula *formula = formula__of_name(s->library, gauge->metric,
							   gauge->threshold->inputs->pdata[i],
							   s->machine, err);

		if (!formula)
			return -1;
		g_ptr_array_add(gauge->threshold_inputs,
				gauge__new(binder, gauge->metric, formula, NULL));
	}
	return 0;
}

static int bind_choice(struct binder *binder, const struct choice *choice, GPtrArray *skipped,
		       GError **err)
{
	const struct selection *s = binder->selection;
	const struct metric *metric = choice->metric;
	struct formula *formula = formula__of_metric(s->library, metric, s->machine, err);
	g_autoptr(GError) why = NULL;
	struct gauge *gauge;

	if (!formula)
		return -1;
	gauge = gauge__new(binder, metric, formula, &why);
	if (gauge) {
		g_ptr_array_add(binder->gauges, gauge);
		return metric->threshold ? bind_threshold(binder, gauge, err) : 0;
	}
	g_prefix_error(&why, "metric '%s' cannot be computed: ", metric->label);
	if (choice->named)
		return fail(err, "%s", why->message);
	g_ptr_array_add(skipped, g_strdup(why->message));
	return 0;
}

static bool is_bound(const struct binder *binder, const char *label)
{
	for (guint i = 0; i < binder->gauges->len; i++)
		if (!g_ascii_strcasecmp(((struct gauge *)binder->gauges->pdata[i])->label, label))
			return true;
	return false;
}

/* With cycles:u and instructions:u there is ipc:u. Time has no such part, so it gets no ghz:u. */
static void offer(struct binder *binder, const struct metric *metric, const char *modifiers)
{
	const struct selection *s = binder->selection;
	g_autofree char *label = event_name__modify(metric->label, modifiers);
	struct formula *formula;
	struct gauge *gauge;

	if (is_bound(binder, label))
		return;
	formula = formula__of_metric(s->library, metric, s->machine, NULL);
	if (!formula)
		return;
	for (guint i = 0; i < formula->inputs->len; i++) {
		g_autofree char *plain = formula->inputs->pdata[i];

		formula->inputs->pdata[i] = event_name__modify(plain, modifiers);
	}
	gauge = gauge__new(binder, metric, formula, NULL);
	if (!gauge)
		return;
	g_free(gauge->label);
	gauge->label = g_steal_pointer(&label);
	gauge->is_spare = !g_strcmp0(*metric->groups, "Rates");
	g_ptr_array_add(binder->gauges, gauge);
}

static void offer_built_ins(struct binder *binder, const char *modifiers)
{
	const GPtrArray *metrics = library__metrics(binder->selection->library);

	for (guint i = 0; i < metrics->len; i++) {
		const struct metric *metric = metrics->pdata[i];

		if (metric->origin == METRIC_BUILT_IN && *metric->groups)
			offer(binder, metric, modifiers);
	}
}

static bool is_used(const struct binder *binder, const struct recorded_event *event)
{
	for (guint i = 0; i < binder->gauges->len; i++) {
		const struct gauge *gauge = binder->gauges->pdata[i];

		for (guint j = 0; j < gauge->formula->inputs->len; j++)
			for (unsigned int k = 0; k < event->nr_sources; k++)
				if (gauge->inputs[j].source.value == event->sources[k].value)
					return true;
	}
	return false;
}

static void offer_automatic(struct binder *binder)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	const struct counter_set *counters = binder->counters;

	offer_built_ins(binder, "");
	for (unsigned int i = 0; i < counters->nr_events; i++) {
		const char *modifiers;

		g_free(event_name__split(counters->events[i].name, &modifiers));
		if (*modifiers && g_hash_table_add(seen, (char *)modifiers))
			offer_built_ins(binder, modifiers);
	}

	/* An event that no metric reads gets its rate. */
	for (unsigned int i = 0; i < counters->nr_events; i++) {
		const struct recorded_event *event = &counters->events[i];
		const struct metric *rate;

		if (event->is_time || is_used(binder, event) ||
		    (event->multiplexed && binder->selection->choices->len))
			continue;
		rate = library__add_rate(binder->selection->library, event->name);
		if (rate)
			offer(binder, rate, "");
	}
}

GPtrArray *gauges__new(struct selection *selection, const struct counter_set *counters,
		       GPtrArray *skipped, GError **err)
{
	g_autoptr(GPtrArray) gauges = g_ptr_array_new_with_free_func(gauge__free);
	struct binder binder = { selection, counters, NULL, gauges };
	int ret = 0;

	binder.layout = layout__new(counters->counters, counters->nr_counters, selection->machine);
	for (guint i = 0; !ret && i < selection->choices->len; i++)
		ret = bind_choice(&binder, selection__choice(selection, i), skipped, err);
	if (!ret)
		offer_automatic(&binder);
	layout__free(binder.layout);
	return ret ? NULL : g_steal_pointer(&gauges);
}

static struct reading read_unscaled(struct gauge *gauge, const uint64_t *values, uint64_t duration)
{
	bool partial = false;
	double value;

	for (guint i = 0; i < gauge->formula->inputs->len; i++) {
		const struct gauge_input *input = &gauge->inputs[i];
		struct estimate count;

		if (input->tool) {
			value = input->tool == TOOL_CPU_TIME ? values[VALUE_ON_CPU] : duration;
			gauge->scratch[i] = value / 1e9;
			continue;
		}
		/* Not the rounded count, or the scale would not cancel out of a ratio. */
		count = event_source__estimate(&input->source, values);
		gauge->scratch[i] = !count.counted ? NAN :
				    count.coverage < 1 ? count.raw / count.coverage : count.count;
		partial |= count.coverage < 1;
	}
	value = formula__evaluate(gauge->formula, gauge->scratch);
	return (struct reading){ value, partial && gauge->can_be_estimate && !isnan(value) };
}

struct reading gauge__read(struct gauge *gauge, const uint64_t *values, uint64_t duration)
{
	struct reading reading = read_unscaled(gauge, values, duration);

	/* The addition turns -0 into 0. */
	reading.value = reading.value * gauge->metric->scale + 0.0;
	return reading;
}

bool gauge__passes_threshold(struct gauge *gauge, const uint64_t *values, uint64_t duration)
{
	g_autofree double *inputs = NULL;
	double verdict;

	if (!gauge->threshold)
		return false;

	inputs = g_new(double, gauge->threshold_inputs->len);
	for (guint i = 0; i < gauge->threshold_inputs->len; i++) {
		struct gauge *input = gauge->threshold_inputs->pdata[i];

		inputs[i] = input ? read_unscaled(input, values, duration).value : NAN;
	}
	verdict = formula__evaluate(gauge->threshold, inputs);
	return !isnan(verdict) && verdict;
}
