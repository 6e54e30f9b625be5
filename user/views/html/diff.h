/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_VIEWS_HTML_DIFF_H
#define PL_VIEWS_HTML_DIFF_H

#include "output/listing.h"
#include "views/diff/diff.h"

/* One page: a differential flame graph, and a table for each measure. */
int diff__print_html(const struct diff *diff, const struct listing_options *opts, FILE *out,
		     GError **err);

#endif
