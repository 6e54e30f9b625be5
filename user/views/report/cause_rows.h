/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of --delays and --wakers. */
#ifndef PL_VIEWS_REPORT_CAUSE_ROWS_H
#define PL_VIEWS_REPORT_CAUSE_ROWS_H

#include "views/report/columns.h"

/* Checks the options that go with those two. @counters may be NULL if they are not known yet. */
int cause_rows__check(const struct report_options *opts, const struct counter_set *counters,
		      GError **err);

void cause_rows__add_columns(struct listing *listing, const struct report_options *opts,
			     unsigned int keys);

/* Also adds the query's counts to @balance. */
int cause_rows__print(struct listing *listing, const struct report_options *opts,
		      const struct query *query, const struct moment *moment,
		      struct balance *balance, GError **err);

void cause_rows__explain(struct listing *listing, const struct report_options *opts,
			 const struct balance *balance);

#endif
