// SPDX-License-Identifier: GPL-2.0
/* A comparison as tables, and the words that every form of output uses. */
#include <math.h>
#include <string.h>

#include "output/stream.h"
#include "views/diff/internal.h"
#include "views/diff/print.h"

/* By default, for each of several tables. */
#define ROWS_OF_SEVERAL 10

const char *const verdict_names[] = { NULL, "same", "unclear", "more", "less" };

const char *diff_row__status(const struct diff_row *row)
{
	if (diff_row__is_paired(row))
		return "both";
	return row->side[NEW].present ? "new" : "vanished";
}

char *diff_measure__title(const struct diff_measure *measure)
{
	const char *unit = measure->is_time ? "ms" : measure->unit;
	g_autofree char *in = unit ? g_strdup_printf(" (%s)", unit) : NULL;

	if (measure->kind == MEASURE_SAMPLES)
		return g_strconcat("sampled ", measure->event, in, NULL);
	return g_strconcat(measure->name, in, NULL);
}

static void mark_code(GPtrArray *marks, const struct diff_key *key, unsigned int by)
{
	const struct profile_binary *old = key->binary->binary[OLD], *new = key->binary->binary[NEW];

	if (keys__last(by) == BY_BINARY && old && new && strcmp(old->name, new->name))
		add_sentence(marks, "was %s", old->name);
	if (keys__last(by) == BY_SYMBOL && key->code == CODE_CHANGED)
		add_sentence(marks, "code changed");
	if (key->line && key->line->number[OLD] && key->line->number[NEW] &&
	    key->line->number[OLD] != key->line->number[NEW])
		add_sentence(marks, "%swas line %u", key->line->is_guess ? "probably " : "",
			     key->line->number[OLD]);
	if (!(by & BY_SYMOFF))
		return;
	if (key->code == CODE_MOVED)
		add_sentence(marks, "moved");
	else if (key->code == CODE_CHANGED)
		add_sentence(marks, "code changed: compared as a whole");
	else if (!key->location)
		add_sentence(marks, "code may differ: compared as a whole");
}

/* The note on a row; empty if there is nothing to say. */
static char *diff_row__marks(const struct diff_row *row, unsigned int by)
{
	g_autoptr(GPtrArray) marks = g_ptr_array_new_with_free_func(g_free);

	if (row->failed)
		add_sentence(marks, "FAILED");
	if (!diff_row__is_paired(row))
		add_sentence(marks, "%s", diff_row__status(row));
	if (row->estimated)
		add_sentence(marks, "estimated");
	if (row->key && row->key->binary)
		mark_code(marks, row->key, by);
	g_ptr_array_add(marks, NULL);
	return g_strjoinv(", ", (char **)marks->pdata);
}

/* The line of an instruction, or what tells a function from others of its name. May be NULL. */
static char *source_of(const struct diff_key *key)
{
	if (key && key->location && key->location->source)
		return g_strdup_printf("%s:%u", source__file_name(key->location->source),
				       key->location->line);
	return key && key->function ? g_strdup(key->function->shown.qualifier) : NULL;
}

static void explain_side(const struct runs *runs, enum side side, GPtrArray *lines)
{
	const char *first = recording__name(runs__first(runs, side));
	double seconds = runs__duration(runs, side) / 1e9;

	if (runs->nr_on[side] == 1)
		add_sentence(lines, "%s: %s, %.3f s", side_names[side], first, seconds);
	else
		add_sentence(lines, "%s: the mean of %s and %u more, %.3f s each", side_names[side],
			     first, runs->nr_on[side] - 1, seconds);
}

void diff__explain(const struct diff *diff, GPtrArray *lines)
{
	explain_side(&diff->runs, OLD, lines);
	explain_side(&diff->runs, NEW, lines);
	if (diff->by == BY_CGROUP)
		add_sentence(lines, "a cgroup's amounts include its descendants'");
	if (filter__has_code(diff->opts->filter))
		add_sentence(lines, "counters and metrics are left out, as --symbol and --binary cannot narrow them");
	if (diff->samples)
		add_sentence(lines, "sampled amounts are estimates, from #old and #new samples");
	if (diff__has_repeats(diff))
		add_sentence(lines, "low and high bound each change with 95%% confidence; verdicts also allow for the number of rows");
	else
		add_sentence(lines, "one pair of runs cannot tell a change from noise; repeat them with 'record --repeat'");
}

struct table {
	struct listing *listing;
	const struct diff_measure *measure;
	unsigned int by;
	bool key_last;		/* on a terminal, as a name can be very long */
};

/* Of the keys of code, only the last has a column. */
static unsigned int key_columns(const struct table *table)
{
	return (table->by & TASK_KEYS) | keys__last(table->by);
}

static void add_key_columns(const struct table *table)
{
	for (unsigned int key = 1; key <= table->by; key <<= 1)
		if (key_columns(table) & key)
			listing__column(table->listing, keys__name(key), COLUMN_TEXT);
}

static void put_keys(const struct table *table, const struct diff_key *values)
{
	for (unsigned int key = 1; key <= table->by; key <<= 1) {
		if (!(key_columns(table) & key))
			continue;
		if (values)
			listing__text(table->listing, diff_key__value(values, key));
		else if (key == keys__last(table->by))
			listing__text(table->listing, "[total]");
		else
			listing__absent(table->listing);
	}
}

static void add_columns(const struct table *table)
{
	const struct diff_measure *measure = table->measure;
	enum column_type type = measure->kind == MEASURE_METRIC ? COLUMN_REAL :
				measure->is_time ? COLUMN_MSEC : COLUMN_COUNT;
	struct listing *listing = table->listing;

	listing__column(listing, "old", type);
	listing__column(listing, "new", type);
	listing__column(listing, "change", type, COLUMN_DETAIL);
	listing__column(listing, "percent", COLUMN_PERCENT);
	listing__column(listing, "low", COLUMN_PERCENT, COLUMN_IF_USED);
	listing__column(listing, "high", COLUMN_PERCENT, COLUMN_IF_USED);
	listing__column(listing, "#old", COLUMN_COUNT, COLUMN_IF_USED | COLUMN_SPARE);
	listing__column(listing, "#new", COLUMN_COUNT, COLUMN_IF_USED | COLUMN_SPARE);
	if (!table->key_last)
		add_key_columns(table);
	listing__column(listing, "verdict", COLUMN_TEXT, COLUMN_IF_USED);
	listing__column(listing, "note", COLUMN_TEXT, COLUMN_IF_USED | COLUMN_WHOLE);
	listing__column(listing, "in", COLUMN_TEXT, COLUMN_IF_USED | COLUMN_DETAIL, "binary");
	listing__column(listing, "source", COLUMN_TEXT, COLUMN_IF_USED);
	if (table->key_last)
		add_key_columns(table);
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
	g_autofree char *marks = diff_row__marks(row, table->by), *source = source_of(key);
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
		put_keys(table, key);
	put_if_any(listing, verdict_names[row->verdict]);
	put_if_any(listing, marks);
	put_if_any(listing, key && key->symbol ? key->binary->label : NULL);
	put_if_any(listing, source);
	if (table->key_last)
		put_keys(table, key);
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
	unsigned int nr_with_rows = 0;

	for (guint i = 0; i < diff->measures->len; i++)
		nr_with_rows += !!((struct diff_measure *)diff->measures->pdata[i])->rows->len;
	if (!each.limit && nr_with_rows > 1)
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
