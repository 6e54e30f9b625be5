// SPDX-License-Identifier: GPL-2.0
/* Turns the values of each run into means, confidence intervals and verdicts. */
#include <math.h>
#include <stdlib.h>

#include "views/diff/internal.h"
#include "views/diff/stats.h"

/* The variance of rounding to a whole number. */
#define ROUNDING	(1.0 / 12)
/* Over all runs. A row with fewer cannot be significant, and testing it would weaken the others. */
#define SAMPLES_MIN	10
/* Smaller differences, relative to the value, come from the order of additions. */
#define NEGLIGIBLE	1e-14

/* A few runs can agree by luck, so the variance is at least that of rounding and of sampling. */
static double least_variance(const struct diff_measure *measure, const struct diff_row *row,
			     enum side side)
{
	const struct diff_amount *own = &row->side[side], *all = &measure->total->side[side];
	double period, share;

	if (measure->kind != MEASURE_SAMPLES || !all->samples)
		return measure->kind == MEASURE_METRIC ? 0 : ROUNDING;
	period = all->value / all->samples;
	share = own->samples / all->samples;
	return own->sampling_variance * (1 - share) + period * period * ROUNDING;
}

static struct summary summarize(const struct diff_measure *measure, struct diff_row *row,
				const struct runs *runs, enum side side)
{
	struct diff_amount *amount = &row->side[side];
	double values[RUNS_MAX];

	for_each_run(run, runs)
		if (run->side == side && !isnan(row->values[run->index]))
			values[amount->runs++] = row->values[run->index];
	amount->value = stats__summarize(values, amount->runs, 0).mean;
	amount->samples /= runs->nr_on[side];
	amount->sampling_variance /= runs->nr_on[side];
	if (measure->kind == MEASURE_METRIC)
		amount->weight /= runs->nr_on[side];
	else
		amount->weight = amount->value;
	return stats__summarize(values, amount->runs, least_variance(measure, row, side));
}

static bool is_constant(const struct diff_row *row, const struct runs *runs)
{
	for (unsigned int i = 0; i < runs->nr; i++)
		if (!isnan(row->values[i]) && row->values[i] != row->side[OLD].value)
			return false;
	return true;
}

static void compare(const struct diff_measure *measure, struct diff_row *row, const struct runs *runs)
{
	struct summary old = summarize(measure, row, runs, OLD);
	struct summary new = summarize(measure, row, runs, NEW);
	struct inference inference = { NAN, NAN, NAN };

	if (fabs(new.mean - old.mean) < NEGLIGIBLE * fabs(old.mean) && runs->nr > NR_SIDES)
		new.mean = old.mean;
	row->change = new.mean - old.mean;
	row->ratio = old.mean ? row->change / fabs(old.mean) : row->change ? NAN : 0;

	if (old.runs && new.runs && old.runs + new.runs > NR_SIDES) {
		inference = stats__compare(&old, &new);
		row->verdict = is_constant(row, runs) ? VERDICT_SAME : VERDICT_UNCLEAR;
	}
	row->low = inference.low;
	row->high = inference.high;
	row->p = inference.p;
}

/* A row that may get a verdict. */
struct candidate {
	struct diff_row *row;
	double samples;		/* in all runs */
	double weight;		/* its part of the false discoveries that are allowed; 1 on average */
};

/* The p-value that @samples would give if all were on one side, and varied only by chance. */
static double least_p(double samples, const struct runs *runs)
{
	double least = 1;

	for (int side = 0; side < NR_SIDES; side++) {
		double mean = samples / runs->nr_on[side];
		const struct summary all = { mean, mean + ROUNDING, runs->nr_on[side] };
		const struct summary none = { 0, ROUNDING, runs->nr_on[!side] };

		least = fmin(least, stats__compare(&none, &all).p);
	}
	return least;
}

static int most_samples_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return (a->samples < b->samples) - (a->samples > b->samples);
}

/*
 * Every test makes the others stricter. So this keeps the heaviest rows, as long as each could be
 * significant among that many (Tarone's rule), and shares out half of the allowed errors by their
 * samples. It must not look at which side has more, or the tests would be biased.
 */
static size_t choose_tests(struct candidate *candidates, size_t nr, const struct runs *runs)
{
	double samples = 0;
	size_t kept = 0;

	qsort(candidates, nr, sizeof(*candidates), most_samples_first);
	while (kept < nr && candidates[kept].samples >= SAMPLES_MIN &&
	       (!kept || least_p(candidates[kept].samples, runs) <= (1 - CONFIDENCE) / (kept + 1)))
		samples += candidates[kept++].samples;
	for (size_t i = 0; i < kept; i++)
		candidates[i].weight = (1 + kept * candidates[i].samples / samples) / 2;
	return kept;
}

static void decide(const struct diff_measure *measure, struct diff_row *const *rows, size_t nr,
		   const struct runs *runs)
{
	g_autofree struct candidate *candidates = g_new(struct candidate, nr + 1);
	g_autofree double *p = g_new(double, nr);
	size_t nr_tested = 0;
	double threshold;

	for (size_t i = 0; i < nr; i++) {
		const struct diff_amount *side = rows[i]->side;

		compare(measure, rows[i], runs);
		if (rows[i]->verdict == VERDICT_UNCLEAR)
			candidates[nr_tested++] = (struct candidate){
				.row = rows[i], .weight = 1,
				.samples = round(side[OLD].samples * runs->nr_on[OLD] +
						 side[NEW].samples * runs->nr_on[NEW]),
			};
	}
	if (measure->kind == MEASURE_SAMPLES)
		nr_tested = choose_tests(candidates, nr_tested, runs);
	for (size_t i = 0; i < nr_tested; i++)
		p[i] = candidates[i].row->p / candidates[i].weight;
	threshold = stats__threshold(p, nr_tested);
	for (size_t i = 0; i < nr_tested; i++) {
		struct diff_row *row = candidates[i].row;

		/* A verdict never contradicts the row's own confidence interval. */
		if (row->p / candidates[i].weight <= threshold && row->p <= 1 - CONFIDENCE)
			row->verdict = row->change > 0 ? VERDICT_MORE : VERDICT_LESS;
	}
}

void diff_measure__compare(struct diff_measure *measure, const struct runs *runs)
{
	decide(measure, &measure->total, 1, runs);
	decide(measure, (struct diff_row **)measure->rows->pdata, measure->rows->len, runs);
}
