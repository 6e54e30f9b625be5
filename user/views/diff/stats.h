/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_VIEWS_DIFF_STATS_H
#define PL_VIEWS_DIFF_STATS_H

#include <stddef.h>

#define CONFIDENCE 0.95

/* One amount over several runs. */
struct summary {
	double mean, variance;
	size_t runs;
};

struct inference {
	double low, high;	/* the confidence interval of the change in the mean */
	double p;		/* the chance of so large a change between equal means */
};

/* Runs of a coarse measure can agree by luck, so the variance is at least @min_variance. */
struct summary stats__summarize(const double *values, size_t runs, double min_variance);

/*
 * Welch's t-test. A side with one run is taken to vary as the other does, which needs two: the
 * question is then whether that run could be one of theirs.
 */
struct inference stats__compare(const struct summary *old, const struct summary *new);

/*
 * The largest p-value that is significant among @nr tests, by Benjamini and
 * Hochberg's rule; -1 if none is. Sorts @p.
 */
double stats__threshold(double *p, size_t nr);

/* The chance that Student's t is further from 0 than @t, and the reverse. */
double student__tails(double t, double freedom);
double student__quantile(double tails, double freedom);

#endif
