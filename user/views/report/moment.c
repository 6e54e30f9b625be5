// SPDX-License-Identifier: GPL-2.0
#include "base/wall_clock.h"
#include "views/report/moment.h"

void listing__clock(struct listing *listing, int64_t clock)
{
	g_autofree char *text = wall_clock__format(clock, listing__format(listing) == FORMAT_TABLE ?
							  CLOCK_STYLE_TIME : CLOCK_STYLE_ISO);

	listing__text(listing, text);
}

static struct json_object *clock_to_json(int64_t clock)
{
	g_autofree char *text = wall_clock__format(clock, CLOCK_STYLE_ISO);

	return text ? json_object_new_string(text) : NULL;
}

void moment__add_clock_to_json(const struct moment *moment, struct json_object *json)
{
	json_object_object_add(json, "start_clock", clock_to_json(moment->clock.start));
	json_object_object_add(json, "end_clock", clock_to_json(moment->clock.end));
}

void moment__remark_clock(const struct moment *moment, struct listing *listing)
{
	g_autofree char *start = wall_clock__format(moment->clock.start, CLOCK_STYLE_ISO);
	g_autofree char *end = wall_clock__format(moment->clock.end, CLOCK_STYLE_ISO);

	if (start && end)
		listing__remark(listing, "by the clock, from %s to %s", start, end);
	else if (moment->interval)
		listing__remark(listing, "the recording does not say what the clock showed");
}
