/* SPDX-License-Identifier: GPL-2.0 */
/* Sums samples by a query's keys, of which at least one is a key of code. */
#ifndef PL_QUERY_HISTOGRAM_H
#define PL_QUERY_HISTOGRAM_H

#include "query/samples.h"

#define MAX_CALLER_DEPTH 64

/* A row, or a caller or callee of one. Those are functions, or binaries if the rows are. */
struct hist_entry {
	const struct profile_binary *binary;	/* of its copies, the first to be sampled */
	const struct profile_location *location;	/* in its hottest source line */
	struct weight self;		/* of a caller or callee: the row's samples that came this way */
	struct weight total;		/* of a row: with the samples of all that it called */
	GPtrArray *callers;		/* from histogram__find_callers(), the heaviest first; or NULL */
	GPtrArray *callees;		/* the same, from histogram__add_callees() */
	bool is_compiled;		/* not all of its code was inlined into other functions */

	/* private */
	uint64_t hottest;		/* the period of that line */
	uint32_t task;			/* an index into the histogram's */
	bool wants_callees;
	uint32_t own_samples;		/* the head of its list in the histogram's @next_own */
	uint32_t last_sample;		/* the number of the latest that @total counts */
};

struct histogram_options {
	const char *sort;		/* NULL for the most samples first */
	bool reverse;
	unsigned int callers;		/* levels of them; there is always one */
};

struct hist_table {
	GHashTable *entries;
	GHashTable *lines;		/* the periods of an entry's source lines */
};

struct histogram {
	GPtrArray *rows;		/* sorted */

	/* private */
	struct samples *samples;
	const struct histogram_options *opts;
	int sort;
	uint32_t nr_visits;
	GArray *tasks;
	GHashTable *task_numbers, *binaries;
	uint32_t *task_of;		/* by the index of a profile's task: ours plus one, or 0 */
	struct hist_table table;	/* the rows and their callees */
	struct hist_table callers;	/* those of @with_callers */
	struct hist_entry *with_callers;
	uint32_t *next_own;		/* by a sample's index: the next of its row, plus one */
	struct hist_entry **last_rows;	/* by a location's index; a cache for deep stacks */
};

/* Fails if rows by @keys cannot be sorted by @sort. */
int histogram__check_sort(const char *sort, unsigned int keys, GError **err);

/* A filter on code selects the rows, and a row's total still counts all that it called. */
struct histogram *histogram__new(struct samples *samples, const struct histogram_options *opts,
				 GError **err);
void histogram__free(struct histogram *histogram);

/*
 * Sets @row->callers, and takes away those of the row before. All rows together can have as many
 * callers as there are samples.
 */
void histogram__find_callers(struct histogram *histogram, struct hist_entry *row);

/* Gives each of the first @nr_rows rows a tree of what it calls, @levels deep. */
int histogram__add_callees(struct histogram *histogram, size_t nr_rows, unsigned int levels,
			   GError **err);

const struct task_key *histogram__task(const struct histogram *histogram,
				       const struct hist_entry *row);

#endif
