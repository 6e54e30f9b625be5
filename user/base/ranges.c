// SPDX-License-Identifier: GPL-2.0
#include "base/ranges.h"

#define range_at(ranges, i) (&g_array_index(ranges, struct range, i))

GArray *ranges__new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct range));
}

static guint first_ending_after(const GArray *ranges, uint64_t addr)
{
	guint low = 0, high = ranges->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (range_at(ranges, middle)->end > addr)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

void ranges__insert(GArray *ranges, const struct range *range)
{
	guint first = first_ending_after(ranges, range->start), last = first, nr = 0;
	struct range parts[3];

	if (range->start >= range->end)
		return;
	while (last < ranges->len && range_at(ranges, last)->start < range->end)
		last++;

	if (first < last && range_at(ranges, first)->start < range->start) {
		parts[nr] = *range_at(ranges, first);
		parts[nr++].end = range->start;
	}
	parts[nr++] = *range;
	if (first < last && range_at(ranges, last - 1)->end > range->end) {
		parts[nr] = *range_at(ranges, last - 1);
		parts[nr].offset += range->end - parts[nr].start;
		parts[nr++].start = range->end;
	}

	if (first < last)
		g_array_remove_range(ranges, first, last - first);
	g_array_insert_vals(ranges, first, parts, nr);
}

const struct range *ranges__find(const GArray *ranges, uint64_t addr)
{
	guint i = first_ending_after(ranges, addr);

	return i < ranges->len && range_at(ranges, i)->start <= addr ? range_at(ranges, i) : NULL;
}
