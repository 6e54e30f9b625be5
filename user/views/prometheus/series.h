/* SPDX-License-Identifier: GPL-2.0 */
/* The totals behind the series of one cgroup, or one kind of balance. None ever goes down. */
#ifndef PL_VIEWS_PROMETHEUS_SERIES_H
#define PL_VIEWS_PROMETHEUS_SERIES_H

#include "store/counters.h"

struct event_total {
	uint64_t count;		/* the sum of the intervals' estimates */
	uint64_t counted_ns;
	uint64_t pending_ns;	/* on a CPU since it was last counted, and in no estimate yet */
	bool known;
};

struct series {
	char *labels;
	uint64_t on_cpu;
	struct event_total *events;
	uint64_t *values;	/* of the present interval */
	uint64_t *totals;	/* the values of all the earlier ones */

	uint64_t cgroup;	/* the latest with this path */
	uint64_t ended;		/* when that was removed or renamed */
};

/* Takes ownership of @labels. */
struct series *series__new(char *labels, const struct counter_set *set);
void series__free(void *series);

/* Adds the present interval to the totals, and empties it. */
void series__close_interval(struct series *series, const struct counter_set *set);

/* The metrics @prefix + "cpu_seconds_total" and the rest, for each struct series of @all. */
void series__print(GString *out, const char *prefix, const GPtrArray *all,
		   const struct counter_set *set);

/* How many lines series__print() writes for each. */
unsigned int series__nr_lines(const struct counter_set *set);

void print_heading(GString *out, const char *prefix, const char *name, const char *help);
void print_seconds(GString *out, uint64_t ns);

#endif
