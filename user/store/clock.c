// SPDX-License-Identifier: GPL-2.0
/* Converts a recording's times to those of the wall clock, and finds what --time selects. */
#include "base/error.h"
#include "base/wall_clock.h"
#include "store/reader.h"

static int64_t on_clock(uint64_t time, int64_t offset)
{
	return offset ? time + offset : 0;
}

struct clock_interval recording__interval_clock(const struct recording *rec, size_t index)
{
	const struct stored_interval *interval = interval_at(rec, index);

	return (struct clock_interval){ on_clock(interval->time.start, interval->start_offset),
					on_clock(interval->time.end, interval->end_offset) };
}

int64_t recording__clock(const struct recording *rec, uint64_t time)
{
	const struct stored_interval *interval;
	size_t low = 0, high = rec->intervals->len;

	if (!high)
		return 0;
	/* Find the last interval that starts at or before @time. */
	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (interval_at(rec, middle)->time.start <= time)
			low = middle;
		else
			high = middle;
	}
	interval = interval_at(rec, low);
	return on_clock(time, time < interval->time.end ? interval->start_offset :
							  interval->end_offset);
}

int64_t recording__clock_step(const struct recording *rec, size_t index)
{
	const struct stored_interval *interval = interval_at(rec, index);

	return (uint64_t)interval->end_offset - interval->start_offset;
}

static double seconds_at(const struct recording *rec, uint64_t time)
{
	return (int64_t)(time - rec->start) / 1e9;
}

/* "2.000 s", followed by the clock if it is known. */
static char *describe_time(const struct recording *rec, uint64_t time, int64_t clock)
{
	g_autofree char *text = wall_clock__format(clock, CLOCK_STYLE_DATED);

	return text ? g_strdup_printf("%.3f s (%s)", seconds_at(rec, time), text) :
		      g_strdup_printf("%.3f s", seconds_at(rec, time));
}

char *recording__describe_start(const struct recording *rec, size_t index)
{
	return describe_time(rec, interval_at(rec, index)->time.start,
			     recording__interval_clock(rec, index).start);
}

char *recording__describe_end(const struct recording *rec, size_t index)
{
	return describe_time(rec, interval_at(rec, index)->time.end,
			     recording__interval_clock(rec, index).end);
}

/* @next is the first interval after the range. */
static int fail_empty(const struct recording *rec, size_t next, GError **err)
{
	size_t nr = rec->intervals->len;
	bool in_gap = next && next < nr;
	g_autofree char *from = in_gap ? recording__describe_end(rec, next - 1) :
					 recording__describe_start(rec, 0);
	g_autofree char *to = in_gap ? recording__describe_start(rec, next) :
				       recording__describe_end(rec, nr - 1);

	return fail(err, "--time: nothing was recorded then; %s %s from %s to %s", rec->name,
		    in_gap ? "has a gap" : "runs", from, to);
}

/* The clock may have been set at any moment of an interval, so both of its readings count. */
static bool overlaps(const struct stored_interval *interval, struct clock_interval range)
{
	const int64_t offsets[] = { interval->start_offset, interval->end_offset };

	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
		if (on_clock(interval->time.start, offsets[i]) < range.end &&
		    on_clock(interval->time.end, offsets[i]) > range.start)
			return true;
	return false;
}

static struct span next_overlap(const struct recording *rec, size_t from,
				struct clock_interval range)
{
	struct span span = { .first = from };

	while (span.first < rec->intervals->len && !overlaps(interval_at(rec, span.first), range))
		span.first++;
	span.end = span.first;
	while (span.end < rec->intervals->len && overlaps(interval_at(rec, span.end), range))
		span.end++;
	return span;
}

static int find_on_clock(const struct recording *rec, const struct time_range *range,
			 struct span *span, GError **err)
{
	struct clock_interval clock = time_range__on_clock(range, rec->clock);
	struct span again;
	size_t next = 0;

	if (!rec->clock.end)
		return fail(err, "--time: %s does not say what the clock showed; give seconds from its start",
			    rec->name);
	*span = next_overlap(rec, 0, clock);
	again = next_overlap(rec, span->end, clock);
	if (again.first < again.end)
		return fail(err, "--time: the clock was set back, and showed that more than once; for the first two, give %.3f,%.3f or %.3f,%.3f",
			    seconds_at(rec, interval_at(rec, span->first)->time.start) + 0.001,
			    seconds_at(rec, interval_at(rec, span->end - 1)->time.end) - 0.001,
			    seconds_at(rec, interval_at(rec, again.first)->time.start) + 0.001,
			    seconds_at(rec, interval_at(rec, again.end - 1)->time.end) - 0.001);
	if (span->first < span->end)
		return 0;
	while (next < rec->intervals->len && recording__interval_clock(rec, next).start < clock.end)
		next++;
	return fail_empty(rec, next, err);
}

int recording__find_span(const struct recording *rec, const struct time_range *range,
			 struct span *span, GError **err)
{
	uint64_t length = rec->end - rec->start;

	*span = recording__whole(rec);
	if (!span->end || range->kind == RANGE_ALL)
		return 0;
	if (range->kind == RANGE_CLOCK)
		return find_on_clock(rec, range, span, err);
	if (range->kind == RANGE_LAST)
		*span = recording__span(rec, length - MIN(length, range->length), UINT64_MAX);
	else
		*span = recording__span(rec, range->from, range->to);
	return span->first < span->end ? 0 : fail_empty(rec, span->first, err);
}
