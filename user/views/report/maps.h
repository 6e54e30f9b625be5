/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the mappings of a recording, or their files. */
#ifndef PL_VIEWS_REPORT_MAPS_H
#define PL_VIEWS_REPORT_MAPS_H

#include "output/listing.h"
#include "query/filter.h"

struct maps_options {
	struct listing_options listing;
	struct filter filter;	/* only its pids, tids and comms apply */
	bool files;		/* a row for each distinct file, instead of each mapping */
};

int maps__print(struct recording *rec, const struct maps_options *opts, FILE *out, GError **err);

#endif
