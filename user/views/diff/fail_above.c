// SPDX-License-Identifier: GPL-2.0
/* --fail-above: which rows fail a build. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "views/diff/internal.h"

/* A row with a smaller share of the total is checked only as part of that total. */
#define SHARE_MIN	0.01
/* With one pair of runs, growth up to these amounts counts as noise. */
#define EVENTS_MIN	10
#define NANOSECONDS_MIN	1e6
#define DEVIATIONS_MIN	3
/* A failed total names up to this many rows, each with at least this part of its growth. */
#define CULPRITS_MAX	3
#define GROWTH_MIN	0.1
/* Allows for rounding, so that exactly 5% is not above 5%. */
#define SLACK		1e-12

/* A metric is checked only if -e names it, since a rise in it may be good. */
static bool is_limited(const struct diff_measure *measure)
{
	return measure->kind != MEASURE_METRIC || measure->named;
}

/* A new row is not checked, since it may be an old one renamed. Real growth shows in the total. */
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
	/* Chance decides which row a sample falls in, but not how many there are in all. */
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

static bool is_in_other_binary(const struct diff_measure *measure, const struct diff_key *key)
{
	for (guint i = 0; i < measure->rows->len; i++) {
		const struct diff_key *other = ((struct diff_row *)measure->rows->pdata[i])->key;

		if (other->binary != key->binary && !strcmp(other->symbol, key->symbol))
			return true;
	}
	return false;
}

/* Names a row with all that tells it from the others: "helper (util.c) in app in /web". */
static char *name_of(const struct diff *diff, const struct diff_measure *measure,
		     const struct diff_key *key)
{
	GString *name = g_string_new(diff_key__value(key, keys__last(diff->by)) ?: UNKNOWN_SYMBOL);

	if (key->function && key->function->shown.qualifier)
		g_string_append_printf(name, " (%s)", key->function->shown.qualifier);
	if (key->symbol && is_in_other_binary(measure, key))
		g_string_append_printf(name, " in %s", key->binary->label);
	if (diff->by & BY_CPU)
		g_string_prepend(name, "CPU ");
	if (diff->by & BY_COMM && diff->by & (CODE_KEYS | BY_CPU))
		g_string_append_printf(name, " in %s", comm__label(key->comm));
	if (diff->by & BY_CGROUP && diff->by != BY_CGROUP)
		g_string_append_printf(name, " in %s", key->cgroup ?: UNKNOWN_SYMBOL);
	return g_string_free(name, FALSE);
}

static GString *describe(const struct diff *diff, const struct diff_measure *measure,
			 const struct diff_row *row)
{
	g_autofree char *name = row->key ? name_of(diff, measure, row->key) : g_strdup("the total");
	GString *text = g_string_new(NULL);

	if (isnan(row->ratio))
		g_string_printf(text, "%s of %s, up from 0", measure->name, name);
	else
		g_string_printf(text, "%s of %s, %+.1f%%", measure->name, name, 100 * row->ratio);
	return text;
}

/* By cgroup alone, a row has its descendants' growth too. Only the deepest are named. */
static bool grew_below(const struct diff *diff, const struct diff_measure *measure,
		       const struct diff_row *row)
{
	const char *path = row->key->cgroup;

	for (guint i = 0; diff->by == BY_CGROUP && path && i < measure->rows->len; i++) {
		const struct diff_row *other = measure->rows->pdata[i];
		const char *below = other->key->cgroup;

		if (other != row && below && g_str_has_prefix(below, path) &&
		    (!path[1] || below[strlen(path)] == '/') &&
		    other->change >= GROWTH_MIN * measure->total->change)
			return true;
	}
	return false;
}

static int most_growth_first(const void *left, const void *right)
{
	const struct diff_row *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->change < b->change) - (a->change > b->change);
}

/* Names the rows that a total's growth came from, whatever their own verdicts. */
static void add_culprits(GString *text, const struct diff *diff, const struct diff_measure *measure)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	double growth = measure->total->change;

	for (guint i = 0; i < measure->rows->len; i++) {
		struct diff_row *row = measure->rows->pdata[i];

		if (row->change >= GROWTH_MIN * growth && !grew_below(diff, measure, row))
			g_ptr_array_add(rows, row);
	}
	g_ptr_array_sort(rows, most_growth_first);
	for (guint i = 0; i < MIN(rows->len, CULPRITS_MAX); i++) {
		const struct diff_row *row = rows->pdata[i];
		g_autofree char *name = name_of(diff, measure, row->key);

		g_string_append_printf(text, i ? ", %.0f%% in %s" : "; %.0f%% of that growth is in %s",
				       100 * row->change / growth, name);
	}
	if (!rows->len && measure->rows->len)
		g_string_append_printf(text, "; no row has %.0f%% of that growth", 100 * GROWTH_MIN);
}

static void check(struct diff *diff, const struct diff_measure *measure, struct diff_row *row,
		  GPtrArray *excused)
{
	GString *text;

	if (!is_above(measure, row, diff->opts->fail_above))
		return;
	row->failed = is_beyond_noise(measure, row);
	text = describe(diff, measure, row);
	/* A metric's rows do not add up to its total. */
	if (row->failed && !row->key && measure->kind != MEASURE_METRIC)
		add_culprits(text, diff, measure);
	g_ptr_array_add(row->failed ? diff->failures : excused, g_string_free(text, FALSE));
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
