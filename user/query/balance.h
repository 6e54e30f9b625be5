/* SPDX-License-Identifier: GPL-2.0 */
/* The balance shows where the CPUs' raw counts went, and whether the parts add up to the total. */
#ifndef PL_QUERY_BALANCE_H
#define PL_QUERY_BALANCE_H

#include <json.h>

#include "store/recording.h"

/* A balance has a line for each enum balance_kind, and these. BALANCE_TOTAL is the sum of the rest. */
enum {
	BALANCE_ROWS = NR_BALANCE_KINDS,
	BALANCE_FILTERED,
	NR_BALANCE_LINES
};

struct balance {
	const struct counter_set *counters;
	uint64_t values[];
};

/* Free a balance with g_free(). @counters must outlive its use. */
struct balance *balance__new(const struct counter_set *counters);
/* The balance of a span with no filter, for a view that needs no rows of counts. */
struct balance *balance__read(struct recording *rec, struct span span, GError **err);
void balance__add(struct balance *sum, const struct balance *more);

#define balance__line(balance, line) ((balance)->values + (line) * (balance)->counters->nr_values)

/* The second balance: how the threads in the rows spent their lifetimes. */
struct thread_balance {
	uint64_t lifetime, on_cpu, waiting, unknown;
	bool is_exact;
};

/* Returns false for a recording without waits. */
bool balance__of_threads(const struct balance *balance, struct thread_balance *threads);

const char *balance__line_name(int line);
bool balance__line_is_zero(const struct balance *balance, int line);
bool balance__is_exact(const struct balance *balance);
struct json_object *balance__to_json(const struct balance *balance,
				     const struct counter_set *counters);

#endif
