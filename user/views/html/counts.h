/* SPDX-License-Identifier: GPL-2.0 */
/* What a page needs to make its tables of counts again for a selection. */
#ifndef PL_VIEWS_HTML_COUNTS_H
#define PL_VIEWS_HTML_COUNTS_H

#include "views/html/breakdown.h"
#include "views/report/report.h"

/* A table whose cells have more numbers than this does not follow the selection. */
#define CGROUP_NUMBERS_MAX	4000000
#define TASK_NUMBERS_MAX	1000000

/* Adds "counters" to @page: how to read raw values, and the balance at each point. */
int page__add_counters(struct page *page, struct breakdown *breakdown, const struct query *query,
		       const struct report_options *opts, GError **err);

/* Adds "counts" to the view of a table of @query, unless they are too many. */
int page__add_count_cells(struct json_object *view, struct breakdown *breakdown,
			  const struct query *query, GError **err);

#endif
