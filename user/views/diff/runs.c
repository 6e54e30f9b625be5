// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "events/names.h"
#include "output/progress.h"
#include "query/caveats.h"
#include "views/diff/runs.h"

const char *const side_names[NR_SIDES] = { "old", "new" };

/* Returns a NULL-terminated array of paths for each run. */
static GPtrArray *group_by_run(const GPtrArray *paths, GError **err)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < paths->len; i++) {
		char *path = paths->pdata[i];
		struct recording *rec __close_recording = NULL;
		const char *id = path;
		GPtrArray *parts;

		/* A directory, or the name of a rotated run, is one run here, with its restarts. */
		if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
			rec = recording__open((char *[]){ path, NULL }, err);
			if (!rec)
				return NULL;
			id = recording__meta(rec, "run_id") ?: path;
		}
		parts = g_hash_table_lookup(by_id, id);
		if (!parts) {
			parts = g_ptr_array_new();
			g_ptr_array_add(parts, NULL);
			g_ptr_array_add(runs, parts);
			g_hash_table_insert(by_id, g_strdup(id), parts);
		}
		g_ptr_array_insert(parts, parts->len - 1, path);
	}
	return g_steal_pointer(&runs);
}

static int open_run(struct run *run, char *const *paths, const struct filter *filter, GError **err)
{
	run->query.rec = recording__open_range(paths, &filter->time, err);
	if (!run->query.rec)
		return -1;
	recording__on_progress(run->query.rec, progress__show, "reading");

	if (!recording__whole(run->query.rec).end)
		return fail(err, "%s has no whole interval to compare; record it again",
			    recording__name(run->query.rec));
	run->query.filter = filter;
	if (recording__find_span(run->query.rec, &filter->time, &run->query.span, err))
		return -1;

	run->losses = losses__new(run->query.rec, run->query.span, err);
	return run->losses ? filter__find_literals(filter, run->query.rec, err) : -1;
}

int runs__open(struct runs *runs, enum side side, const GPtrArray *paths,
	       const struct filter *filter, GError **err)
{
	g_autoptr(GPtrArray) groups = group_by_run(paths, err);

	if (!groups)
		return -1;
	if (groups->len > RUNS_MAX)
		return fail(err, "--%s has %u runs; give at most %d", side_names[side], groups->len,
			    RUNS_MAX);
	for (guint i = 0; i < groups->len; i++) {
		const GPtrArray *parts = groups->pdata[i];
		struct run *run = &runs->all[runs->nr];

		*run = (struct run){ .side = side, .index = runs->nr++ };
		runs->nr_on[side]++;
		if (open_run(run, (char **)parts->pdata, filter, err))
			return -1;
	}
	return 0;
}

void runs__close(struct runs *runs)
{
	for_each_run(run, runs) {
		samples__free(run->samples);
		g_free(run->balance);
		g_clear_pointer(&run->losses, losses__free);
		recording__close(run->query.rec);
	}
}

double runs__duration(const struct runs *runs, enum side side)
{
	double sum = 0;

	for_each_run(run, runs)
		if (run->side == side)
			sum += recording__duration(run->query.rec, run->query.span);
	return sum / runs->nr_on[side];
}

int runs__check_strict(const struct runs *runs, GError **err)
{
	for_each_run(run, runs) {
		if (query__check_strict(&run->query, run->balance, err)) {
			g_prefix_error(err, "%s: ", recording__name(run->query.rec));
			return -1;
		}
	}
	return 0;
}

bool is_same_event(const char *a, const char *b)
{
	g_autofree char *key_a = event_name__key(a), *key_b = event_name__key(b);

	return !strcmp(key_a, key_b);
}

const struct recorded_event *run__event(const struct run *run, const char *name)
{
	const struct counter_set *counters = recording__counters(run->query.rec);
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
	const struct counter_set *counters = recording__counters(runs->all[0].query.rec);

	for (unsigned int i = 0; i < counters->nr_events; i++)
		if (!runs__lacking(runs, counters->events[i].name))
			return true;
	return false;
}

const char *runs__sampled_event(const struct runs *runs)
{
	const char *common = NULL;

	for_each_run(run, runs) {
		const char *event = recording__profile_event(run->query.rec, run->query.filter->profile);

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
		char *events = list_events(run->query.rec);

		if (g_hash_table_add(seen, events))
			g_string_append_printf(text, "%s%s has %s", text->len ? "; " : "",
					       recording__name(run->query.rec), events);
	}
	return g_string_free(text, FALSE);
}
