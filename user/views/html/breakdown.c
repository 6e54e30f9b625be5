// SPDX-License-Identifier: GPL-2.0
#include "query/caveats.h"
#include "views/html/breakdown.h"

/* A step of the clock that is smaller than this does not end a point. */
#define CLOCK_STEP_NS 500000000

/* Whether interval @i follows the one before it, without a gap and without a step of the clock. */
static bool follows_on(const struct recording *rec, size_t i)
{
	struct interval before = recording__interval(rec, i - 1);
	int64_t passed = recording__interval_clock(rec, i).start -
			 recording__interval_clock(rec, i - 1).start;

	return recording__interval(rec, i).start == before.end &&
	       (!passed || ABS(passed - (int64_t)(before.end - before.start)) < CLOCK_STEP_NS);
}

static struct json_object *point_to_json(const struct recording *rec, struct span span)
{
	int64_t start = recording__interval(rec, span.first).start - recording__start(rec);
	int64_t end = recording__interval(rec, span.end - 1).end - recording__start(rec);
	int64_t clock = recording__interval_clock(rec, span.first).start;
	struct json_object *point = json_object_new_object(), *ends;

	json_object_object_add(point, "start", listing__json_seconds(start));
	json_object_object_add(point, "end", listing__json_seconds(end));
	json_object_object_add(point, "duration", json_object_new_uint64(recording__duration(rec, span)));
	if (!clock)
		return point;
	ends = page__array(point, "clock");
	json_object_array_add(ends, listing__json_seconds(clock));
	json_object_array_add(ends, listing__json_seconds(recording__interval_clock(rec, span.end - 1).end));
	return point;
}

void breakdown__init(struct breakdown *breakdown, struct page *page, const struct query *query)
{
	size_t step = (query->span.end - query->span.first + POINTS_MAX - 1) / POINTS_MAX;
	struct span point = { .end = query->span.first };

	*breakdown = (struct breakdown){
		.points = g_array_new(FALSE, FALSE, sizeof(struct span)),
		.points_json = page__array(page__data(page), "points"),
		.cgroups = page__array(page__data(page), "cgroups"),
		.places = g_hash_table_new(NULL, NULL),
	};
	json_object_object_add(page__data(page), "step", json_object_new_uint64(step));
	while (point.end < query->span.end) {
		point = (struct span){ point.end, point.end + 1 };
		while (point.end < MIN(point.first + step, query->span.end) &&
		       follows_on(query->rec, point.end))
			point.end++;
		g_array_append_val(breakdown->points, point);
		json_object_array_add(breakdown->points_json, point_to_json(query->rec, point));
	}
}

void breakdown__release(struct breakdown *breakdown)
{
	g_clear_pointer(&breakdown->points, g_array_unref);
	g_clear_pointer(&breakdown->places, g_hash_table_unref);
}

int breakdown__check(struct breakdown *breakdown, struct recording *rec, guint point,
		     const struct balance *balance, GError **err)
{
	struct caveats caveats __release_caveats = {};

	if (caveats__init(&caveats, rec, breakdown__point(breakdown, point), balance, err))
		return -1;
	if (caveats.in_span)
		json_object_object_add(json_object_array_get_idx(breakdown->points_json, point), "lost",
				       json_object_new_boolean(true));
	return 0;
}

static unsigned int place_of(const struct breakdown *breakdown, const struct cgroup *cgroup)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(breakdown->places, cgroup));
}

static void add_cgroup(struct breakdown *breakdown, const struct cgroup *cgroup)
{
	struct json_object *json = json_object_new_object();
	g_autofree char *label = cgroup__label(cgroup);

	json_object_object_add(json, "path", page__text(cgroup->path));
	json_object_object_add(json, "label", page__text(label));
	json_object_object_add(json, "removed", json_object_new_boolean(cgroup->removed != 0));
	json_object_object_add(json, "parent", !cgroup->parent ? NULL :
			       json_object_new_uint64(place_of(breakdown, cgroup->parent)));
	g_hash_table_insert(breakdown->places, (void *)cgroup,
			    GUINT_TO_POINTER(json_object_array_length(breakdown->cgroups)));
	json_object_array_add(breakdown->cgroups, json);
}

unsigned int breakdown__cgroup(struct breakdown *breakdown, const struct cgroup *cgroup)
{
	g_autoptr(GSList) missing = NULL;

	for (const struct cgroup *at = cgroup; at && !g_hash_table_contains(breakdown->places, at);
	     at = at->parent)
		missing = g_slist_prepend(missing, (void *)at);
	for (const GSList *link = missing; link; link = link->next)
		add_cgroup(breakdown, link->data);
	return place_of(breakdown, cgroup);
}
