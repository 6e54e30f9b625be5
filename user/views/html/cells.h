/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cells of one view, as in breakdown.h. They become { numbers, starts, width }: a cell is
 * @width numbers, which are its row, its cgroup and its amounts, and those of point i start at
 * numbers[starts[i]].
 */
#ifndef PL_VIEWS_HTML_CELLS_H
#define PL_VIEWS_HTML_CELLS_H

#include "views/html/page.h"

#define NO_ROW (-1)

struct cells {
	bool is_full;		/* it has passed its limit, and takes no more */

	/* private */
	unsigned int nr_amounts;
	size_t limit, nr_numbers;
	GArray *pending;	/* the cells of this point */
	GString *numbers, *starts;
};

/* @limit is on the numbers of all cells. */
void cells__init(struct cells *cells, unsigned int nr_amounts, size_t limit);
void cells__release(struct cells *cells);

#define __release_cells __attribute__((cleanup(cells__release)))

/* The amounts of one row and cgroup at one point add up. */
void cells__add(struct cells *cells, int row, unsigned int cgroup, const uint64_t *amounts);
void cells__end_point(struct cells *cells);

/* Returns NULL if they are full. Call it once. */
struct json_object *cells__to_json(struct cells *cells);

#endif
