/* SPDX-License-Identifier: GPL-2.0 */
/* A comparison as output. The limit on rows holds for each measure. */
#ifndef PL_VIEWS_DIFF_PRINT_H
#define PL_VIEWS_DIFF_PRINT_H

#include "output/listing.h"
#include "views/diff/diff.h"

/* A table for each measure. */
int diff__print_tables(const struct diff *diff, const struct listing_options *opts, FILE *out,
		       GError **err);

/* One of those tables, without its title. It can fill a sheet. */
int diff__print_table(const struct diff *diff, const struct diff_measure *measure,
		      const struct listing_options *opts, FILE *out, GError **err);

/* One list of the rows of all measures, in CSV or JSON. */
int diff__print_data(const struct diff *diff, const struct listing_options *opts, FILE *out,
		     GError **err);

/* The rest is shared with the page. */
extern const char *const verdict_names[];	/* NULL for VERDICT_NONE */

/* "new", "vanished" or "both". */
const char *diff_row__status(const struct diff_row *row);

/* Free it with g_free(). */
char *diff_measure__title(const struct diff_measure *measure);

/* Appends sentences on what was compared, and on how far to trust it. */
void diff__explain(const struct diff *diff, GPtrArray *lines);

#endif
