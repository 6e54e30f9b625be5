/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the counts of a recording, finished or as it is made. */
#ifndef PL_VIEWS_REPORT_REPORT_H
#define PL_VIEWS_REPORT_REPORT_H

#include "output/listing.h"
#include "query/aggregate.h"

enum mark { MARK_ESTIMATE, MARK_THRESHOLD, NR_MARKS };

/* A column that is computed from one row's own values. Embed it in what @compute needs. */
struct derived {
	const char *name;
	const char *title;	/* in a table; by default the name */
	enum column_type type;
	bool is_spare;		/* as COLUMN_SPARE */
	/* NaN if it is undefined. */
	double (*compute)(const struct derived *derived, const struct tally *tally);

	const char *expression, *unit, *threshold;	/* each may be NULL */
	bool can_have[NR_MARKS];
	bool (*has_mark)(const struct derived *derived, const struct tally *tally, enum mark mark);
};

/* By cgroup for a recording of all CPUs, of a cgroup or of cgroups only; otherwise by process. */
#define BY_DEFAULT NR_REPORT_KEYS

#define key_is_of_samples(key) ((key) >= BY_BINARY && (key) < NR_REPORT_KEYS)

struct report_options {
	enum aggregate_key by;
	struct listing_options listing;
	bool intervals;		/* rows for each interval, instead of totals */
	uint64_t from, to;	/* nanoseconds from the start; a @to of 0 is the end */
	struct filter filter;
	const char *sort;	/* an event, a derived column, time, pid, tid, comm or cgroup */
	bool reverse;
	bool strict;
	GPtrArray *derived;	/* of struct derived, or NULL; the caller's */

	/* Of samples. */
	unsigned int callers;	/* levels of them to show as a tree; 0 for the nearest alone */
	GPtrArray *symbols, *binaries;	/* names of the only rows wanted, or NULL */
};

#define REPORT_OPTIONS_INIT { .by = BY_DEFAULT }

void report_options__clear(struct report_options *opts);

#define __clear_report_options __attribute__((cleanup(report_options__clear)))

/* Rows are symbols by default if an option needs samples, or if @sampling. */
int report_options__settle(struct report_options *opts, bool sampling, GError **err);

/* Finds a mistake in @opts before anything is recorded with these counters. */
int report_options__check(const struct report_options *opts, const struct counter *counters,
			  unsigned int nr_counters, GError **err);

/* What a row is, and which intervals count. Fails if --time misses the recording. */
enum aggregate_key report_options__key(const struct report_options *opts,
				       const struct recording *rec);
int report_options__span(const struct report_options *opts, const struct recording *rec,
			 struct span *span, GError **err);

/* What was followed, in a few words. Free it with g_free(). */
char *report__describe_target(const struct recording *rec);

/* With @opts->strict it fails, after printing all, if anything was lost or does not balance. */
int report__print(struct recording *rec, const struct report_options *opts, FILE *out,
		  GError **err);

/* Only the rows of @agg, its balance and their legend. It leaves @agg in the order printed. */
int report__print_rows(struct recording *rec, const struct report_options *opts,
		       struct aggregate *agg, FILE *out, GError **err);

/*
 * The same output from a recording as it is made, each interval at once with @opts->intervals:
 *
 *	report = report__new(opts, stdout);
 *	writer__on_commit(writer, report__on_commit, report);
 *	...
 *	writer__close(writer, err);
 *	report__finish(report, err);
 */
struct report;

struct report *report__new(const struct report_options *opts, FILE *out);
void report__on_commit(struct recording *rec, uint64_t interval, bool last, void *report);

/* Whether it has given up, as on a closed pipe. Any thread may ask. */
bool report__failed(struct report *report);

/* Frees @report, and returns its first error. */
int report__finish(struct report *report, GError **err);

#endif
