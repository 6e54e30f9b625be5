/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_VIEWS_REPORT_METRICS_H
#define PL_VIEWS_REPORT_METRICS_H

#include "metrics/selection.h"
#include "views/report/report.h"

/* The metrics of a report, as derived columns. */
struct report_metrics;

/*
 * Sets @opts->derived, which is valid until the result or @counters is freed. @saved is the recording's
 * META_METRICS. It and @options may be NULL. What is left out is said on stderr.
 */
struct report_metrics *report_metrics__new(struct report_options *opts,
					   const struct counter_set *counters, const char *saved,
					   const struct metric_options *options, GError **err);
void report_metrics__free(struct report_metrics *metrics);

#define __free_report_metrics __attribute__((cleanup(report_metrics__cleanup)))
static inline void report_metrics__cleanup(struct report_metrics **metrics)
{
	report_metrics__free(*metrics);
}

/* Says on stderr why metrics were left out: the first few sentences, and how many remain. */
void report_skipped_metrics(const GPtrArray *skipped);

#endif
