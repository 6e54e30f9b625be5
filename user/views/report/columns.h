/* SPDX-License-Identifier: GPL-2.0 */
/* Private to report/: which columns a report of counts has, and what goes in each. */
#ifndef PL_VIEWS_REPORT_COLUMNS_H
#define PL_VIEWS_REPORT_COLUMNS_H

#include "views/report/moment.h"
#include "views/report/report.h"

struct columns;

struct columns *columns__new(struct listing *listing, const struct counter_set *counters,
			     unsigned int keys, const struct report_options *opts);
void columns__free(struct columns *columns);

int columns__print_row(struct columns *columns, const struct moment *moment,
		       const struct aggregate *agg, const struct row *row, GError **err);

/* After the rows: what the marks mean, and for JSON how each derived column is defined. */
void columns__explain(const struct columns *columns);

/* Prints one line of the balance, in a table only. */
void columns__print_balance(struct columns *columns, const char *label, const uint64_t *values);

#endif
