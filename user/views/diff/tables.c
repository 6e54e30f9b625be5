// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/stream.h"
#include "views/diff/print.h"
#include "views/diff/words.h"

/* By default, for each of several tables. */
#define ROWS_OF_SEVERAL 10

struct table {
	struct listing *listing;
	const struct diff_measure *measure;
	enum diff_by by;
	bool key_last;		/* on a terminal, as a name can be very long */
};

static void add_columns(const struct table *table)
{
	const struct diff_measure *measure = table->measure;
	enum column_type type = measure->kind == MEASURE_METRIC ? COLUMN_REAL :
				measure->is_time ? COLUMN_MSEC : COLUMN_COUNT;
	struct listing *listing = table->listing;

	listing__column(listing, "old", type);
	listing__column(listing, "new", type);
	listing__column(listing, "change", type);
	listing__column(listing, "percent", COLUMN_PERCENT);
	listing__column(listing, "low", COLUMN_PERCENT, COLUMN_IF_USED);
	listing__column(listing, "high", COLUMN_PERCENT, COLUMN_IF_USED);
	listing__column(listing, "#old", COLUMN_COUNT, COLUMN_IF_USED);
	listing__column(listing, "#new", COLUMN_COUNT, COLUMN_IF_USED);
	if (!table->key_last)
		listing__column(listing, diff_by_names[table->by], COLUMN_TEXT);
	listing__column(listing, "verdict", COLUMN_TEXT, COLUMN_IF_USED);
	listing__column(listing, "note", COLUMN_TEXT, COLUMN_IF_USED);
	listing__column(listing, "in", COLUMN_TEXT, COLUMN_IF_USED, "binary");
	listing__column(listing, "source", COLUMN_TEXT, COLUMN_IF_USED);
	if (table->key_last)
		listing__column(listing, diff_by_names[table->by], COLUMN_TEXT);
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

static void print_row(const struct table *table, const struct diff_row *row)
{
	const struct diff_key *key = row->key;
	g_autofree char *marks = diff_row__marks(row, table->by), *source = diff_key__source(key);
	const char *name = key ? key->name : "[total]";
	struct listing *listing = table->listing;

	for (int side = 0; side < NR_SIDES; side++)
		put_amount(listing, table->measure, row->side[side].value);
	listing__change(listing, row->change);
	listing__change(listing, row->ratio);
	put_bound(listing, row, row->low);
	put_bound(listing, row, row->high);
	for (int side = 0; side < NR_SIDES; side++) {
		if (table->measure->kind == MEASURE_SAMPLES)
			listing__real(listing, row->side[side].samples);
		else
			listing__absent(listing);
	}
	if (!table->key_last)
		listing__text(listing, name);
	put_if_any(listing, verdict_names[row->verdict]);
	put_if_any(listing, marks);
	put_if_any(listing, key && key->symbol ? key->binary->label : NULL);
	put_if_any(listing, source);
	if (table->key_last)
		listing__text(listing, name);
	listing__end_row(listing);
}

int diff__print_table(const struct diff *diff, const struct diff_measure *measure,
		      const struct listing_options *opts, FILE *out, GError **err)
{
	const struct table table = { listing__new(out, opts), measure, diff->by, !opts->sheet };

	add_columns(&table);
	for (guint i = 0; i < measure->rows->len; i++) {
		const struct diff_row *row = measure->rows->pdata[i];

		if (!row->side[OLD].value && !row->side[NEW].value)
			continue;
		if (listing__room(table.listing))
			print_row(&table, row);
		else
			listing__leave_out(table.listing, 1);
	}
	listing__footer(table.listing);
	print_row(&table, measure->total);
	return listing__finish(table.listing, err);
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
		g_autofree char *title = diff_measure__title(diff->measures->pdata[i]);

		stream__line(out, "%s", title);
		if (diff__print_table(diff, diff->measures->pdata[i], &each, out, err))
			return -1;
		fputc('\n', out);
	}
	diff__explain(diff, explanation);
	print_lines(out, "", explanation);
	print_lines(out, "note: ", diff->notes);
	print_lines(out, "warning: ", diff->warnings);
	return stream__flush(out, err);
}
