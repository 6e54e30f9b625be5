/* SPDX-License-Identifier: GPL-2.0 */
/* Times of the wall clock, in nanoseconds since the epoch, as text in the local time zone. */
#ifndef PL_BASE_WALL_CLOCK_H
#define PL_BASE_WALL_CLOCK_H

#include <glib.h>
#include <stdint.h>

enum clock_style {
	CLOCK_STYLE_TIME,	/* 14:03:20.123 */
	CLOCK_STYLE_DATED,	/* 2026-12-26 14:03:20.123 */
	CLOCK_STYLE_ISO,	/* 2026-12-26T14:03:20.123456+01:00 */
};

/* Returns NULL for 0, which is an unknown time. Free the result with g_free(). */
char *wall_clock__format(int64_t ns, enum clock_style style);

#endif
