// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "events/names.h"
#include "views/diff/events.h"

bool is_same_event(const char *a, const char *b)
{
	g_autofree char *key_a = event_name__key(a), *key_b = event_name__key(b);

	return !strcmp(key_a, key_b);
}

const struct recorded_event *run__event(const struct run *run, const char *name)
{
	const struct counter_set *counters = recording__counters(run->rec);
	const struct recorded_event *event = counter_set__find(counters, name);

	for (unsigned int i = 0; !event && i < counters->nr_events; i++)
		if (is_same_event(counters->events[i].name, name))
			event = &counters->events[i];
	return event;
}

const struct run *runs__lacking(const struct runs *runs, const char *event)
{
	for_each_run(run, runs)
		if (!run__event(run, event))
			return run;
	return NULL;
}

bool runs__share_counter(const struct runs *runs)
{
	const struct counter_set *counters = recording__counters(runs->all[0].rec);

	for (unsigned int i = 0; i < counters->nr_events; i++)
		if (!runs__lacking(runs, counters->events[i].name))
			return true;
	return false;
}

const char *runs__sampled_event(const struct runs *runs)
{
	const char *common = NULL;

	for_each_run(run, runs) {
		const char *event = recording__meta(run->rec, META_SAMPLE_EVENT);

		if (!event || (common && !is_same_event(event, common)))
			return NULL;
		common = event;
	}
	return common;
}

static char *list_events(const struct recording *rec)
{
	const struct counter_set *counters = recording__counters(rec);
	const char *sampled = recording__meta(rec, META_SAMPLE_EVENT);
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < counters->nr_events; i++)
		g_string_append_printf(text, "%s, ", counters->events[i].name);
	if (sampled)
		g_string_append_printf(text, "samples of %s", sampled);
	else
		g_string_append(text, "no samples");
	return g_string_free(text, FALSE);
}

char *runs__describe_events(const struct runs *runs)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GString *text = g_string_new(NULL);

	for_each_run(run, runs) {
		char *events = list_events(run->rec);

		if (g_hash_table_add(seen, events))
			g_string_append_printf(text, "%s%s has %s", text->len ? "; " : "",
					       recording__name(run->rec), events);
	}
	return g_string_free(text, FALSE);
}
