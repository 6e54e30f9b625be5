/* SPDX-License-Identifier: GPL-2.0 */
/* What can be plotted over time: CPUs in use, each event's rate, and each metric. */
#ifndef PL_VIEWS_REPORT_MEASURES_H
#define PL_VIEWS_REPORT_MEASURES_H

#include "views/report/report.h"

struct measure {
	char *name;
	const struct recorded_event *event;	/* with neither, the time on a CPU */
	const struct derived *derived;
};

struct reading {
	double value;		/* NaN if it was not counted, or is undefined */
	bool estimated;
};

/* An array of struct measure. @derived may be NULL. */
GArray *measures__new(const struct counter_set *counters, const GPtrArray *derived);

#define MEASURE_CPUS 0
#define measure_at(measures, i) (&g_array_index(measures, struct measure, i))

/*
 * For each row of @rows in turn, each measure as @part has it: an aggregate by the same key, of
 * fewer intervals. A cgroup's are its subtree's. Free the result with g_free().
 */
struct reading *measures__read(const GArray *measures, const struct aggregate *rows,
			       const struct aggregate *part);

#endif
