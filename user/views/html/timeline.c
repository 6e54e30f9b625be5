// SPDX-License-Identifier: GPL-2.0
#include "query/caveats.h"
#include "query/tracks.h"
#include "views/html/timeline.h"

struct timeline {
	const struct aggregate *cgroups;
	GArray *tracks;
	struct json_object *points, *charts;
};

/* A chart has a series for each track, and that has a value for each point. */
static void add_chart(struct timeline *timeline, const struct row *row)
{
	struct json_object *chart = json_object_new_object(), *all = page__array(chart, "series");
	g_autofree char *path = cgroup__label(row->key.cgroup);

	json_object_object_add(chart, "path", page__text(path));
	json_object_object_add(chart, "removed", json_object_new_boolean(row->key.cgroup->removed != 0));
	for (guint i = 0; i < timeline->tracks->len; i++) {
		struct json_object *series = json_object_new_object();

		page__array(series, "values");
		page__array(series, "estimated");
		json_object_array_add(all, series);
	}
	json_object_array_add(timeline->charts, chart);
}

static void add_value(struct json_object *series, struct track_value point)
{
	struct json_object *values = json_object_object_get(series, "values");
	char text[32];

	if (point.estimated)
		json_object_array_add(json_object_object_get(series, "estimated"),
				      json_object_new_int(json_object_array_length(values)));
	/* More digits would not show in a chart, and would make up most of the page. */
	snprintf(text, sizeof(text), "%.5g", point.value);
	json_object_array_add(values, page__number(g_ascii_strtod(text, NULL)));
}

static void add_values(struct timeline *timeline, const struct aggregate *agg)
{
	g_autofree struct track_value *values =
		tracks__read(timeline->tracks, timeline->cgroups, agg);
	const struct track_value *next = values;

	for (size_t i = 0; i < aggregate__nr_rows(timeline->cgroups); i++) {
		struct json_object *chart = json_object_array_get_idx(timeline->charts, i);
		struct json_object *all = json_object_object_get(chart, "series");

		for (guint m = 0; m < timeline->tracks->len; m++)
			add_value(json_object_array_get_idx(all, m), *next++);
	}
}

static int add_point(struct timeline *timeline, struct span span, GError **err)
{
	struct query query = query__with_span(aggregate__query(timeline->cgroups), span);
	struct aggregate *agg __free_aggregate = aggregate__new(&query, err);
	struct recording *rec = query.rec;
	int64_t start = recording__interval(rec, span.first).start - recording__start(rec);
	int64_t end = recording__interval(rec, span.end - 1).end - recording__start(rec);
	struct caveats caveats __release_caveats = {};
	struct json_object *point;

	if (!agg || caveats__init(&caveats, rec, span, aggregate__balance(agg), err))
		return -1;
	point = json_object_new_object();
	json_object_object_add(point, "start", listing__json_seconds(start));
	json_object_object_add(point, "end", listing__json_seconds(end));
	json_object_object_add(point, "lost", json_object_new_boolean(caveats.in_span));
	json_object_array_add(timeline->points, point);
	add_values(timeline, agg);
	return 0;
}

/* Up to @step intervals, but none across the gap that a missing file leaves. */
static size_t point_end(const struct recording *rec, struct span rest, size_t step)
{
	size_t end = rest.first + 1;

	while (end < MIN(rest.first + step, rest.end) &&
	       recording__interval(rec, end).start == recording__interval(rec, end - 1).end)
		end++;
	return end;
}

int page__add_timeline(struct page *page, const struct aggregate *cgroups, size_t left_out,
		       const GPtrArray *derived, GError **err)
{
	struct recording *rec = aggregate__query(cgroups)->rec;
	struct span span = aggregate__query(cgroups)->span;
	struct json_object *view = page__add_view(page, "timeline", "Over time", NULL);
	g_autoptr(GArray) tracks = tracks__new(recording__counters(rec), derived);
	size_t step = (span.end - span.first + TIMELINE_POINTS - 1) / TIMELINE_POINTS, end;
	struct json_object *names = page__array(view, "tracks");
	struct timeline timeline = {
		cgroups, tracks, page__array(view, "points"), page__array(view, "charts"),
	};

	json_object_object_add(view, "step", json_object_new_uint64(step));
	json_object_object_add(view, "leftOut", json_object_new_uint64(left_out));
	for (guint i = 0; i < tracks->len; i++)
		json_object_array_add(names, page__text(track_at(tracks, i)->name));
	for (size_t i = 0; i < aggregate__nr_rows(cgroups); i++)
		add_chart(&timeline, aggregate__row(cgroups, i));

	recording__expect_counts(rec, span);
	for (; span.first < span.end; span.first = end) {
		end = point_end(rec, span, step);
		if (add_point(&timeline, (struct span){ span.first, end }, err))
			return -1;
	}
	return 0;
}
