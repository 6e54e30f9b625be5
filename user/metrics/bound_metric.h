/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_BOUND_METRIC_H
#define PL_METRICS_BOUND_METRIC_H

#include "metrics/selection.h"
#include "store/counters.h"

/* A metric bound to a recording's counters. It computes a row from that row's values alone. */
struct bound_metric {
	const struct metric *metric;
	char *label;
	bool can_be_estimate;
	bool is_automatic;	/* nobody asked for it */

	/* private */
	const struct counter_set *counters;
	struct formula *formula;
	struct metric_input *inputs;
	double *scratch;
	struct formula *threshold;
	GPtrArray *threshold_inputs;	/* gauges; NULL for what was not recorded */
};

struct reading {
	double value;		/* in the metric's unit; NaN if it is undefined */
	bool estimate;		/* it combines counts that cover different times */
};

/*
 * Returns a struct gauge for each choice, then for each built-in metric whose events are there.
 * For a choice that was not named and lacks an event, appends a sentence to @skipped.
 * @selection and @counters must outlive the result.
 */
GPtrArray *bound_metrics__new(struct selection *selection, const struct counter_set *counters,
			      GPtrArray *skipped, GError **err);

/* @duration is wall-clock nanoseconds. */
struct reading bound_metric__read(struct bound_metric *bound, const uint64_t *values,
				  uint64_t duration);

/* False too if there is none, or it is undefined for this row. */
bool bound_metric__passes_threshold(struct bound_metric *bound, const uint64_t *values,
				    uint64_t duration);

/* For the page's metrics.js. NULL if it reads a stat that is not stored but computed. */
struct json_object *bound_metric__to_json(const struct bound_metric *bound);

#endif
