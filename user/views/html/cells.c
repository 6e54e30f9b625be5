// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "views/html/cells.h"

struct pending_cell {
	int row;
	unsigned int cgroup;
	uint64_t amounts[];
};

static struct pending_cell *cell_at(const struct cells *cells, size_t i)
{
	return (void *)(cells->pending->data + i * g_array_get_element_size(cells->pending));
}

void cells__init(struct cells *cells, unsigned int nr_amounts, size_t limit)
{
	*cells = (struct cells){
		.nr_amounts = nr_amounts,
		.limit = limit,
		.pending = g_array_new(FALSE, FALSE,
				       sizeof(struct pending_cell) + nr_amounts * sizeof(uint64_t)),
		.numbers = g_string_new(NULL),
		.starts = g_string_new("0,"),
	};
}

void cells__release(struct cells *cells)
{
	g_clear_pointer(&cells->pending, g_array_unref);
	if (cells->numbers)
		g_string_free(g_steal_pointer(&cells->numbers), TRUE);
	if (cells->starts)
		g_string_free(g_steal_pointer(&cells->starts), TRUE);
}

void cells__add(struct cells *cells, int row, unsigned int cgroup, const uint64_t *amounts)
{
	struct pending_cell *cell;

	if (cells->is_full)
		return;
	g_array_set_size(cells->pending, cells->pending->len + 1);
	cell = cell_at(cells, cells->pending->len - 1);
	cell->row = row;
	cell->cgroup = cgroup;
	memcpy(cell->amounts, amounts, cells->nr_amounts * sizeof(*amounts));
}

static int compare_cells(const void *left, const void *right)
{
	const struct pending_cell *a = left, *b = right;

	return a->row != b->row ? a->row - b->row : (int)(a->cgroup - b->cgroup);
}

static void append_cell(struct cells *cells, const struct pending_cell *cell)
{
	cells->nr_numbers += 2 + cells->nr_amounts;
	cells->is_full = cells->nr_numbers > cells->limit;
	if (cell->row == NO_ROW)
		g_string_append(cells->numbers, "-1,");
	else
		page__append_number(cells->numbers, cell->row);
	page__append_number(cells->numbers, cell->cgroup);
	for (unsigned int i = 0; i < cells->nr_amounts; i++)
		page__append_number(cells->numbers, cell->amounts[i]);
}

void cells__end_point(struct cells *cells)
{
	guint nr = cells->pending->len;

	g_array_sort(cells->pending, compare_cells);
	for (guint i = 0; i < nr && !cells->is_full;) {
		struct pending_cell *sum = cell_at(cells, i);

		while (++i < nr && !compare_cells(sum, cell_at(cells, i)))
			for (unsigned int k = 0; k < cells->nr_amounts; k++)
				sum->amounts[k] += cell_at(cells, i)->amounts[k];
		append_cell(cells, sum);
	}
	g_array_set_size(cells->pending, 0);
	page__append_number(cells->starts, cells->nr_numbers);
}

struct json_object *cells__to_json(struct cells *cells)
{
	struct json_object *json = cells->is_full ? NULL : json_object_new_object();

	if (!json)
		return NULL;
	json_object_object_add(json, "numbers", page__list(g_steal_pointer(&cells->numbers)));
	json_object_object_add(json, "starts", page__list(g_steal_pointer(&cells->starts)));
	json_object_object_add(json, "width", json_object_new_int(2 + cells->nr_amounts));
	return json;
}
