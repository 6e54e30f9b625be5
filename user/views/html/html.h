/* SPDX-License-Identifier: GPL-2.0 */
/* --format html. */
#ifndef PL_VIEWS_HTML_HTML_H
#define PL_VIEWS_HTML_HTML_H

#include "views/diff/diff.h"
#include "views/report/report.h"

/* As report__print(), but one page with timelines, a flame graph and every kind of row. */
int report__print_html(struct recording *rec, const struct report_options *opts, FILE *out,
		       GError **err);

/* One page with a differential flame graph, and a table for each measure. */
int diff__print_html(const struct diff *diff, const struct listing_options *opts, FILE *out,
		     GError **err);

#endif
