// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <libsmartcols.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "output/backend.h"

/* libsmartcols holds a table whole, so a longer one is printed in pieces. */
#define PIECE_LINES 5000

enum block { BLOCK_NONE, BLOCK_ROWS, BLOCK_REMARKS };

struct table {
	struct libscols_table *scols;
	char **cells;		/* of the row being made */
	bool *used;		/* for each column: whether a row of this piece has a value */
	GPtrArray *ancestors;	/* the latest line at each depth */
	enum block last_block;
};

/* Puts commas in the whole part of @number, and frees it. */
static char *group_digits(char *number)
{
	GString *text = g_string_new(number);
	int first = *number == '-';

	for (int at = first + strspn(number + first, "0123456789") - 3; at > first; at -= 3)
		g_string_insert_c(text, at, ',');
	g_free(number);
	return g_string_free(text, FALSE);
}

static char *format_real(double value)
{
	if (fabs(value) >= 1e15 || (value && fabs(value) < 0.1))
		return g_strdup_printf("%.3g", value);
	return group_digits(g_strdup_printf("%.*f", fabs(value) >= 1000 ? 0 : 2, value));
}

static char *format_number(const struct cell *cell, enum column_type type)
{
	double value = cell__number(cell);
	char *digits;

	if (cell->plus) {
		g_autofree char *plain =
			format_number(&(struct cell){ .kind = CELL_REAL, .real = value }, type);

		return g_strconcat("+", plain, NULL);
	}
	if (type == COLUMN_MSEC)
		return group_digits(g_strdup_printf("%.2f", value / 1e6));
	if (type == COLUMN_SECONDS)
		return g_strdup_printf("%.3f", value / 1e9);
	if (type == COLUMN_PERCENT)
		return g_strdup_printf("%.1f%%", value * 100);
	if (cell->kind == CELL_REAL && type == COLUMN_COUNT)
		return group_digits(g_strdup_printf("%.0f", value));
	if (cell->kind == CELL_REAL)
		return format_real(value);
	digits = g_strdup_printf("%s%" PRIu64, cell->negative ? "-" : "", cell->magnitude);
	return type == COLUMN_ID ? digits : group_digits(digits);
}

char *cell__format(const struct cell *cell, enum column_type type)
{
	if (cell->kind == CELL_ABSENT)
		return NULL;
	if (cell->text)
		return text__printable(cell->text);
	if (cell->kind == CELL_BOOL)
		return g_strdup(cell->magnitude ? "yes" : "no");
	return format_number(cell, type);
}

static void table_start(struct listing *listing)
{
	struct table *table = g_new0(struct table, 1);

	table->scols = scols_new_table();
	table->cells = g_new0(char *, listing->columns->len);
	table->used = g_new0(bool, listing->columns->len);
	table->ancestors = g_ptr_array_new();
	listing->state = table;

	/* Cells come escaped, and none is cut to fit a terminal. */
	scols_table_enable_noencoding(table->scols, 1);
	scols_table_set_termforce(table->scols, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table->scols, "  ");
	for (guint i = 0; i < listing->columns->len; i++) {
		g_autofree char *title = text__printable(listing__column_at(listing, i)->title);

		scols_table_new_column(table->scols, title, 0, 0);
	}
}

static void table_cell(struct listing *listing, unsigned int column, const struct cell *cell)
{
	struct table *table = listing->state;

	table->cells[column] = cell__format(cell, listing__column_at(listing, column)->type);
	table->used[column] |= cell->kind != CELL_ABSENT;
}

static int column_flags(const struct listing *listing, unsigned int i)
{
	const struct column *column = listing__column_at(listing, i);
	const struct table *table = listing->state;

	if (!listing__shows(listing, i) || ((column->flags & COLUMN_IF_USED) && !table->used[i]))
		return SCOLS_FL_HIDDEN;
	if (column->flags & COLUMN_TREE)
		return SCOLS_FL_TREE;
	return column->type == COLUMN_TEXT ? 0 : SCOLS_FL_RIGHT;
}

/* Without the padding at the ends of lines. */
static void append_lines(GString *to, char *text)
{
	while (text)
		g_string_append_c(g_string_append(to, g_strchomp(strsep(&text, "\n"))), '\n');
}

static void separate(struct listing *listing, enum block next)
{
	struct table *table = listing->state;

	if (table->last_block == BLOCK_ROWS || (table->last_block && next == BLOCK_ROWS))
		g_string_append_c(listing->pending, '\n');
	table->last_block = next;
}

static bool overflows(FILE *out, const char *text)
{
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size) || !size.ws_col)
		return false;
	/* All lines are padded to the width of the first. */
	return g_utf8_strlen(text, strcspn(text, "\n")) > size.ws_col;
}

/* For good, so that all pieces of a table have the same columns. Returns its name, or NULL. */
static const char *drop_spare_column(struct listing *listing)
{
	struct table *table = listing->state;

	for (guint i = listing->columns->len; i--;) {
		struct column *column = listing__column_at(listing, i);

		if (!(column->flags & COLUMN_SPARE) || !listing__shows(listing, i))
			continue;
		column->flags |= COLUMN_NO_TABLE;
		scols_column_set_flags(scols_table_get_column(table->scols, i), SCOLS_FL_HIDDEN);
		return column->name;
	}
	return NULL;
}

static void append_table(struct listing *listing)
{
	g_autoptr(GString) dropped = g_string_new(NULL);
	struct table *table = listing->state;
	g_autofree char *names = NULL;
	const char *name;
	char *text = NULL;

	scols_print_table_to_string(table->scols, &text);
	while (text && overflows(listing->out, text) && (name = drop_spare_column(listing))) {
		g_string_prepend(g_string_prepend(dropped, name), " ");
		g_clear_pointer(&text, free);
		scols_print_table_to_string(table->scols, &text);
	}
	append_lines(listing->pending, text);
	free(text);

	names = text__printable(dropped->str);
	if (*names)
		g_string_append_printf(listing->pending, "no room for%s; -M shows one\n", names);
}

static void print_piece(struct listing *listing)
{
	struct table *table = listing->state;

	if (!scols_table_get_nlines(table->scols))
		return;
	for (guint i = 0; i < listing->columns->len; i++) {
		scols_column_set_flags(scols_table_get_column(table->scols, i),
				       column_flags(listing, i));
		table->used[i] = false;
	}
	separate(listing, BLOCK_ROWS);
	append_table(listing);
	scols_table_remove_lines(table->scols);
	g_ptr_array_set_size(table->ancestors, 0);
}

static void table_end_row(struct listing *listing)
{
	struct table *table = listing->state;
	unsigned int depth = MIN(listing->depth, table->ancestors->len);
	struct libscols_line *line;

	if (!depth && !listing->in_footer && scols_table_get_nlines(table->scols) >= PIECE_LINES)
		print_piece(listing);
	line = scols_table_new_line(table->scols,
				    depth ? table->ancestors->pdata[depth - 1] : NULL);
	g_ptr_array_set_size(table->ancestors, depth);
	g_ptr_array_add(table->ancestors, line);
	for (guint i = 0; i < listing->columns->len; i++) {
		if (!table->cells[i])
			continue;
		scols_line_refer_data(line, i, g_steal_pointer(&table->cells[i]));
		table->used[i] = true;
	}
}

static void table_footer(struct listing *listing)
{
	struct table *table = listing->state;

	if (scols_table_get_nlines(table->scols))
		scols_table_new_line(table->scols, NULL);
}

static void table_section(struct listing *listing)
{
	print_piece(listing);
	if (listing->left_out)
		g_string_append_printf(listing->pending,
				       "%zu more row%s not shown; --limit all shows every row\n",
				       listing->left_out, listing->left_out == 1 ? " is" : "s are");
	listing->left_out = 0;
}

static void table_remark(struct listing *listing, const char *line)
{
	g_autofree char *safe = text__printable(line);

	table_section(listing);
	separate(listing, BLOCK_REMARKS);
	g_string_append_printf(listing->pending, "%s\n", safe);
}

static void table_release(struct listing *listing)
{
	struct table *table = listing->state;

	for (guint i = 0; i < listing->columns->len; i++)
		g_free(table->cells[i]);
	scols_unref_table(table->scols);
	g_ptr_array_unref(table->ancestors);
	g_free(table->cells);
	g_free(table->used);
	g_free(table);
}

const struct backend table_backend = {
	.start = table_start,
	.cell = table_cell,
	.end_row = table_end_row,
	.footer = table_footer,
	.section = table_section,
	.remark = table_remark,
	.finish = table_section,
	.release = table_release,
};
