/* SPDX-License-Identifier: GPL-2.0 */
/* Where the CPUs' raw counts went. */
#ifndef PL_QUERY_BALANCE_H
#define PL_QUERY_BALANCE_H

#include <json.h>

#include "store/counters.h"

/* The kinds of enum balance_kind, and then these. All others together make BALANCE_TOTAL. */
enum {
	BALANCE_ROWS = NR_BALANCE_KINDS,
	BALANCE_FILTERED,
	NR_BALANCE_LINES
};

struct balance {
	unsigned int nr_values;
	uint64_t values[];
};

/* Free it with g_free(). */
struct balance *balance__new(const struct counter_set *counters);
void balance__add(struct balance *sum, const struct balance *more);

#define balance__line(balance, line) ((balance)->values + (line) * (balance)->nr_values)

const char *balance__line_name(int line);
bool balance__line_is_zero(const struct balance *balance, int line);
bool balance__is_exact(const struct balance *balance);
struct json_object *balance__to_json(const struct balance *balance,
				     const struct counter_set *counters);

#endif
