/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_VIEWS_HTML_TIMELINE_H
#define PL_VIEWS_HTML_TIMELINE_H

#include "query/aggregate.h"
#include "views/html/breakdown.h"

#define TIMELINE_CGROUPS	30

/*
 * Adds a chart for each row of @cgroups, a sorted aggregate that left out @left_out more. @derived
 * may be NULL.
 */
int page__add_timeline(struct page *page, struct breakdown *breakdown,
		       const struct aggregate *cgroups, size_t left_out, const GPtrArray *derived,
		       GError **err);

#endif
