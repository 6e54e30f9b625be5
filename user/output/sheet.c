// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/text.h"
#include "output/backend.h"
#include "output/sheet.h"

struct sheet *sheet__new(void)
{
	struct sheet *sheet = g_new0(struct sheet, 1);

	sheet->rows = g_ptr_array_new();
	sheet->remarks = g_ptr_array_new_with_free_func(g_free);
	return sheet;
}

static void free_row(void *data, void *sheet)
{
	struct sheet_row *row = data;

	for (unsigned int i = 0; row && i < ((struct sheet *)sheet)->nr_columns; i++)
		g_free(row->cells[i].text);
	g_free(row);
}

void sheet__free(struct sheet *sheet)
{
	if (!sheet)
		return;
	free_row(sheet->next, sheet);
	g_ptr_array_foreach(sheet->rows, free_row, sheet);
	for (unsigned int i = 0; i < sheet->nr_columns; i++)
		g_free((char *)sheet->columns[i].title);
	g_ptr_array_unref(sheet->rows);
	g_ptr_array_unref(sheet->remarks);
	g_free(sheet->columns);
	g_free(sheet);
}

/* A text column without a title holds the marks of the number before it. */
static bool is_name(const struct sheet_column *column)
{
	return column->type == COLUMN_ID ||
	       (column->type == COLUMN_TEXT && column->title[strspn(column->title, " ")]);
}

unsigned int sheet__first_name(const struct sheet *sheet)
{
	unsigned int first = sheet->nr_columns;

	while (first && is_name(&sheet->columns[first - 1]))
		first--;
	return first;
}

unsigned int sheet__main_name(const struct sheet *sheet)
{
	unsigned int name = sheet__first_name(sheet);

	for (unsigned int i = name; i < sheet->nr_columns; i++)
		if (sheet->columns[i].is_tree)
			return i;
	while (name + 1 < sheet->nr_columns && sheet->columns[name].type != COLUMN_TEXT)
		name++;
	return name;
}

static void start_row(struct sheet *sheet)
{
	sheet->next = g_malloc0(sizeof(struct sheet_row) +
				sheet->nr_columns * sizeof(struct sheet_cell));
	for (unsigned int i = 0; i < sheet->nr_columns; i++)
		sheet->next->cells[i].value = NAN;
}

static void sheet_start(struct listing *listing)
{
	struct sheet *sheet = listing->state;

	sheet->nr_columns = listing->columns->len;
	sheet->columns = g_new(struct sheet_column, sheet->nr_columns);
	for (unsigned int i = 0; i < sheet->nr_columns; i++) {
		const struct column *column = listing__column_at(listing, i);

		sheet->columns[i] = (struct sheet_column){
			.title = text__printable(column->title),
			.type = column->type,
			.is_tree = column->flags & COLUMN_TREE,
			.hidden = column->flags & (COLUMN_NO_TABLE | COLUMN_IF_USED),
		};
	}
	start_row(sheet);
}

static void sheet_cell(struct listing *listing, unsigned int column, const struct cell *cell)
{
	struct sheet *sheet = listing->state;

	if (cell->kind == CELL_ABSENT)
		return;
	sheet->columns[column].hidden = false;
	sheet->next->cells[column].text = cell__format(cell, sheet->columns[column].type);
	if (cell->kind == CELL_INT || cell->kind == CELL_REAL)
		sheet->next->cells[column].value = cell__number(cell);
}

static void sheet_end_row(struct listing *listing)
{
	struct sheet *sheet = listing->state;

	sheet->next->depth = listing->depth;
	sheet->next->in_footer = listing->in_footer;
	g_ptr_array_add(sheet->rows, sheet->next);
	start_row(sheet);
}

static void sheet_remark(struct listing *listing, const char *line)
{
	g_ptr_array_add(((struct sheet *)listing->state)->remarks, text__printable(line));
}

static void sheet_release(struct listing *listing)
{
	struct sheet *sheet = listing->state;

	sheet->left_out = listing->total_left_out;
	for (unsigned int i = 0; i < sheet->nr_columns; i++)
		if (!sheet->columns[i].hidden)
			listing__add_legend(listing, listing__column_at(listing, i)->legend);
	for (guint i = 0; i < listing->legends->len; i++)
		sheet_remark(listing, listing->legends->pdata[i]);
}

const struct backend sheet_backend = {
	.start = sheet_start,
	.cell = sheet_cell,
	.end_row = sheet_end_row,
	.remark = sheet_remark,
	.release = sheet_release,
};
