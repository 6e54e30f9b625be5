// SPDX-License-Identifier: GPL-2.0
/* --fail-above: which rows fail a build. */
#include <math.h>

#include "base/error.h"
#include "views/diff/internal.h"

/* A row with less of the total counts only as part of it. */
#define SHARE_MIN	0.01
/* With one pair, growth up to these is no evidence. */
#define EVENTS_MIN	10
#define NANOSECONDS_MIN	1e6
#define DEVIATIONS_MIN	3
/* So that exactly 5% is not above 5%. */
#define SLACK		1e-12

/* Whether more of a metric is worse, only the user knows. */
static bool is_limited(const struct diff_measure *measure)
{
	return measure->kind != MEASURE_METRIC || measure->named;
}

/* A new row may be an old one under another name; if not, the total shows it. */
static bool is_above(const struct diff_measure *measure, const struct diff_row *row, double limit)
{
	return diff_row__is_paired(row) &&
	       row->side[NEW].weight >= SHARE_MIN * measure->total->side[NEW].weight &&
	       row->change > (limit + SLACK) * fabs(row->side[OLD].value);
}

static double noise_of_pair(const struct diff_measure *measure, const struct diff_row *row)
{
	const struct diff_amount *old = &row->side[OLD], *new = &row->side[NEW];

	if (measure->kind == MEASURE_METRIC)
		return 0;
	if (measure->kind == MEASURE_COUNTER)
		return measure->is_time ? NANOSECONDS_MIN : EVENTS_MIN;
	/* Which row a sample falls in is chance. How many there are in all is not. */
	if (!row->key)
		return DEVIATIONS_MIN * new->value / new->samples;
	return DEVIATIONS_MIN * sqrt(old->sampling_variance + new->sampling_variance);
}

static bool is_beyond_noise(const struct diff_measure *measure, const struct diff_row *row)
{
	if (row->verdict != VERDICT_NONE)
		return row->verdict == VERDICT_MORE;
	return row->change > noise_of_pair(measure, row);
}

static char *describe(const struct diff_measure *measure, const struct diff_row *row)
{
	const char *name = row->key ? row->key->name ?: UNKNOWN_SYMBOL : "the total";

	if (isnan(row->ratio))
		return g_strdup_printf("%s of %s, up from 0", measure->name, name);
	return g_strdup_printf("%s of %s, %+.1f%%", measure->name, name, 100 * row->ratio);
}

static void check(struct diff *diff, const struct diff_measure *measure, struct diff_row *row,
		  GPtrArray *excused)
{
	if (!is_above(measure, row, diff->opts->fail_above))
		return;
	row->failed = is_beyond_noise(measure, row);
	g_ptr_array_add(row->failed ? diff->failures : excused, describe(measure, row));
}

/* A check that compared nothing must not pass. */
static int check_measure(struct diff *diff, struct diff_measure *measure, GPtrArray *excused, GError **err)
{
	if (isnan(measure->total->change))
		return fail(err, "--fail-above cannot check %s, which has no %s value; choose others with -e",
			    measure->name, side_names[isnan(measure->total->side[OLD].value) ? OLD : NEW]);

	check(diff, measure, measure->total, excused);
	for (guint i = 0; i < measure->rows->len; i++)
		check(diff, measure, measure->rows->pdata[i], excused);
	return 0;
}

static bool has_rows(const struct diff *diff, enum side side)
{
	for (guint i = 0; i < diff->measures->len; i++) {
		const GPtrArray *rows = ((struct diff_measure *)diff->measures->pdata[i])->rows;

		for (guint j = 0; j < rows->len; j++)
			if (((struct diff_row *)rows->pdata[j])->side[side].present)
				return true;
	}
	return false;
}

int diff__apply_limit(struct diff *diff, GError **err)
{
	g_autoptr(GPtrArray) excused = g_ptr_array_new_with_free_func(g_free);
	bool limited = !isnan(diff->opts->fail_above);

	for (int side = 0; side < NR_SIDES; side++) {
		const char *cause = filter__is_empty(diff->opts->filter) ? "was measured" :
									   "matches the filters";

		if (has_rows(diff, side))
			continue;
		if (limited)
			return fail(err, "--fail-above has nothing to check: nothing %s on the %s side",
				    cause, side_names[side]);
		add_sentence(diff->notes, "nothing %s on the %s side", cause, side_names[side]);
	}
	for (guint i = 0; limited && i < diff->measures->len; i++)
		if (is_limited(diff->measures->pdata[i]) &&
		    check_measure(diff, diff->measures->pdata[i], excused, err))
			return -1;
	if (excused->len)
		add_sentence(diff->notes, "above the limit but within noise, so not failed: %u (the first: %s); more or longer runs would tell",
			     excused->len, (char *)excused->pdata[0]);
	return 0;
}
