/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of addresses, of which a later one replaces what it covers of earlier ones. */
#ifndef PL_BASE_RANGES_H
#define PL_BASE_RANGES_H

#include <glib.h>
#include <stdint.h>

struct range {
	uint64_t start, end;
	uint64_t offset;	/* of @start in @object; it follows when the range is cut */
	void *object;
};

/* They are a sorted GArray, which g_array_copy() copies and g_array_unref() frees. */
GArray *ranges__new(void);
void ranges__insert(GArray *ranges, const struct range *range);
const struct range *ranges__find(const GArray *ranges, uint64_t addr);

#endif
