/* SPDX-License-Identifier: GPL-2.0 */
/* A value that is computed from the counts of one row, such as a metric. */
#ifndef PL_QUERY_DERIVED_H
#define PL_QUERY_DERIVED_H

#include "query/aggregate.h"

enum mark { MARK_ESTIMATE, MARK_THRESHOLD, NR_MARKS };

/* Embed it in a struct that has what @compute needs. */
struct derived {
	const char *name;
	const char *title;	/* in a table; by default the name */
	bool is_spare;		/* a table may drop it to fit its width */
	bool is_automatic;	/* nobody asked for it */
	const char *legend;	/* what a table says of it, or NULL */
	/* Returns NaN if the value is undefined. */
	double (*compute)(const struct derived *derived, const struct row_counts *counts);

	const char *expression, *unit, *threshold;	/* each may be NULL */
	bool can_have[NR_MARKS];
	bool (*has_mark)(const struct derived *derived, const struct row_counts *counts,
			 enum mark mark);
	/* How to compute it, for the page's metrics.js; NULL if that cannot. */
	struct json_object *(*to_json)(const struct derived *derived);
};

static inline bool derived__has_mark(const struct derived *derived,
				     const struct row_counts *counts, enum mark mark)
{
	return derived->can_have[mark] && derived->has_mark(derived, counts, mark);
}

#endif
