// SPDX-License-Identifier: GPL-2.0
#include "query/tracks.h"
#include "views/html/timeline.h"

struct timeline {
	const struct aggregate *cgroups;
	GArray *tracks;
	struct json_object *charts;
};

/* A chart has a series for each track, and that has a value for each point. */
static void add_chart(struct timeline *timeline, unsigned int cgroup)
{
	struct json_object *chart = json_object_new_object(), *all = page__array(chart, "series");

	json_object_object_add(chart, "cgroup", json_object_new_uint64(cgroup));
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

	if (!agg)
		return -1;
	add_values(timeline, agg);
	return 0;
}

/* The names of an event's rate and of its metric differ little, and their values a lot. */
static void explain_rates(struct json_object *notes, const GArray *tracks)
{
	const char *legend = NULL;
	bool has_events = false;

	for (guint i = 0; i < tracks->len; i++) {
		const struct track *track = track_at(tracks, i);

		has_events |= track->event != NULL;
		if (track->derived && track->derived->legend)
			legend = track->derived->legend;
	}
	if (has_events)
		json_object_array_add(notes, page__text("a rate '/s' is for each second on the clock"));
	json_object_array_add(notes, page__text(legend));
}

int page__add_timeline(struct page *page, struct breakdown *breakdown,
		       const struct aggregate *cgroups, size_t left_out, const GPtrArray *derived,
		       GError **err)
{
	const struct query *query = aggregate__query(cgroups);
	struct json_object *view = page__add_view(page, "timeline", "Over time", NULL);
	g_autoptr(GArray) tracks = tracks__new(recording__counters(query->rec), derived);
	struct json_object *names = page__array(view, "tracks");
	struct timeline timeline = { cgroups, tracks, page__array(view, "charts") };

	json_object_object_add(view, "leftOut", json_object_new_uint64(left_out));
	explain_rates(page__array(view, "notes"), tracks);
	for (guint i = 0; i < tracks->len; i++)
		json_object_array_add(names, page__text(track_at(tracks, i)->name));
	for (size_t i = 0; i < aggregate__nr_rows(cgroups); i++)
		add_chart(&timeline, breakdown__cgroup(breakdown, aggregate__row(cgroups, i)->key.cgroup));

	recording__expect_counts(query->rec, query->span);
	for (guint i = 0; i < breakdown->points->len; i++)
		if (add_point(&timeline, breakdown__point(breakdown, i), err))
			return -1;
	return 0;
}
