/* SPDX-License-Identifier: GPL-2.0 */
/* The time that a row or a whole report covers. */
#ifndef PL_VIEWS_REPORT_MOMENT_H
#define PL_VIEWS_REPORT_MOMENT_H

#include "base/time_range.h"
#include "output/listing.h"

struct moment {
	uint64_t interval;		/* the first, counted from 1 */
	int64_t start, end;		/* nanoseconds from the start of the recording */
	struct clock_interval clock;	/* zeros if unknown */
};

/* A cell with the time of day in a table, and with ISO 8601 elsewhere. */
void listing__clock(struct listing *listing, int64_t clock);

void moment__add_clock_to_json(const struct moment *moment, struct json_object *json);
void moment__remark_clock(const struct moment *moment, struct listing *listing);

#endif
