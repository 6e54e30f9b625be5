/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table that is kept instead of printed, for a page or a screen to lay out. Whatever prints a
 * listing can fill one: give it sheet__options(). All text is safe to show as it is.
 */
#ifndef PL_OUTPUT_SHEET_H
#define PL_OUTPUT_SHEET_H

#include "output/listing.h"

struct sheet_column {
	const char *title;
	enum column_type type;
	bool is_tree;
	bool hidden;		/* a table would leave it out */
};

struct sheet_cell {
	char *text;		/* NULL if it does not apply */
	double value;		/* NaN unless it is a number */
};

struct sheet_row {
	unsigned int depth;
	bool in_footer;
	struct sheet_cell cells[];
};

struct sheet {
	struct sheet_column *columns;
	unsigned int nr_columns;
	GPtrArray *rows;
	GPtrArray *remarks;
	size_t left_out;	/* rows past the limit */

	/* private */
	struct sheet_row *next;
};

struct sheet *sheet__new(void);
void sheet__free(struct sheet *sheet);

#define __free_sheet __attribute__((cleanup(sheet__cleanup)))
static inline void sheet__cleanup(struct sheet **sheet)
{
	sheet__free(*sheet);
}

/* A table ends with its ids and names, which a page or a screen puts first. */
unsigned int sheet__first_name(const struct sheet *sheet);

/* The column of the tree, or else the first name that is text. */
unsigned int sheet__main_name(const struct sheet *sheet);

static inline struct listing_options sheet__options(struct sheet *sheet, size_t limit)
{
	return (struct listing_options){ .format = FORMAT_TABLE, .limit = limit, .sheet = sheet };
}

#endif
