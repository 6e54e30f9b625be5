// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/units.h"
#include "query/tracks.h"

static void clear_track(void *track)
{
	g_free(((struct track *)track)->name);
}

#define add_track(tracks, ...) g_array_append_vals(tracks, &(struct track){ __VA_ARGS__ }, 1)

GArray *tracks__new(const struct counter_set *counters, const GPtrArray *derived)
{
	GArray *tracks = g_array_new(FALSE, FALSE, sizeof(struct track));

	g_array_set_clear_func(tracks, clear_track);
	add_track(tracks, .name = g_strdup("CPUs"));
	for (unsigned int i = 0; i < counters->nr_events; i++) {
		const struct recorded_event *event = &counters->events[i];

		/* A clock's rate would repeat the first track. */
		if (!event->is_time)
			add_track(tracks, g_strconcat(event->name, "/s", NULL), .event = event);
	}
	for (guint i = 0; derived && i < derived->len; i++) {
		const struct derived *metric = derived->pdata[i];

		add_track(tracks, g_strdup(metric->title ?: metric->name), .derived = metric);
	}
	return tracks;
}

static struct track_value read_metric(const struct derived *derived, const struct row_counts *counts)
{
	return (struct track_value){
		.value = derived->compute(derived, counts),
		.estimated = derived__has_mark(derived, counts, MARK_ESTIMATE),
	};
}

/* @counts is NULL for a row that did not run. */
static struct track_value read_track(const struct track *track, const struct row_counts *counts)
{
	struct estimate estimate;

	if (!counts)
		return (struct track_value){ .value = track->derived ? NAN : 0 };
	if (track->derived)
		return read_metric(track->derived, counts);
	if (!track->event)
		return (struct track_value){
			.value = (double)counts->values[VALUE_ON_CPU] / counts->duration
		};

	estimate = recorded_event__estimate(track->event, counts->values);
	if (!estimate.counted)
		return (struct track_value){ .value = NAN };
	return (struct track_value){
		.value = (double)estimate.count * NSEC_PER_SEC / counts->duration,
		.estimated = estimate.coverage < 1,
	};
}

struct track_value *tracks__read(const GArray *tracks, const struct aggregate *rows,
				 const struct aggregate *part)
{
	struct track_value *values = g_new(struct track_value, aggregate__nr_rows(rows) * tracks->len);
	unsigned int keys = aggregate__query(rows)->keys;
	g_autoptr(GHashTable) by_row = tuples__new();

	for (size_t i = 0; i < aggregate__nr_rows(part); i++) {
		struct tuple identity = task_key__identity(&aggregate__row(part, i)->key, keys);
		struct row_counts counts = aggregate__subtree(part, aggregate__row(part, i));

		tuples__intern(by_row, &identity, &counts, sizeof(counts));
	}
	for (size_t i = 0; i < aggregate__nr_rows(rows); i++) {
		struct tuple identity = task_key__identity(&aggregate__row(rows, i)->key, keys);
		const struct row_counts *counts = g_hash_table_lookup(by_row, &identity);

		for (guint m = 0; m < tracks->len; m++)
			values[i * tracks->len + m] = read_track(track_at(tracks, m), counts);
	}
	return values;
}
