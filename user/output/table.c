// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "output/table.h"

/* Lines are held until their columns' widths are known, so a longer table is printed in pieces. */
#define PIECE_LINES	5000

enum block { BLOCK_NONE, BLOCK_ROWS, BLOCK_REMARKS };

struct table {
	struct table_line *titles;
	struct table_line *next;	/* the row being made */
	GPtrArray *lines;	/* of this piece */
	enum block last_block;
	guint nr_legends;	/* that have been printed */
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

struct table_line *table_line__new(const struct listing *listing)
{
	struct table_line *line = g_malloc0(sizeof(*line) + listing->columns->len * sizeof(char *));

	line->nr_cells = listing->columns->len;
	return line;
}

void table_line__free(void *data)
{
	struct table_line *line = data;

	for (unsigned int i = 0; i < line->nr_cells; i++)
		g_free(line->cells[i]);
	g_free(line);
}

static void table_start(struct listing *listing)
{
	struct table *table = g_new0(struct table, 1);

	table->titles = table_line__new(listing);
	table->next = table_line__new(listing);
	table->lines = g_ptr_array_new_with_free_func(table_line__free);
	listing->state = table;
	for (guint i = 0; i < listing->columns->len; i++)
		table->titles->cells[i] = text__printable(listing__column_at(listing, i)->title);
}

static void table_cell(struct listing *listing, unsigned int column, const struct cell *cell)
{
	struct table *table = listing->state;

	table->next->cells[column] = cell__format(cell, listing__column_at(listing, column)->type);
}

static void separate(struct listing *listing, enum block next)
{
	struct table *table = listing->state;

	if (table->last_block == BLOCK_ROWS || (table->last_block && next == BLOCK_ROWS))
		g_string_append_c(listing->pending, '\n');
	table->last_block = next;
}

/* Puts a tree's branches before the cells of @column. Going up, it knows who has later siblings. */
static void draw_tree(GPtrArray *lines, unsigned int column)
{
	static const char *const ascii[2][2] = { { "  ", "| " }, { "`-", "|-" } };
	static const char *const utf8[2][2] = { { "  ", "│ " }, { "└─", "├─" } };
	const char *const (*art)[2] = g_get_charset(NULL) ? utf8 : ascii;
	g_autofree bool *continues = g_new0(bool, lines->len);	/* by depth */
	unsigned int depth_below = 0;

	for (guint i = lines->len; i--;) {
		struct table_line *line = lines->pdata[i];
		g_autofree char *text = line->cells[column];
		GString *cell = g_string_new(NULL);

		for (unsigned int depth = 1; depth <= line->depth; depth++)
			g_string_append(cell, art[depth == line->depth][continues[depth]]);
		line->cells[column] = g_string_free(g_string_append(cell, text ?: ""), FALSE);

		continues[line->depth] = true;
		while (depth_below > line->depth)
			continues[depth_below--] = false;
		depth_below = line->depth;
	}
}

static void print_piece(struct listing *listing)
{
	struct table *table = listing->state;

	if (!table->lines->len)
		return;
	separate(listing, BLOCK_ROWS);
	for (guint i = 0; i < listing->columns->len; i++)
		if (listing__column_at(listing, i)->flags & COLUMN_TREE)
			draw_tree(table->lines, i);
	table__lay_out(listing, table->titles, table->lines);
	g_ptr_array_set_size(table->lines, 0);
}

static void table_end_row(struct listing *listing)
{
	struct table *table = listing->state;
	GPtrArray *lines = table->lines;
	const struct table_line *above = lines->len ? lines->pdata[lines->len - 1] : NULL;
	struct table_line *line = table->next;

	line->depth = above ? MIN(listing->depth, above->depth + 1) : 0;
	if (!line->depth && !listing->in_footer && lines->len >= PIECE_LINES)
		print_piece(listing);
	g_ptr_array_add(lines, line);
	table->next = table_line__new(listing);
}

static void table_footer(struct listing *listing)
{
	struct table *table = listing->state;

	if (table->lines->len)
		g_ptr_array_add(table->lines, table_line__new(listing));
}

static void table_section(struct listing *listing)
{
	struct table *table = listing->state;

	print_piece(listing);
	if (listing->left_out)
		g_string_append_printf(listing->pending,
				       "%zu more row%s not shown; --limit all shows every row\n",
				       listing->left_out, listing->left_out == 1 ? " is" : "s are");
	listing->left_out = 0;
	for (; table->nr_legends < listing->legends->len; table->nr_legends++)
		g_string_append_printf(listing->pending, "%s\n",
				       (char *)listing->legends->pdata[table->nr_legends]);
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

	table_line__free(table->titles);
	table_line__free(table->next);
	g_ptr_array_unref(table->lines);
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
