/* SPDX-License-Identifier: GPL-2.0 */
/* What a timeline or a trace plots for each row: CPUs in use, each event's rate, and each metric. */
#ifndef PL_QUERY_TRACKS_H
#define PL_QUERY_TRACKS_H

#include "query/derived.h"

struct track {
	char *name;
	const struct recorded_event *event;	/* with neither, the track is of CPUs in use */
	const struct derived *derived;
};

struct track_value {
	double value;		/* NaN if it was not counted, or is undefined */
	bool estimated;
};

/* Returns an array of struct track. @derived may be NULL. */
GArray *tracks__new(const struct counter_set *counters, const GPtrArray *derived);

#define TRACK_CPUS 0
#define track_at(tracks, i) (&g_array_index(tracks, struct track, i))

/*
 * Returns, for each row of @rows in turn, the value of each track in @part. That is an aggregate of
 * the same query over fewer intervals. In a tree, a cgroup's values are its subtree's. Free the
 * result with g_free().
 */
struct track_value *tracks__read(const GArray *tracks, const struct aggregate *rows,
				 const struct aggregate *part);

#endif
