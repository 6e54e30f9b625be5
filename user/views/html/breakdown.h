/* SPDX-License-Identifier: GPL-2.0 */
/*
 * So that its reader can select times and cgroups, a page has its amounts broken down by both.
 * Time is divided into points, each of one or more intervals. A cell has the amounts of one row of a
 * view in one cgroup at one point, and the page's scripts sum the cells that are selected.
 */
#ifndef PL_VIEWS_HTML_BREAKDOWN_H
#define PL_VIEWS_HTML_BREAKDOWN_H

#include "query/balance.h"
#include "query/query.h"
#include "views/html/page.h"

/* With more intervals than this, each point sums several. */
#define POINTS_MAX 600

struct breakdown {
	GArray *points;		/* of struct span */

	/* private */
	struct json_object *points_json, *cgroups;
	GHashTable *places;
};

#define breakdown__point(breakdown, i) g_array_index((breakdown)->points, struct span, i)

/* Adds "points", "step" and "cgroups" to @page. */
void breakdown__init(struct breakdown *breakdown, struct page *page, const struct query *query);
void breakdown__release(struct breakdown *breakdown);

#define __release_breakdown __attribute__((cleanup(breakdown__release)))

/* Marks the point if something was lost then. @balance may be NULL, as for caveats__init(). */
int breakdown__check(struct breakdown *breakdown, struct recording *rec, guint point,
		     const struct balance *balance, GError **err);

/* The place of @cgroup in the page's list, which has it after its ancestors. */
unsigned int breakdown__cgroup(struct breakdown *breakdown, const struct cgroup *cgroup);

#endif
