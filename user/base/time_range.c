// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/time_range.h"
#include "base/units.h"

#define NSEC_PER_MINUTE	(60 * NSEC_PER_SEC)
#define NSEC_PER_DAY	(24 * 60 * NSEC_PER_MINUTE)

/* Nanoseconds since the epoch overflow in 2262. */
#define FIRST_YEAR	1970
#define LAST_YEAR	2200

#define EXAMPLES "such as 2,5.5 or 14:03,14:05 or 2026-12-26T14:03:20Z or 'last 10m'"

#define DATE	"(?<year>\\d{4})-(?<month>\\d\\d)-(?<day>\\d\\d)"
#define SECOND	"(?<second>\\d\\d(?:\\.\\d{1,9})?)"
#define ZONE	"(?<zone>Z|UTC|[-+](?:[01]\\d|2[0-3])(?::?[0-5]\\d)?)"
#define TIME	"(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::" SECOND ")? ?" ZONE "?"
#define STAMP	"(?<year>\\d{4})(?<month>\\d\\d)(?<day>\\d\\d)T(?<hour>\\d\\d)(?<minute>\\d\\d)" SECOND

/* ISO 8601, also in the form without separators that the names of rotated files have. */
static const char clock_pattern[] =
	"(?J)^(?:" DATE "(?:[T ]|$))?(?:" TIME ")?$|^" STAMP ZONE "?$";

static const char last_pattern[] =
	"^(?:the +)?(?:last|past)[ -]*(?<amount>[\\d.]*) *(?<unit>[a-z]*)$";

static GMatchInfo *match(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	GMatchInfo *info = NULL;

	if (!g_regex_match(regex, text, 0, &info))
		g_clear_pointer(&info, g_match_info_free);
	return info;
}

static char *field(const GMatchInfo *info, const char *name)
{
	return g_match_info_fetch_named(info, name) ?: g_strdup("");
}

static int number(const GMatchInfo *info, const char *name)
{
	g_autofree char *digits = field(info, name);

	return g_ascii_strtoull(digits, NULL, 10);
}

static bool looks_like_clock(const char *text)
{
	return g_ascii_isdigit(*text) && strpbrk(text, ":-Tt");
}

static int parse_clock(const char *text, struct clock_time *time, GError **err)
{
	g_autofree char *year = NULL, *hour = NULL, *second = NULL, *zone = NULL;
	g_autoptr(GMatchInfo) info = NULL;

	if (!*text)
		return 0;
	info = match(clock_pattern, text);
	if (!info)
		return fail(err, "'%s' is not a time such as 14:03, 14:03:20.5 or 2026-12-26T14:03:20Z",
			    text);
	year = field(info, "year");
	hour = field(info, "hour");
	second = field(info, "second");
	zone = field(info, "zone");
	*time = (struct clock_time){
		.given = true,
		.year = number(info, "year"), .month = number(info, "month"),
		.day = number(info, "day"), .hour = number(info, "hour"),
		.minute = number(info, "minute"),
		.precision = strchr(second, '.') ? 1 : *second ? NSEC_PER_SEC :
			     *hour ? NSEC_PER_MINUTE : NSEC_PER_DAY,
	};
	g_strlcpy(time->zone, g_ascii_isalpha(*zone) ? "Z" : zone, sizeof(time->zone));
	if (*second && duration__parse(second, NSEC_PER_SEC, &time->ns, err))
		return -1;

	if (time->hour > 23 || time->minute > 59 || time->ns >= NSEC_PER_MINUTE)
		return fail(err, "'%s' is not a time from 00:00:00 to 23:59:59", text);
	if (*year && (time->year < FIRST_YEAR || time->year > LAST_YEAR || time->month > 12 ||
		      !g_date_valid_dmy(time->day, time->month, time->year)))
		return fail(err, "'%s' is not a date from %d to %d, in the order year-month-day",
			    text, FIRST_YEAR, LAST_YEAR);
	return 0;
}

/* @time on its own date, or else on the date of @near. Then @days are added to that date. */
static int64_t on_day(const struct clock_time *time, int64_t near, int days)
{
	g_autoptr(GTimeZone) zone = *time->zone ? g_time_zone_new_identifier(time->zone) :
						  g_time_zone_new_local();
	g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(
		CLAMP(near / (int64_t)NSEC_PER_SEC, 0, (LAST_YEAR - FIRST_YEAR) * 366LL * 86400));
	g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
	g_autoptr(GDateTime) result = NULL;
	int year = time->year, month = time->month, day = time->day;
	GDate date;

	if (!year)
		g_date_time_get_ymd(local, &year, &month, &day);
	g_date_clear(&date, 1);
	g_date_set_dmy(&date, day, month, year);
	g_date_set_julian(&date, g_date_get_julian(&date) + days);
	result = g_date_time_new(zone, g_date_get_year(&date), g_date_get_month(&date),
				 g_date_get_day(&date), time->hour, time->minute, 0);
	return g_date_time_to_unix(result) * NSEC_PER_SEC + time->ns;
}

static int64_t last_before(const struct clock_time *time, int64_t limit)
{
	int64_t ns = on_day(time, limit, 0);

	return time->year || ns < limit ? ns : on_day(time, limit, -1);
}

static int64_t first_after(const struct clock_time *time, int64_t limit)
{
	int64_t ns = on_day(time, limit, 0);

	return time->year || ns > limit ? ns : on_day(time, limit, 1);
}

struct clock_interval time_range__on_clock(const struct time_range *range,
					   struct clock_interval recorded)
{
	const struct clock_time *start = &range->start, *end = &range->end;
	struct clock_interval clock = { 0, INT64_MAX };

	if (!start->given) {
		clock.end = last_before(end, recorded.end);
		if (clock.end <= recorded.start)
			clock.end = first_after(end, recorded.start);
		return clock;
	}
	clock.start = last_before(start, end->year ? on_day(end, 0, 0) : recorded.end);
	if (end->given)
		clock.end = first_after(end, clock.start);
	/* Not every day has 24 hours. */
	else if (range->is_single && start->precision == NSEC_PER_DAY)
		clock.end = on_day(start, 0, 1);
	else if (range->is_single)
		clock.end = clock.start + start->precision;
	return clock;
}

static int parse_last(const GMatchInfo *info, const char *text, struct time_range *range,
		      GError **err)
{
	static const struct {
		const char *word;
		uint64_t seconds;
	} units[] = { { "seconds", 1 }, { "secs", 1 }, { "minutes", 60 }, { "mins", 60 },
		      { "hours", 3600 }, { "days", 86400 } };
	g_autofree char *amount = field(info, "amount"), *unit = field(info, "unit");
	g_autofree char *duration = NULL;
	uint64_t bare_ns = NSEC_PER_SEC;
	bool is_empty = !*amount && !*unit;

	for (size_t i = 0; *unit && i < G_N_ELEMENTS(units); i++) {
		if (!g_ascii_strncasecmp(unit, units[i].word, strlen(unit))) {
			bare_ns *= units[i].seconds;
			*unit = '\0';
		}
	}
	duration = g_strconcat(*amount ? amount : "1", unit, NULL);
	range->kind = RANGE_LAST;
	if (is_empty || duration__parse(duration, bare_ns, &range->length, NULL) || !range->length)
		return fail(err, "'%s' needs a length above 0, as in 'last 10m' or 'last 2 hours'",
			    text);
	return 0;
}

static int parse_clocks(char **ends, const char *text, struct time_range *range, GError **err)
{
	range->kind = RANGE_CLOCK;
	range->is_single = !ends[1];
	if (parse_clock(ends[0], &range->start, err) || parse_clock(ends[1] ?: "", &range->end, err))
		return -1;
	if ((range->start.year && range->end.year &&
	     on_day(&range->end, 0, 0) <= on_day(&range->start, 0, 0)) || !g_strcmp0(ends[0], ends[1]))
		return fail(err, "'%s' does not end after it starts", text);
	return 0;
}

int time_range__parse(const char *text, struct time_range *range, GError **err)
{
	g_auto(GStrv) ends = g_strsplit(text, ",", -1);
	unsigned int nr = g_strv_length(ends);
	g_autoptr(GMatchInfo) last = NULL;

	*range = (struct time_range){ .kind = RANGE_ELAPSED, .to = UINT64_MAX };
	for (unsigned int i = 0; i < nr; i++)
		g_strstrip(ends[i]);
	last = nr == 1 ? match(last_pattern, ends[0]) : NULL;
	if (last)
		return parse_last(last, text, range, err);
	if ((nr == 1 || nr == 2) && (looks_like_clock(ends[0]) || looks_like_clock(ends[nr - 1])))
		return parse_clocks(ends, text, range, err);
	if (nr != 2)
		return fail(err, "'%s' is not a range " EXAMPLES, text);

	if ((*ends[0] && duration__parse(ends[0], NSEC_PER_SEC, &range->from, err)) ||
	    (*ends[1] && duration__parse(ends[1], NSEC_PER_SEC, &range->to, err)))
		return -1;
	if (range->to <= range->from)
		return fail(err, "'%s' does not end after it starts", text);
	if (!range->from && !*ends[1])
		range->kind = RANGE_ALL;
	return 0;
}
