/* SPDX-License-Identifier: GPL-2.0 */
/* The options that record and stat share. */
#ifndef PL_CLI_COLLECT_OPTIONS_H
#define PL_CLI_COLLECT_OPTIONS_H

#include "cli/metric_options.h"
#include "record/collector.h"

struct collect_options {
	struct collect_config config;
	bool waits;

	/* private */
	bool all, irqs;
	GPtrArray *events, *filters;
	char *sample_filter;
	bool has_sample_event;	/* --sample-event came before the latest -e */
	struct metric_options metrics;
	uint64_t queue_size;
};

/* Sets the defaults and declares the options. */
void collect_options__init(struct collect_options *collect, struct options *opts);
void collect_options__release(struct collect_options *collect);

#define __release_collect_options __attribute__((cleanup(collect_options__release)))

/* Parses the whole command line, and completes config. */
int collect_options__parse(struct collect_options *collect, struct options *opts, int argc,
			   char **argv, GError **err);

/* Completes the options of sampling, which is on if any was given or if @implied. */
int collect_options__sample(struct collect_options *collect, bool implied, GError **err);

/* What a verb returns for a run that failed: as in a shell, 126 or 127 for a bad command. */
int failed_run_status(const struct collect_status *status, GError **err);

#endif
