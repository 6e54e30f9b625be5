/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of the current interval, summed over its snapshots. */
#ifndef PL_RECORD_COUNTS_H
#define PL_RECORD_COUNTS_H

#include "record/outfile.h"
#include "source/event.h"

struct counts;

/* Without @per_cpu, only the balance is kept for each CPU. */
struct counts *counts__new(struct outfile *outfile, const struct counter *counters,
			   unsigned int nr_counters, bool per_cpu);
void counts__free(struct counts *counts);

/* @thread is an id, or 0 in a recording of cgroups only. @cpu may be NO_CPU. */
void counts__add(struct counts *counts, uint64_t thread, uint64_t cgroup, int cpu,
		 const struct amounts *amounts);

/* The same, for a caller that keeps the row's @values and writes them itself. */
void counts__add_to(struct counts *counts, uint64_t *values, int cpu, const struct amounts *amounts);

/* How many values such a row has. It is 0 if all rows must be kept here, as with waits. */
unsigned int counts__nr_plain_values(const struct counts *counts);

/* For a thread or cgroup that the run does not follow. */
void counts__add_other(struct counts *counts, int cpu, const struct amounts *amounts);
void counts__add_cpu(struct counts *counts, const struct cpu_event *event);

/* Writes the interval's counts and balance, and starts the next interval. */
void counts__end_interval(struct counts *counts);

#endif
