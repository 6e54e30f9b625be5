/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording sums the samples of an interval, but perf's formats have a record for each sample,
 * and several of their readers count records and ignore periods. This takes the sums apart again.
 */
#ifndef PL_VIEWS_EXPORT_SINGLE_SAMPLES_H
#define PL_VIEWS_EXPORT_SINGLE_SAMPLES_H

#include "query/samples.h"
#include "views/export/export.h"

/* This many take about 100 GB. */
#define SINGLE_SAMPLES_MAX 1000000000

struct single_sample {
	const struct profile_sample *sum;	/* has its thread and its stack */
	uint64_t time;				/* made up, within its interval */
	uint64_t period;			/* the periods of a sum's samples add up exactly */
	size_t interval;
};

/* Fails if there are none or too many. Adds to the export's caveats that times are made up. */
struct samples *single_samples__load(struct export *export, GError **err);

/* Calls @fn for each sample of the export in the order of time. It stops if the output has failed. */
int single_samples__each(struct samples *samples, const struct export *export,
			 void (*fn)(const struct single_sample *sample, void *arg), void *arg,
			 GError **err);

#endif
