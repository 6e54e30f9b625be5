// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "views/diff/stats.h"

#define EPSILON		1e-12
#define MAX_TERMS	500

struct summary stats__summarize(const double *values, size_t runs, double min_variance)
{
	struct summary summary = { .runs = runs };
	double sum = 0, squares = 0;

	/* From the first, so that equal values are their own mean to the last bit. */
	for (size_t i = 0; i < runs; i++)
		sum += values[i] - values[0];
	summary.mean = runs ? values[0] + sum / runs : NAN;
	for (size_t i = 0; i < runs; i++)
		squares += pow(values[i] - summary.mean, 2);
	summary.variance = runs > 1 ? fmax(squares / (runs - 1), min_variance) : NAN;
	return summary;
}

/* The regularized incomplete beta function by its continued fraction: DLMF 8.17.22. */
static double incomplete_beta(double x, double a, double b)
{
	double fraction = 1, upper = 1, lower = 0;

	if (x > (a + 1) / (a + b + 2))
		return 1 - incomplete_beta(1 - x, b, a);

	for (int n = 1; n < MAX_TERMS; n++) {
		int m = n / 2;
		double term = (n % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x /
			      ((a + n - 1) * (a + n));

		lower = 1 / (1 + term * lower);
		upper = 1 + term / upper;
		fraction *= upper * lower;
		if (fabs(upper * lower - 1) < EPSILON)
			break;
	}
	return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) /
	       (a * fraction);
}

double student__tails(double t, double freedom)
{
	return incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5);
}

/* The tails are convex, so Newton's method closes in from below. */
double student__quantile(double tails, double freedom)
{
	double peak = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(freedom * M_PI);
	double t = 0, step;

	do {
		double density = peak * pow(1 + t * t / freedom, -(freedom + 1) / 2);

		step = (student__tails(t, freedom) - tails) / (2 * density);
		t += step;
	} while (step > 1e-9);
	return t;
}

static double variance_of_mean(const struct summary *side, const struct summary *other)
{
	return (side->runs > 1 ? side : other)->variance / side->runs;
}

struct inference stats__compare(const struct summary *old, const struct summary *new)
{
	double a = variance_of_mean(old, new), b = variance_of_mean(new, old);
	double change = new->mean - old->mean, error = sqrt(a + b), freedom, margin;

	if (!error)
		return (struct inference){ change, change, !change };

	if (old->runs == 1 || new->runs == 1)
		freedom = old->runs + new->runs - 2;
	else
		freedom = 1 / (pow(a / (a + b), 2) / (old->runs - 1) +
			       pow(b / (a + b), 2) / (new->runs - 1));
	margin = error * student__quantile(1 - CONFIDENCE, freedom);
	return (struct inference){ change - margin, change + margin,
				  student__tails(change / error, freedom) };
}

static int ascending(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

double stats__threshold(double *p, size_t nr)
{
	if (nr)
		qsort(p, nr, sizeof(*p), ascending);
	for (size_t rank = nr; rank; rank--)
		if (p[rank - 1] <= (1 - CONFIDENCE) * rank / nr)
			return p[rank - 1];
	return -1;
}
