/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compares what the samples stand for with the exact counts of the same tasks. Samples can fall
 * short without any recorded loss: a clock does not fire while interrupts are off or while a
 * virtual CPU is paused, and a thread that runs in step with the clock can escape it.
 */
#ifndef PL_QUERY_SAMPLE_CHECK_H
#define PL_QUERY_SAMPLE_CHECK_H

#include "query/samples.h"

struct sampled_amount {
	double counted;
	struct weight sampled;
};

/* Start with all zeros. */
struct sample_check {
	const char *event;		/* NULL if it was not counted, and nothing is compared */
	struct sampled_amount total;

	/* private */
	GHashTable *comms;
	double period;			/* the one that was asked for, or 0 */
};

/* Adds the span of @samples. A filter on code does not apply, since counts know no code. */
int sample_check__add(struct sample_check *check, struct samples *samples, GError **err);
void sample_check__release(struct sample_check *check);

#define __release_sample_check __attribute__((cleanup(sample_check__release)))

/* Whether all samples together cover less than was counted, by more than chance explains. */
bool sample_check__falls_short(const struct sample_check *check);

/* A new sentence if all the samples, or those of one thread name, fall short. Otherwise NULL. */
char *sample_check__describe(const struct sample_check *check);

/* Adds to @lines what a view of all of @samples should say about their stacks and their sum. */
int samples__add_caveats(struct samples *samples, GPtrArray *lines, GError **err);

/*
 * Sets @scale to the nanoseconds that one unit of a period stands for, so that samples of cycles
 * can be added to those of waits. It is 0 for an event that does not measure time.
 */
int samples__time_scale(struct samples *samples, double *scale, GError **err);

#endif
