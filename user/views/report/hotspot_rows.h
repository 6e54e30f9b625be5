/* SPDX-License-Identifier: GPL-2.0 */
/* Private to report/: the columns of a report of samples, and what goes in each. */
#ifndef PL_VIEWS_REPORT_HOTSPOT_ROWS_H
#define PL_VIEWS_REPORT_HOTSPOT_ROWS_H

#include "views/report/columns.h"
#include "views/report/hotspots.h"

void hotspot_rows__declare(struct listing *listing, const struct profile *profile,
			   const struct report_options *opts);

/* In a table, with the tree of its callers if that was asked for. */
void hotspot_rows__print(struct listing *listing, const struct profile *profile,
			 const struct hotspots *hotspots, const struct hotspot *row,
			 const struct moment *moment);

#endif
