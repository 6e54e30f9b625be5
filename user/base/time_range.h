/* SPDX-License-Identifier: GPL-2.0 */
/* The argument of --time. */
#ifndef PL_BASE_TIME_RANGE_H
#define PL_BASE_TIME_RANGE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum time_range_kind {
	RANGE_ALL,
	RANGE_ELAPSED,		/* 2,5.5 */
	RANGE_LAST,		/* last 10m */
	RANGE_CLOCK,		/* 14:03,14:05 or 2026-12-26T14:03:20Z */
};

/* A time as it was typed. Without a date, it names a different moment on each day. */
struct clock_time {
	bool given;
	int year, month, day;		/* 0 for a time of day */
	int hour, minute;
	uint64_t ns;			/* into the minute */
	uint64_t precision;		/* its last field's unit, in nanoseconds */
	char zone[sizeof("+01:00")];	/* empty for the local time zone */
};

struct time_range {
	enum time_range_kind kind;
	uint64_t from, to;		/* RANGE_ELAPSED: nanoseconds from the start */
	uint64_t length;		/* RANGE_LAST */
	struct clock_time start, end;	/* RANGE_CLOCK */
	bool is_single;			/* it is the day, minute or second that @start names */
};

/* Nanoseconds since the epoch. */
struct clock_interval {
	int64_t start, end;
};

int time_range__parse(const char *text, struct time_range *range, GError **err);

/*
 * Dates a RANGE_CLOCK. A time of day is taken on the last day on which the range starts before the
 * end of @recorded.
 */
struct clock_interval time_range__on_clock(const struct time_range *range,
					   struct clock_interval recorded);

#endif
