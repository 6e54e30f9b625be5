// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "store/counters.h"

struct event_source counter_set__source(const struct counter_set *set, unsigned int counter)
{
	struct event_source source = { .value = counter + 1, .cpus = set->counters[counter].cpus };
	int group = set->counters[counter].group;

	for (unsigned int i = 0; group >= 0 && i < set->nr_counters; i++) {
		if (set->counters[i].group != group)
			continue;
		if (set->counters[i].is_enabled_clock)
			source.enabled = i + 1;
		else if (set->counters[i].is_clock)
			source.clock = i + 1;
	}
	return source;
}

static struct recorded_event *event_named(struct counter_set *set, const char *name)
{
	for (unsigned int i = 0; i < set->nr_events; i++)
		if (!strcmp(set->events[i].name, name))
			return &set->events[i];
	set->events[set->nr_events] = (struct recorded_event){
		.name = name,
		.multiplexed = true,
		.is_time = event_name__is_time(name),
	};
	return &set->events[set->nr_events++];
}

static bool counts_on_more_cpus(const struct event_source *a, const struct event_source *b)
{
	return b->cpus && (!a->cpus || (*a->cpus && !*b->cpus));
}

static void add_source(struct recorded_event *event, struct event_source source)
{
	/* A counter that always runs tells all, and needs no other. */
	if (!event->multiplexed)
		return;
	if (source.clock == VALUE_ON_CPU) {
		event->multiplexed = false;
		event->nr_sources = 0;
	}
	/* Counts from different sets of CPUs cannot be pooled, so the widest are kept. */
	if (event->nr_sources && counts_on_more_cpus(&source, event->sources))
		event->nr_sources = 0;
	if (event->nr_sources && g_strcmp0(source.cpus, event->sources->cpus))
		return;
	event->sources = g_renew(struct event_source, event->sources, event->nr_sources + 1);
	event->sources[event->nr_sources++] = source;
}

void counters__append_stats(GArray *counters, unsigned int groups)
{
	for_each_stat(stat) {
		struct counter counter = { task_stat__name(stat), .group = -1, .stat = stat };

		if (groups & 1U << stat_infos[stat].group && !stat_infos[stat].compute)
			g_array_append_val(counters, counter);
	}
}

static void add_stat(struct counter_set *set, enum task_stat stat, unsigned int value)
{
	set->stat_values[stat] = value;
	set->stat_groups |= 1U << stat_infos[stat].group;
	set->nr_stats++;
}

struct counter_set *counter_set__new(const struct counter *counters, unsigned int nr)
{
	struct counter_set *set = g_new0(struct counter_set, 1);

	set->counters = g_new(struct counter, nr);
	set->nr_counters = nr;
	set->nr_values = nr + 1;
	set->events = g_new(struct recorded_event, nr);
	for (unsigned int i = 0; i < nr; i++) {
		set->counters[i] = counters[i];
		set->counters[i].event = text__to_utf8(counters[i].event ?: "");
		set->counters[i].cpus = g_strdup(counters[i].cpus);
	}
	for (unsigned int i = 0; i < nr; i++)
		if (counters[i].stat)
			add_stat(set, counters[i].stat, i + 1);
		else if (!counters[i].is_clock)
			add_source(event_named(set, set->counters[i].event),
				   counter_set__source(set, i));
	return set;
}

void counter_set__free(struct counter_set *set)
{
	if (!set)
		return;
	for (unsigned int i = 0; i < set->nr_events; i++)
		g_free(set->events[i].sources);
	for (unsigned int i = 0; i < set->nr_counters; i++) {
		g_free((char *)set->counters[i].event);
		g_free((char *)set->counters[i].cpus);
	}
	g_free(set->events);
	g_free(set->counters);
	g_free(set);
}

bool counter_set__equal(const struct counter_set *a, const struct counter_set *b)
{
	if (a->nr_counters != b->nr_counters)
		return false;
	for (unsigned int i = 0; i < a->nr_counters; i++) {
		const struct counter *x = &a->counters[i], *y = &b->counters[i];

		if (strcmp(x->event, y->event) || x->group != y->group ||
		    x->is_clock != y->is_clock || x->is_enabled_clock != y->is_enabled_clock ||
		    g_strcmp0(x->cpus, y->cpus) || x->stat != y->stat)
			return false;
	}
	return true;
}

const struct recorded_event *counter_set__find(const struct counter_set *set, const char *name)
{
	const struct recorded_event *found = NULL;

	for (unsigned int i = 0; i < set->nr_events; i++) {
		if (!strcmp(set->events[i].name, name))
			return &set->events[i];
		if (!g_ascii_strcasecmp(set->events[i].name, name))
			found = &set->events[i];
	}
	return found;
}

static bool compute_stat(const struct counter_set *set, enum task_stat stat, const uint64_t *values,
			 uint64_t *value)
{
	uint64_t stats[NR_TASK_STATS] = {};

	for_each_stat(input)
		if (stat_infos[input].group == stat_infos[stat].group && !stat_infos[input].compute &&
		    !counter_set__stat(set, input, values, &stats[input]))
			return false;
	return stat_infos[stat].compute(stats, value);
}

bool counter_set__stat(const struct counter_set *set, enum task_stat stat, const uint64_t *values,
		       uint64_t *value)
{
	unsigned int at = set->stat_values[stat];

	if (stat_infos[stat].compute)
		return compute_stat(set, stat, values, value);
	if (!at)
		return false;
	*value = values[at] - !!values[at];
	return values[at] || (!values[VALUE_ON_CPU] && !task_stat__is(stat, STAT_IS_SPARSE));
}

/* views.c does the same in SQL, and the page in metrics.js. */
static struct estimate estimate(const struct event_source *sources, unsigned int nr,
				const uint64_t *values)
{
	uint64_t on_cpu = values[VALUE_ON_CPU], enabled = values[sources->enabled], running = 0;
	double share = enabled < on_cpu ? (double)enabled / on_cpu : 1;
	struct estimate result = { .scale = 1 };
	__uint128_t scaled;

	for (unsigned int i = 0; i < nr; i++) {
		result.raw += values[sources[i].value];
		running += values[sources[i].clock];
		if (!result.counted && share &&
		    values[sources[i].clock] >= enabled * (1 - CLOCK_TOLERANCE)) {
			result.count = values[sources[i].value];
			result.coverage = share;
			result.counted = true;
		}
	}
	if (result.counted || !running)
		return result;

	scaled = ((__uint128_t)result.raw * enabled + running / 2) / running;
	result.count = MIN(scaled, UINT64_MAX);
	result.scale = (double)enabled / running;
	result.coverage = MIN((double)running / on_cpu, share);
	result.counted = true;
	return result;
}

struct estimate event_source__estimate(const struct event_source *source, const uint64_t *values)
{
	return estimate(source, 1, values);
}

struct estimate recorded_event__estimate(const struct recorded_event *event, const uint64_t *values)
{
	return estimate(event->sources, event->nr_sources, values);
}

struct json_object *event_source__to_json(const struct event_source *source)
{
	struct json_object *json = json_object_new_object();

	json_object_object_add(json, "value", json_object_new_int(source->value));
	json_object_object_add(json, "clock", json_object_new_int(source->clock));
	json_object_object_add(json, "enabled", json_object_new_int(source->enabled));
	return json;
}

struct json_object *counter_set__stat_to_json(const struct counter_set *set, enum task_stat stat)
{
	struct json_object *json = set->stat_values[stat] ? json_object_new_object() : NULL;

	if (!json)
		return NULL;
	json_object_object_add(json, "stat", json_object_new_int(set->stat_values[stat]));
	json_object_object_add(json, "isSparse", json_object_new_boolean(task_stat__is(stat, STAT_IS_SPARSE)));
	json_object_object_add(json, "isEstimate",
			       json_object_new_boolean(task_stat__is(stat, STAT_IS_ESTIMATE)));
	return json;
}
