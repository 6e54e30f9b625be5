/* SPDX-License-Identifier: GPL-2.0 */
/* The comparison of old runs with new ones, in memory. print.h shows it. */
#ifndef PL_VIEWS_DIFF_DIFF_H
#define PL_VIEWS_DIFF_DIFF_H

#include "metrics/selection.h"
#include "views/diff/line_pairs.h"

/* Ids of threads and processes mean nothing in another run. */
#define DIFF_KEYS (BY_CGROUP | BY_COMM | CODE_KEYS | BY_CPU)

#define DIFF_SORT_NAMES "change|percent|old|new|name"

enum diff_sort { SORT_CHANGE, SORT_PERCENT, SORT_OLD, SORT_NEW, SORT_NAME, SORT_DEFAULT };

/* The name of the measure that samples make. */
#define SAMPLES_MEASURE "samples"

struct diff_options {
	GPtrArray *paths[NR_SIDES];
	unsigned int by;		/* keys, or BY_DEFAULT */
	enum diff_sort sort;
	GPtrArray *measures;		/* their names; none for all */
	const struct metric_options *metrics;
	const struct filter *filter;
	double fail_above;		/* a fraction; NaN for no limit */
};

/* A field is NULL if the keys do not give it, or if it was lost. */
struct diff_key {
	const char *cgroup, *comm, *cpu;
	const char *code_name;		/* of the binary, the function, the line or the instruction */
	const struct binary_pair *binary;
	const char *symbol;
	const struct function_pair *function;
	enum code_fate code;
	const struct line_pair *line;
	/* For one instruction: where it is, in the new build if that was sampled. */
	const struct profile_location *location;
	uint64_t offset;		/* in its symbol, or without one in its file */
};

enum verdict { VERDICT_NONE, VERDICT_SAME, VERDICT_UNCLEAR, VERDICT_MORE, VERDICT_LESS };

/* One side of a row. Each number is a mean over the runs. */
struct diff_amount {
	double value;			/* NaN if it was not counted, or is undefined */
	double samples;
	double weight;			/* the value, or for a metric the time on a CPU */
	double sampling_variance;	/* of one run's value, if samples fell at random */
	unsigned int runs;		/* that have a value */
	bool present;
};

struct diff_row {
	const struct diff_key *key;	/* NULL for a total */
	struct diff_amount side[NR_SIDES];
	double change;
	double ratio;			/* of the change to the old value; NaN if that is 0 */
	double low, high, p;		/* as in struct inference; NaN without a verdict */
	enum verdict verdict;
	bool estimated;			/* scaled for multiplexing */
	bool failed;			/* above the limit */
	double values[];		/* for each run */
};

enum measure_kind { MEASURE_COUNTER, MEASURE_METRIC, MEASURE_SAMPLES };

/* What is compared: one event's counts, one metric, or the events that samples stand for. */
struct diff_measure {
	enum measure_kind kind;
	const char *name;
	const char *event;		/* that was sampled */
	const char *unit;		/* or NULL */
	bool is_time;			/* in nanoseconds */
	bool named;			/* in the options */
	GPtrArray *rows;		/* sorted */
	struct diff_row *total;

	/* private */
	GHashTable *by_key;
};

struct diff {
	const struct diff_options *opts;
	unsigned int by;
	struct runs runs;
	GPtrArray *measures;
	GPtrArray *warnings;		/* sentences on binaries whose offsets may not match */
	GPtrArray *notes;		/* sentences on all else that bears on the result */
	GPtrArray *failures;		/* a sentence for each row that failed */
	struct diff_measure *samples;	/* or NULL */
	struct diff_measure *counted;	/* the exact total, if the samples fall short of it */
	struct function_pairs *functions;	/* if samples are compared */

	/* private */
	struct binary_pairs *binaries;
	struct line_pairs *lines;
	GHashTable *keys;
	GStringChunk *strings;
};

/* @opts must outlive the result. */
struct diff *diff__new(const struct diff_options *opts, GError **err);
void diff__free(struct diff *diff);

#define __free_diff __attribute__((cleanup(diff__cleanup)))
static inline void diff__cleanup(struct diff **diff)
{
	diff__free(*diff);
}

/* The keys for counters and metrics that suit these runs. */
unsigned int diff__keys_of_counts(const struct diff *diff);

/* Whether the runs can tell a change from noise. */
static inline bool diff__has_repeats(const struct diff *diff)
{
	return diff->runs.nr > NR_SIDES;
}

/* The value of one of the keys. */
static inline const char *diff_key__value(const struct diff_key *key, enum key which)
{
	if (which == BY_CPU)
		return key->cpu;
	return which == BY_CGROUP ? key->cgroup : which == BY_COMM ? key->comm : key->code_name;
}

static inline bool diff_row__is_paired(const struct diff_row *row)
{
	return row->side[OLD].present && row->side[NEW].present;
}

#endif
