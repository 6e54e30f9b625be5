// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "output/backend.h"

/* Lines are held until their columns' widths are known, so a longer table is printed in pieces. */
#define PIECE_LINES	5000
#define COLUMN_GAP	2

enum block { BLOCK_NONE, BLOCK_ROWS, BLOCK_REMARKS };

struct line {
	unsigned int depth;	/* in a tree */
	unsigned int nr_cells;
	char *cells[];		/* escaped for a terminal; NULL if empty */
};

struct table {
	struct line *titles;
	struct line *next;	/* the row being made */
	GPtrArray *lines;	/* of this piece */
	bool *used;		/* for each column: whether a row of this piece has a value */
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

static struct line *line__new(const struct listing *listing)
{
	struct line *line = g_malloc0(sizeof(*line) + listing->columns->len * sizeof(char *));

	line->nr_cells = listing->columns->len;
	return line;
}

static void line__free(void *data)
{
	struct line *line = data;

	for (unsigned int i = 0; i < line->nr_cells; i++)
		g_free(line->cells[i]);
	g_free(line);
}

static void table_start(struct listing *listing)
{
	struct table *table = g_new0(struct table, 1);

	table->titles = line__new(listing);
	table->next = line__new(listing);
	table->lines = g_ptr_array_new_with_free_func(line__free);
	table->used = g_new0(bool, listing->columns->len);
	listing->state = table;
	for (guint i = 0; i < listing->columns->len; i++)
		table->titles->cells[i] = text__printable(listing__column_at(listing, i)->title);
}

static void table_cell(struct listing *listing, unsigned int column, const struct cell *cell)
{
	struct table *table = listing->state;

	table->next->cells[column] = cell__format(cell, listing__column_at(listing, column)->type);
	table->used[column] |= cell->kind != CELL_ABSENT;
}

static void separate(struct listing *listing, enum block next)
{
	struct table *table = listing->state;

	if (table->last_block == BLOCK_ROWS || (table->last_block && next == BLOCK_ROWS))
		g_string_append_c(listing->pending, '\n');
	table->last_block = next;
}

static bool is_shown(const struct listing *listing, unsigned int i)
{
	const struct table *table = listing->state;

	return listing__shows(listing, i) &&
	       (table->used[i] || !(listing__column_at(listing, i)->flags & COLUMN_IF_USED));
}

/* In a terminal's cells. GLib's tables need no locale, which a minimal system may lack. */
static size_t text_width(const char *text)
{
	size_t width = 0;

	for (; text && *text; text = g_utf8_next_char(text)) {
		gunichar c = g_utf8_get_char(text);

		width += c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
	}
	return width;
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
		struct line *line = lines->pdata[i];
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

static size_t column_width(const struct table *table, unsigned int column)
{
	size_t width = text_width(table->titles->cells[column]);

	for (guint i = 0; i < table->lines->len; i++) {
		size_t cell = text_width(((struct line *)table->lines->pdata[i])->cells[column]);

		width = MAX(width, cell);
	}
	return width;
}

static bool overflows(const struct listing *listing, const size_t *widths)
{
	struct winsize size;
	size_t total = 0;

	if (ioctl(fileno(listing->out), TIOCGWINSZ, &size) || !size.ws_col)
		return false;
	for (guint i = 0; i < listing->columns->len; i++)
		total += is_shown(listing, i) ? widths[i] + COLUMN_GAP : 0;
	return total > size.ws_col + (size_t)COLUMN_GAP;
}

/* Drops it from all later pieces too, so that their columns match. Returns its name, or NULL. */
static const char *drop_spare_column(struct listing *listing)
{
	for (guint i = listing->columns->len; i--;) {
		struct column *column = listing__column_at(listing, i);

		if (!(column->flags & COLUMN_SPARE) || !listing__shows(listing, i))
			continue;
		column->flags |= COLUMN_NO_TABLE;
		return column->name;
	}
	return NULL;
}

/* Padding is written only once text follows it, so that no line ends with blanks. */
static void append_line(struct listing *listing, const struct line *line, const size_t *widths)
{
	size_t padding = 0;

	for (guint i = 0; i < listing->columns->len; i++) {
		const struct column *column = listing__column_at(listing, i);
		const char *text = line->cells[i];
		size_t slack = widths[i] - text_width(text);
		bool left = column->type == COLUMN_TEXT || column->flags & COLUMN_TREE;

		if (!is_shown(listing, i))
			continue;
		padding += left ? 0 : slack;
		if (text && *text) {
			for (; padding; padding--)
				g_string_append_c(listing->pending, ' ');
			g_string_append(listing->pending, text);
		}
		padding += (left ? slack : 0) + COLUMN_GAP;
	}
	g_string_append_c(listing->pending, '\n');
}

static void append_table(struct listing *listing)
{
	g_autofree size_t *widths = g_new(size_t, listing->columns->len);
	g_autoptr(GString) dropped = g_string_new(NULL);
	struct table *table = listing->state;
	g_autofree char *names = NULL;
	const char *name;

	for (guint i = 0; i < listing->columns->len; i++) {
		if (listing__column_at(listing, i)->flags & COLUMN_TREE)
			draw_tree(table->lines, i);
		widths[i] = column_width(table, i);
	}
	while (overflows(listing, widths) && (name = drop_spare_column(listing)))
		g_string_prepend(g_string_prepend(dropped, name), " ");

	append_line(listing, table->titles, widths);
	for (guint i = 0; i < table->lines->len; i++)
		append_line(listing, table->lines->pdata[i], widths);

	names = text__printable(dropped->str);
	if (*names)
		g_string_append_printf(listing->pending, "no room for%s; -M shows one\n", names);
}

static void print_piece(struct listing *listing)
{
	struct table *table = listing->state;

	if (!table->lines->len)
		return;
	separate(listing, BLOCK_ROWS);
	append_table(listing);
	g_ptr_array_set_size(table->lines, 0);
	memset(table->used, 0, listing->columns->len * sizeof(*table->used));
}

static void table_end_row(struct listing *listing)
{
	struct table *table = listing->state;
	GPtrArray *lines = table->lines;
	unsigned int deepest = lines->len ? ((struct line *)lines->pdata[lines->len - 1])->depth + 1 : 0;
	struct line *line = table->next;

	line->depth = MIN(listing->depth, deepest);
	if (!line->depth && !listing->in_footer && lines->len >= PIECE_LINES)
		print_piece(listing);
	for (guint i = 0; i < listing->columns->len; i++)
		table->used[i] |= !!line->cells[i];
	g_ptr_array_add(lines, line);
	table->next = line__new(listing);
}

static void table_footer(struct listing *listing)
{
	struct table *table = listing->state;

	if (table->lines->len)
		g_ptr_array_add(table->lines, line__new(listing));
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

	line__free(table->titles);
	line__free(table->next);
	g_ptr_array_unref(table->lines);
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
