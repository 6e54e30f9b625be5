// SPDX-License-Identifier: GPL-2.0
#include "output/listing.h"
#include "query/timeline_breaks.h"

#define DESCRIBED_MAX 8

#define index_at(array, i) g_array_index(array, size_t, i)

/* From the end of the interval before @index to the start of that at @index. */
static struct interval gap_before(const struct recording *rec, size_t index)
{
	return (struct interval){ recording__interval(rec, index - 1).end,
				  recording__interval(rec, index).start };
}

struct timeline_breaks *timeline_breaks__new(const struct recording *rec, struct span span)
{
	struct timeline_breaks *breaks = g_new(struct timeline_breaks, 1);

	breaks->rec = rec;
	breaks->gaps = g_array_new(FALSE, FALSE, sizeof(size_t));
	breaks->steps = g_array_new(FALSE, FALSE, sizeof(size_t));
	for (size_t i = span.first; i < span.end; i++) {
		if (i > span.first && (gap_before(rec, i).start < gap_before(rec, i).end ||
				       recording__follows_restart(rec, i)))
			g_array_append_val(breaks->gaps, i);
		if (recording__clock_step(rec, i))
			g_array_append_val(breaks->steps, i);
	}
	return breaks;
}

void timeline_breaks__free(struct timeline_breaks *breaks)
{
	g_array_unref(breaks->gaps);
	g_array_unref(breaks->steps);
	g_free(breaks);
}

static char *describe_gap(const struct recording *rec, size_t index)
{
	g_autofree char *from = recording__describe_end(rec, index - 1);
	g_autofree char *to = recording__describe_start(rec, index);

	return g_strdup_printf("lost: %s from %s to %s", recording__follows_restart(rec, index) ?
			       "a restart left a gap" : "no file covers the time", from, to);
}

static char *describe_step(const struct recording *rec, size_t index)
{
	g_autofree char *end = recording__describe_end(rec, index);
	double step = recording__clock_step(rec, index) / 1e9;

	return g_strdup_printf("the clock went %s by %.3f s in the interval that ends at %s",
			       step < 0 ? "back" : "forward", ABS(step), end);
}

static void describe_all(const struct recording *rec, const GArray *indexes,
			 char *(*describe)(const struct recording *, size_t), GPtrArray *lines)
{
	for (guint i = 0; i < MIN(indexes->len, DESCRIBED_MAX); i++)
		g_ptr_array_add(lines, describe(rec, index_at(indexes, i)));
	if (indexes->len > DESCRIBED_MAX)
		g_ptr_array_add(lines, g_strdup_printf("  and %u more, which --format json lists",
						       indexes->len - DESCRIBED_MAX));
}

void timeline_breaks__describe(const struct timeline_breaks *breaks, GPtrArray *lines)
{
	describe_all(breaks->rec, breaks->gaps, describe_gap, lines);
	describe_all(breaks->rec, breaks->steps, describe_step, lines);
}

static void add_entry(struct json_object *array, const struct recording *rec, struct interval time,
		      const char *key, struct json_object *value)
{
	struct json_object *json = json_object_new_object();
	uint64_t start = recording__start(rec);

	json_object_object_add(json, "start", listing__json_seconds(time.start - start));
	json_object_object_add(json, "end", listing__json_seconds(time.end - start));
	json_object_object_add(json, key, value);
	json_object_array_add(array, json);
}

void timeline_breaks__add_to_json(const struct timeline_breaks *breaks, struct json_object *json)
{
	struct json_object *gaps = json_object_new_array(), *steps = json_object_new_array();
	const struct recording *rec = breaks->rec;

	for (guint i = 0; i < breaks->gaps->len; i++) {
		size_t index = index_at(breaks->gaps, i);

		add_entry(gaps, rec, gap_before(rec, index), "restart",
			  json_object_new_boolean(recording__follows_restart(rec, index)));
	}
	for (guint i = 0; i < breaks->steps->len; i++) {
		size_t index = index_at(breaks->steps, i);

		add_entry(steps, rec, recording__interval(rec, index), "seconds",
			  listing__json_seconds(recording__clock_step(rec, index)));
	}
	json_object_object_add(json, "unrecorded", gaps);
	json_object_object_add(json, "clock_steps", steps);
}
