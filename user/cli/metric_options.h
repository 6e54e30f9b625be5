/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_CLI_METRIC_OPTIONS_H
#define PL_CLI_METRIC_OPTIONS_H

#include "cli/options.h"
#include "metrics/selection.h"

/* Declares -M, --metric and --metrics-file. */
void metric_options__init(struct metric_options *metrics, struct options *opts);
void metric_options__release(struct metric_options *metrics);

#define __release_metric_options __attribute__((cleanup(metric_options__release)))

/*
 * Appends to @groups the events of @specs, the arguments of -e, then those that the metrics need.
 * With neither it appends nothing. @warnings gets a sentence for each misleading event. Returns
 * what the recording keeps as META_METRICS. @filters has the --filter of each spec, or NULL for
 * none. It may be shorter than @specs, or NULL.
 */
char *metric_options__choose_events(const struct metric_options *metrics, const GPtrArray *specs,
				    const GPtrArray *filters, GPtrArray *groups, GPtrArray *warnings,
				    GError **err);

#endif
