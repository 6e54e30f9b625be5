/* SPDX-License-Identifier: GPL-2.0 */
/* A comparison as output. The limit on rows holds for each measure. */
#ifndef PL_VIEWS_DIFF_PRINT_H
#define PL_VIEWS_DIFF_PRINT_H

#include "output/listing.h"
#include "views/diff/diff.h"

/* For people: a table for each measure. */
int diff__print_tables(const struct diff *diff, const struct listing_options *opts, FILE *out,
		       GError **err);

/* One of them, without its title. It can fill a sheet. */
int diff__print_table(const struct diff *diff, const struct diff_measure *measure,
		      const struct listing_options *opts, FILE *out, GError **err);

/* For programs: one list of rows, in CSV or JSON. */
int diff__print_data(const struct diff *diff, const struct listing_options *opts, FILE *out,
		     GError **err);

#endif
