/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the counts or the samples of a recording, finished or as it is made. */
#ifndef PL_VIEWS_REPORT_REPORT_H
#define PL_VIEWS_REPORT_REPORT_H

#include "output/listing.h"
#include "query/derived.h"

/* The options of report. stat, export and top take those that apply to them. */
struct report_options {
	unsigned int by;	/* keys, or BY_DEFAULT */
	bool each_cpu;		/* adds BY_CPU to them */
	struct listing_options listing;
	bool intervals;		/* rows for each interval, instead of totals */
	bool clock;		/* show the wall clock beside the seconds from the start */
	struct filter filter;
	const char *sort;	/* for order__init() or a histogram */
	bool reverse;
	bool strict;
	bool no_argv;		/* options__parse_recording() acts on it */
	bool delays, wakers;	/* the causes of waits, instead of counts */
	GPtrArray *derived;	/* of struct derived, or NULL; it belongs to the caller */
	unsigned int callers;	/* levels of them to show as a tree; 0 for the nearest alone */
	unsigned int callees;	/* the same, or 0 for none */
	GHashTable *picked;	/* the names of the events, stats and metrics to show; NULL for all */
};

void report_options__clear(struct report_options *opts);

#define __clear_report_options __attribute__((cleanup(report_options__clear)))

/*
 * Makes the rows symbols by default if @sampling or if an option needs samples. Then checks that
 * the options suit the rows.
 */
int report_options__choose_keys(struct report_options *opts, bool sampling, GError **err);

/*
 * Shows only the events, stats and metrics that match @lists, which have names or globs with commas
 * between them, and the metrics that were asked for. Set @opts->derived first.
 */
int report_options__pick(struct report_options *opts, const GPtrArray *lists,
			 const struct counter_set *counters, GError **err);

static inline bool report_options__shows(const struct report_options *opts, const char *name)
{
	return !opts->picked || g_hash_table_contains(opts->picked, name);
}

static inline bool report_options__shows_stat(const struct report_options *opts, enum task_stat stat)
{
	return report_options__shows(opts, stat_infos[stat].name) ||
	       report_options__shows(opts, stat_infos[stat].title ?: "");
}

/* Finds a mistake in @opts before anything is recorded with these counters. */
int report_options__check(const struct report_options *opts, const struct counter *counters,
			  unsigned int nr_counters, GError **err);

/* What was recorded, in a few words. Free it with g_free(). */
char *report__describe_target(const struct recording *rec);

/* With @opts->strict it prints everything first, and then fails as query__check_strict() does. */
int report__print(struct recording *rec, const struct report_options *opts, FILE *out,
		  GError **err);

/* Prints only the rows of @agg, its balance and their legend. It leaves @agg in that order. */
int report__print_rows(const struct report_options *opts, struct aggregate *agg, FILE *out,
		       GError **err);

/* The same for the samples of @query, which has a key of code. */
int report__print_samples(const struct report_options *opts, const struct query *query, FILE *out,
			  GError **err);

/*
 * The same output from a recording as it is made. With @opts->intervals, each is printed when it
 * has been committed:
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

/* Whether printing has failed, as on a closed pipe. Any thread may call this. */
bool report__failed(struct report *report);

/* Frees @report, and returns its first error. */
int report__finish(struct report *report, GError **err);

#endif
