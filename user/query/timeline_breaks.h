/* SPDX-License-Identifier: GPL-2.0 */
/* Where time does not run on evenly: gaps between intervals, and steps of the wall clock. */
#ifndef PL_QUERY_TIMELINE_BREAKS_H
#define PL_QUERY_TIMELINE_BREAKS_H

#include <json.h>

#include "store/recording.h"

struct timeline_breaks {
	const struct recording *rec;
	GArray *gaps;		/* size_t: the interval after each */
	GArray *steps;		/* size_t: the interval in which the clock was set */
};

/* Finds those within @span. @rec must outlive the result. */
struct timeline_breaks *timeline_breaks__new(const struct recording *rec, struct span span);
void timeline_breaks__free(struct timeline_breaks *breaks);

/* Appends sentences; free them with g_free(). */
void timeline_breaks__describe(const struct timeline_breaks *breaks, GPtrArray *lines);

/* Adds the members "unrecorded" and "clock_steps". */
void timeline_breaks__add_to_json(const struct timeline_breaks *breaks, struct json_object *json);

#endif
