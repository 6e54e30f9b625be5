/* SPDX-License-Identifier: GPL-2.0 */
/* Private to output/: the lines of a table, between their making and their layout. */
#ifndef PL_OUTPUT_TABLE_H
#define PL_OUTPUT_TABLE_H

#include "output/backend.h"

struct table_line {
	unsigned int depth;	/* in a tree */
	unsigned int nr_cells;
	char *cells[];		/* escaped for a terminal; NULL if empty */
};

struct table_line *table_line__new(const struct listing *listing);
void table_line__free(void *line);

/* Appends @lines to the listing's output, below their titles. */
void table__lay_out(struct listing *listing, const struct table_line *titles, GPtrArray *lines);

#endif
