/* SPDX-License-Identifier: GPL-2.0 */
/* Compares the module's counts with those of per-task perf events, on this machine's own PMU. */
#ifndef PL_DOCTOR_VERIFY_H
#define PL_DOCTOR_VERIFY_H

#include <stdint.h>

#include "doctor/checks.h"

#define VERIFY_TOLERANCE_PERCENT 2

struct event_verdict {
	const char *event;
	enum health health;
	char *unchecked;	/* for HEALTH_WARN, why there is no verdict */
	uint64_t ours, perfs;	/* summed over the threads */
	double error;		/* the threads' differences, summed, as a part of @perfs; or NAN */
	double allowed;		/* likewise */
};

struct verification {
	GArray *verdicts;
	double switch_ns;		/* a switch between two threads, with nothing counting */
	double counted_switch_ns;	/* the same while all the events are counted */
};

/* @groups are as from event_groups__parse(), and must outlive the result. */
int verification__run(struct verification *result, const GPtrArray *groups,
		      unsigned int tolerance_percent, GError **err);
void verification__release(struct verification *result);

#endif
