// SPDX-License-Identifier: GPL-2.0
/* Converts a recording's times to those of the wall clock. */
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
