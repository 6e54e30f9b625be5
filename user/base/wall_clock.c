// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "base/wall_clock.h"

static GDateTime *to_local(int64_t ns)
{
	g_autoptr(GDateTime) second = g_date_time_new_from_unix_local(ns / NSEC_PER_SEC);

	return g_date_time_add(second, ns % NSEC_PER_SEC / NSEC_PER_USEC);
}

char *wall_clock__format(int64_t ns, enum clock_style style)
{
	static const char *const formats[] = {
		[CLOCK_STYLE_TIME] = "%T.%f",
		[CLOCK_STYLE_DATED] = "%F %T.%f",
		[CLOCK_STYLE_ISO] = "%FT%T.%f%:z",
	};
	g_autoptr(GDateTime) time = ns > 0 ? to_local(ns) : NULL;
	char *text = time ? g_date_time_format(time, formats[style]) : NULL;

	/* GLib has a format for microseconds, but none for milliseconds. */
	if (text && style != CLOCK_STYLE_ISO)
		text[strlen(text) - 3] = '\0';
	return text;
}
