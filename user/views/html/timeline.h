/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_VIEWS_HTML_TIMELINE_H
#define PL_VIEWS_HTML_TIMELINE_H

#include "views/html/page.h"
#include "views/report/report.h"

#define TIMELINE_CGROUPS	30
/* With more intervals than this, each point sums several. */
#define TIMELINE_POINTS		600

/* A chart for each row of @cgroups, a sorted aggregate of @span that left out @left_out more. */
int page__add_timeline(struct page *page, struct recording *rec, struct span span,
		       const struct report_options *opts, const struct aggregate *cgroups,
		       size_t left_out, GError **err);

#endif
