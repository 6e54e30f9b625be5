// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/error.h"
#include "base/nearest.h"
#include "events/names.h"
#include "metrics/bound_metric.h"
#include "metrics/counter_map.h"
#include "metrics/formula.h"

struct metric_input {
	enum tool_event tool;
	struct event_source source;
	enum task_stat stat;
};

struct binder {
	struct selection *selection;
	const struct counter_set *counters;
	struct counter_map *map;
	GPtrArray *result;
};

static void bound_metric__free(void *data)
{
	struct bound_metric *bound = data;

	if (!bound)
		return;
	g_clear_pointer(&bound->threshold_inputs, g_ptr_array_unref);
	formula__free(bound->threshold);
	formula__free(bound->formula);
	g_free(bound->scratch);
	g_free(bound->inputs);
	g_free(bound->label);
	g_free(bound);
}

static int not_recorded(const struct binder *binder, const char *event, GError **err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const GPtrArray *metrics = metric_table__metrics(binder->selection->table);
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

static int stat_not_recorded(enum task_stat stat, GError **err)
{
	return fail(err, "it needs '%s', which was not recorded%s", task_stat__name(stat),
		    stat_infos[stat].group == STATS_TICKS ? "" : "; record with --waits");
}

/* Scaling a group's counts to the time on a CPU cancels out of a rate over that time. */
static bool mixes_clocks(const struct bound_metric *bound)
{
	int clock = -1;

	for (guint i = 0; i < bound->formula->inputs->len; i++) {
		const struct metric_input *input = &bound->inputs[i];

		if (input->tool == TOOL_CPU_TIME)
			continue;
		if (clock >= 0 && clock != (int)input->source.clock)
			return true;
		clock = input->source.clock;
	}
	return false;
}

/*
 * An event that only some CPUs have is normally scaled to the time on those. Beside inputs that
 * cover other CPUs it is scaled to all the time, or else their ratio would mean nothing.
 */
static bool mixes_cpus(const struct bound_metric *bound)
{
	const struct metric_input *first = NULL;

	for (guint i = 0; i < bound->formula->inputs->len; i++) {
		const struct metric_input *input = &bound->inputs[i];

		if (input->tool && input->tool != TOOL_CPU_TIME)
			continue;
		if (first && g_strcmp0(first->source.cpus, input->source.cpus))
			return true;
		first = input;
	}
	return false;
}

static int bind_inputs(const struct binder *binder, struct bound_metric *bound, GError **err)
{
	const GPtrArray *events = bound->formula->inputs;
	g_autofree int *indexes = g_new(int, events->len);
	const char *missing = counter_map__assign(binder->map, events, indexes);

	if (missing)
		return not_recorded(binder, missing, err);
	if (bound->formula->unknown)
		return fail(err, "it needs %s, which is not known of the machine that recorded",
			    bound->formula->unknown);

	bound->inputs = g_new0(struct metric_input, events->len);
	bound->scratch = g_new(double, events->len);
	for (guint i = 0; i < events->len; i++) {
		bound->inputs[i].tool = event_name__tool(events->pdata[i]);
		bound->inputs[i].stat = task_stat__find(events->pdata[i]);
		if (bound->inputs[i].stat && !counter_set__shows(binder->counters, bound->inputs[i].stat))
			return stat_not_recorded(bound->inputs[i].stat, err);
		if (!bound->inputs[i].tool)
			bound->inputs[i].source = counter_set__source(binder->counters, indexes[i]);
	}
	bound->can_be_estimate = mixes_clocks(bound);
	for (guint i = 0; i < events->len; i++)
		bound->can_be_estimate |= task_stat__is(bound->inputs[i].stat, STAT_IS_ESTIMATE);
	if (mixes_cpus(bound))
		for (guint i = 0; i < events->len; i++)
			bound->inputs[i].source.enabled = VALUE_ON_CPU;
	return 0;
}

/* Takes @formula. */
static struct bound_metric *bound_metric__new(const struct binder *binder,
					      const struct metric *metric, struct formula *formula,
					      GError **err)
{
	struct bound_metric *bound = g_new0(struct bound_metric, 1);

	bound->metric = metric;
	bound->label = g_strdup(metric->label);
	bound->counters = binder->counters;
	bound->formula = formula;
	if (bind_inputs(binder, bound, err))
		g_clear_pointer(&bound, bound_metric__free);
	return bound;
}

/* An input that is malformed or was not recorded stays NULL, and reads as undefined. */
static int bind_threshold(const struct binder *binder, struct bound_metric *bound, GError **err)
{
	const struct selection *s = binder->selection;
	const struct metric *metric = bound->metric;

	bound->threshold = formula__of_threshold(s->table, metric, s->env, err);
	if (!bound->threshold)
		return -1;

	bound->threshold_inputs = g_ptr_array_new_with_free_func(bound_metric__free);
	for (guint i = 0; i < bound->threshold->inputs->len; i++) {
		const char *name = bound->threshold->inputs->pdata[i];
		struct formula *formula = formula__of_name(s->table, metric, name, s->env, NULL);

		g_ptr_array_add(bound->threshold_inputs,
				formula ? bound_metric__new(binder, metric, formula, NULL) : NULL);
	}
	return 0;
}

static int bind_metric(struct binder *binder, const struct metric *metric, GError **err)
{
	const struct selection *s = binder->selection;
	struct formula *formula = formula__of_metric(s->table, metric, s->env, err);
	struct bound_metric *bound;

	if (!formula)
		return -1;
	bound = bound_metric__new(binder, metric, formula, err);
	if (!bound) {
		g_prefix_error(err, "metric '%s' cannot be computed: ", metric->label);
		return -1;
	}
	if (metric->threshold && bind_threshold(binder, bound, err)) {
		bound_metric__free(bound);
		return -1;
	}
	g_ptr_array_add(binder->result, bound);
	return 0;
}

static int bind_choice(struct binder *binder, const struct choice *choice, GPtrArray *skipped,
		       GError **err)
{
	g_autoptr(GError) why = NULL;

	if (choice->named)
		return bind_metric(binder, choice->metric, err);
	if (bind_metric(binder, choice->metric, &why))
		g_ptr_array_add(skipped, g_strdup(why->message));
	return 0;
}

static bool is_bound(const struct binder *binder, const char *label)
{
	for (guint i = 0; i < binder->result->len; i++)
		if (!g_ascii_strcasecmp(((struct bound_metric *)binder->result->pdata[i])->label, label))
			return true;
	return false;
}

/* With cycles:u and instructions:u there is ipc:u. Time has no such part, so it gets no ghz:u. */
static void offer(struct binder *binder, const struct metric *metric, const char *modifiers)
{
	const struct selection *s = binder->selection;
	g_autofree char *label = event_name__modify(metric->label, modifiers);
	struct formula *formula;
	struct bound_metric *bound;

	if (is_bound(binder, label))
		return;
	formula = formula__of_metric(s->table, metric, s->env, NULL);
	if (!formula)
		return;
	for (guint i = 0; i < formula->inputs->len; i++) {
		g_autofree char *plain = formula->inputs->pdata[i];

		formula->inputs->pdata[i] = event_name__modify(plain, modifiers);
	}
	bound = bound_metric__new(binder, metric, formula, NULL);
	if (!bound)
		return;
	g_free(bound->label);
	bound->label = g_steal_pointer(&label);
	bound->is_automatic = true;
	g_ptr_array_add(binder->result, bound);
}

static void offer_built_ins(struct binder *binder, const char *modifiers)
{
	const GPtrArray *metrics = metric_table__metrics(binder->selection->table);

	for (guint i = 0; i < metrics->len; i++) {
		const struct metric *metric = metrics->pdata[i];

		if (metric->origin == METRIC_BUILT_IN && *metric->groups)
			offer(binder, metric, modifiers);
	}
}

static bool is_used(const struct binder *binder, const struct recorded_event *event)
{
	for (guint i = 0; i < binder->result->len; i++) {
		const struct bound_metric *bound = binder->result->pdata[i];

		for (guint j = 0; j < bound->formula->inputs->len; j++)
			for (unsigned int k = 0; k < event->nr_sources; k++)
				if (bound->inputs[j].source.value == event->sources[k].value)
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
		rate = metric_table__add_rate(binder->selection->table, event->name);
		if (rate)
			offer(binder, rate, "");
	}
}

GPtrArray *bound_metrics__new(struct selection *selection, const struct counter_set *counters,
			      GPtrArray *skipped, GError **err)
{
	g_autoptr(GPtrArray) result = g_ptr_array_new_with_free_func(bound_metric__free);
	struct binder binder = { selection, counters, NULL, result };
	int ret = 0;

	binder.map = counter_map__new(counters->counters, counters->nr_counters, selection->env);
	for (guint i = 0; !ret && i < selection->choices->len; i++)
		ret = bind_choice(&binder, selection__choice(selection, i), skipped, err);
	if (!ret)
		offer_automatic(&binder);
	counter_map__free(binder.map);
	return ret ? NULL : g_steal_pointer(&result);
}

static struct reading read_unscaled(struct bound_metric *bound, const uint64_t *values,
				    uint64_t duration)
{
	bool partial = false, estimated = false;
	double value;

	for (guint i = 0; i < bound->formula->inputs->len; i++) {
		const struct metric_input *input = &bound->inputs[i];
		struct estimate count;

		if (input->stat) {
			uint64_t amount;
			bool counted = counter_set__stat(bound->counters, input->stat, values, &amount);

			bound->scratch[i] = counted ? (double)amount : NAN;
			estimated |= task_stat__is(input->stat, STAT_IS_ESTIMATE);
			continue;
		}
		if (input->tool) {
			value = input->tool == TOOL_CPU_TIME ? values[VALUE_ON_CPU] : duration;
			bound->scratch[i] = value / 1e9;
			continue;
		}
		/* Not the rounded count, or the scale would not cancel out of a ratio. */
		count = event_source__estimate(&input->source, values);
		bound->scratch[i] = !count.counted ? NAN :
				    count.scale != 1 ? count.raw * count.scale : count.count;
		partial |= !count.counted || count.scale != 1;
	}
	value = formula__evaluate(bound->formula, bound->scratch);
	return (struct reading){ value, (partial || estimated) && bound->can_be_estimate &&
					!isnan(value) };
}

struct reading bound_metric__read(struct bound_metric *bound, const uint64_t *values,
				  uint64_t duration)
{
	struct reading reading = read_unscaled(bound, values, duration);

	/* The addition turns -0 into 0. */
	reading.value = reading.value * bound->metric->scale + 0.0;
	return reading;
}

bool bound_metric__passes_threshold(struct bound_metric *bound, const uint64_t *values,
				    uint64_t duration)
{
	g_autofree double *inputs = NULL;
	double verdict;

	if (!bound->threshold)
		return false;

	inputs = g_new(double, bound->threshold_inputs->len);
	for (guint i = 0; i < bound->threshold_inputs->len; i++) {
		struct bound_metric *input = bound->threshold_inputs->pdata[i];

		inputs[i] = input ? read_unscaled(input, values, duration).value : NAN;
	}
	verdict = formula__evaluate(bound->threshold, inputs);
	return !isnan(verdict) && verdict;
}

static struct json_object *input_to_json(const struct bound_metric *bound,
					 const struct metric_input *input)
{
	struct json_object *json;

	if (input->stat)
		return counter_set__stat_to_json(bound->counters, input->stat);
	if (!input->tool)
		return event_source__to_json(&input->source);
	json = json_object_new_object();
	json_object_object_add(json, "time",
			       json_object_new_string(input->tool == TOOL_CPU_TIME ? "cpu" : "clock"));
	return json;
}

/* NOLINTNEXTLINE(misc-no-recursion): the inputs of a threshold have none of their own */
struct json_object *bound_metric__to_json(const struct bound_metric *bound)
{
	struct json_object *json = json_object_new_object(), *inputs = json_object_new_array();

	json_object_object_add(json, "inputs", inputs);
	for (guint i = 0; i < bound->formula->inputs->len; i++) {
		struct json_object *input = input_to_json(bound, &bound->inputs[i]);

		if (!input) {
			json_object_put(json);
			return NULL;
		}
		json_object_array_add(inputs, input);
	}
	json_object_object_add(json, "steps", formula__to_json(bound->formula));
	json_object_object_add(json, "scale", json_object_new_double(bound->metric->scale));
	json_object_object_add(json, "canBeEstimate", json_object_new_boolean(bound->can_be_estimate));
	if (!bound->threshold)
		return json;

	inputs = json_object_new_array();
	json_object_object_add(json, "threshold", formula__to_json(bound->threshold));
	json_object_object_add(json, "thresholdInputs", inputs);
	for (guint i = 0; i < bound->threshold_inputs->len; i++) {
		const struct bound_metric *input = bound->threshold_inputs->pdata[i];

		json_object_array_add(inputs, input ? bound_metric__to_json(input) : NULL);
	}
	return json;
}
