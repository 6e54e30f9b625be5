/* SPDX-License-Identifier: GPL-2.0 */
/* Private to query/: how an aggregate holds its rows. */
#ifndef PL_QUERY_ROWSET_H
#define PL_QUERY_ROWSET_H

#include "query/aggregate.h"

#define NO_ROW UINT32_MAX

struct aggregate {
	struct recording *rec;
	const struct counter_set *counters;
	enum aggregate_key key;
	const struct filter *filter;
	uint64_t duration;
	struct balance *balance;

	char *rows;		/* in the order in which they were first seen */
	size_t row_size;
	uint32_t nr_rows, capacity;

	/* Open addressing, of row numbers plus one: a fifth of the size of a GHashTable. */
	uint32_t *slots;
	unsigned int slot_bits;

	uint32_t *order;	/* the rows that the last sort kept */
	uint32_t nr_ordered;
};

static inline struct row *row_at(const struct aggregate *agg, uint32_t index)
{
	return (struct row *)(agg->rows + index * agg->row_size);
}

#endif
