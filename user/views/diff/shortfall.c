// SPDX-License-Identifier: GPL-2.0
/* Checks each run's samples against its counts, since a shortfall can look like a gain. */
#include "query/sample_check.h"
#include "views/diff/internal.h"

struct side_sums {
	double counted, sampled;
};

static double growth(double old, double new)
{
	return 100 * (new - old) / old;
}

/* A measure with a total and no rows, which gets a verdict and a limit as any other does. */
static void add_counted_total(struct diff *diff, const struct sample_check *checks)
{
	struct diff_measure *measure;

	if (diff__has_measure(diff, checks->event) || diff->opts->measures->len ||
	    filter__has_code(diff->opts->filter))
		return;
	measure = diff__add_measure(diff, MEASURE_COUNTER, checks->event);
	diff->counted = measure;
	measure->is_time = event_name__is_time(checks->event);
	for_each_run(run, &diff->runs)
		measure->total->values[run->index] = checks[run->index].total.counted;
}

static void compare_with_counts(struct diff *diff, const struct sample_check *checks)
{
	struct side_sums sums[NR_SIDES] = {};
	bool falls_short = false;

	for_each_run(run, &diff->runs) {
		const struct sample_check *check = &checks[run->index];

		if (!check->event)
			return;
		falls_short |= sample_check__falls_short(check);
		sums[run->side].counted += check->total.counted / diff->runs.nr_on[run->side];
		sums[run->side].sampled += (double)check->total.sampled.period / diff->runs.nr_on[run->side];
	}
	if (!falls_short)
		return;
	if (sums[OLD].counted && sums[OLD].sampled)
		add_sentence(diff->notes, "the counted %s changed by %+.1f%%, and its samples by %+.1f%%; the count is the exact one",
			     checks->event, growth(sums[OLD].counted, sums[NEW].counted),
			     growth(sums[OLD].sampled, sums[NEW].sampled));
	add_counted_total(diff, checks);
}

/* One sentence for a side, since repeated runs tend to fall short alike. */
static void note_shortfall(struct diff *diff, const struct sample_check *checks, enum side side)
{
	g_autofree char *first = NULL;
	unsigned int nr = 0;

	for_each_run(run, &diff->runs) {
		g_autofree char *text = run->side == side ? sample_check__describe(&checks[run->index]) :
							    NULL;

		if (text && !nr++)
			first = g_strdup_printf("%s: %s", recording__name(run->query.rec), text);
	}
	if (nr == 1)
		add_sentence(diff->notes, "%s", first);
	else if (nr)
		add_sentence(diff->notes, "%s (%u of the %u %s runs fall short)", first, nr,
			     diff->runs.nr_on[side], side_names[side]);
}

int diff__check_samples(struct diff *diff, GError **err)
{
	g_autofree struct sample_check *checks = g_new0(struct sample_check, diff->runs.nr);
	int ret = 0;

	for_each_run(run, &diff->runs)
		ret = ret ?: sample_check__add(&checks[run->index], run->samples, err);
	if (!ret) {
		note_shortfall(diff, checks, OLD);
		note_shortfall(diff, checks, NEW);
		compare_with_counts(diff, checks);
	}
	for_each_run(run, &diff->runs)
		sample_check__release(&checks[run->index]);
	return ret;
}
