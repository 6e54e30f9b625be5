// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "diff/print.h"
#include "diff/words.h"
#include "output/stream.h"

/* By default, for each of several tables. */
#define ROWS_OF_SEVERAL 10

static void add_columns(struct listing *listing, const struct diff *diff,
			const struct diff_measure *measure)
{
	enum column_type type = measure->kind == MEASURE_METRIC ? COLUMN_REAL :
				measure->is_time ? COLUMN_MSEC : COLUMN_COUNT;

	listing__column(listing, "old", type);
	listing__column(listing, "new", type);
	listing__column(listing, "change", type);
	listing__column(listing, "percent", COLUMN_PERCENT);
	listing__column(listing, "low", COLUMN_PERCENT, COLUMN_IF_USED);
	listing__column(listing, "high", COLUMN_PERCENT, COLUMN_IF_USED);
	listing__column(listing, "verdict", COLUMN_TEXT, COLUMN_IF_USED);
	listing__column(listing, "samples", COLUMN_TEXT, COLUMN_IF_USED);
	listing__column(listing, "note", COLUMN_TEXT, COLUMN_IF_USED);
	listing__column(listing, "in", COLUMN_TEXT, COLUMN_IF_USED, "binary");
	listing__column(listing, "source", COLUMN_TEXT, COLUMN_IF_USED);
	/* Last, as a name can be very long. */
	listing__column(listing, diff_by_names[diff->by], COLUMN_TEXT);
}

static void put_if_any(struct listing *listing, const char *text)
{
	if (text && *text)
		listing__text(listing, text);
	else
		listing__absent(listing);
}

static void put_amount(struct listing *listing, const struct diff_measure *measure, double value)
{
	if (isnan(value) && measure->kind == MEASURE_COUNTER)
		listing__null(listing, "not counted");
	else
		listing__real(listing, value);
}

static void put_bound(struct listing *listing, const struct diff_row *row, double bound)
{
	if (row->verdict == VERDICT_NONE)
		listing__absent(listing);
	else
		listing__change(listing, bound / fabs(row->side[OLD].value));
}

static void print_row(struct listing *listing, const struct diff *diff,
		      const struct diff_measure *measure, const struct diff_row *row)
{
	g_autofree char *marks = diff_row__marks(row, diff->by), *source = diff_key__source(row->key);
	g_autofree char *samples = g_strdup_printf("%.0f/%.0f", row->side[OLD].samples,
						   row->side[NEW].samples);
	const struct diff_key *key = row->key;

	put_amount(listing, measure, row->side[OLD].value);
	put_amount(listing, measure, row->side[NEW].value);
	listing__change(listing, row->change);
	listing__change(listing, row->ratio);
	put_bound(listing, row, row->low);
	put_bound(listing, row, row->high);
	put_if_any(listing, verdict_names[row->verdict]);
	put_if_any(listing, measure->kind == MEASURE_SAMPLES ? samples : NULL);
	put_if_any(listing, marks);
	put_if_any(listing, key && key->symbol ? key->binary->label : NULL);
	put_if_any(listing, source);
	listing__text(listing, key ? key->name : "[total]");
	listing__end_row(listing);
}

static bool is_empty(const struct diff_row *row)
{
	return !row->side[OLD].value && !row->side[NEW].value;
}

static int print_table(const struct diff *diff, const struct diff_measure *measure,
		       const struct listing_options *opts, FILE *out, GError **err)
{
	g_autofree char *title = diff_measure__title(measure);
	struct listing *listing = listing__new(out, opts);

	stream__line(out, "%s", title);
	add_columns(listing, diff, measure);
	for (guint i = 0; i < measure->rows->len; i++) {
		if (is_empty(measure->rows->pdata[i]))
			continue;
		if (listing__room(listing))
			print_row(listing, diff, measure, measure->rows->pdata[i]);
		else
			listing__leave_out(listing, 1);
	}
	listing__footer(listing);
	print_row(listing, diff, measure, measure->total);
	return listing__finish(listing, err);
}

static void print_lines(FILE *out, const char *prefix, const GPtrArray *lines)
{
	for (guint i = 0; i < lines->len; i++)
		stream__line(out, "%s%s", prefix, (char *)lines->pdata[i]);
}

int diff__print_tables(const struct diff *diff, const struct listing_options *opts, FILE *out,
		       GError **err)
{
	g_autoptr(GPtrArray) explanation = g_ptr_array_new_with_free_func(g_free);
	struct listing_options each = *opts;

	if (!each.limit && diff->measures->len > 1)
		each.limit = ROWS_OF_SEVERAL;
	for (guint i = 0; i < diff->measures->len; i++) {
		if (print_table(diff, diff->measures->pdata[i], &each, out, err))
			return -1;
		fputc('\n', out);
	}
	diff__explain(diff, explanation);
	print_lines(out, "", explanation);
	print_lines(out, "note: ", diff->notes);
	print_lines(out, "warning: ", diff->warnings);
	return stream__flush(out, err);
}
