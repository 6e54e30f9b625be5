/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_VIEWS_HTML_REPORT_H
#define PL_VIEWS_HTML_REPORT_H

#include "views/report/report.h"

/* As report__print(), but one page with every kind of row, timelines and a flame graph. */
int report__print_html(struct recording *rec, const struct report_options *opts, FILE *out,
		       GError **err);

#endif
