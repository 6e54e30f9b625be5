/* SPDX-License-Identifier: GPL-2.0 */
/* The flame graphs of a report, with the cells that let them and the tables of samples follow. */
#ifndef PL_VIEWS_HTML_STACKS_H
#define PL_VIEWS_HTML_STACKS_H

#include "views/html/breakdown.h"

/* A graph or a table whose cells have more numbers than this does not follow the selection. */
#define SAMPLE_NUMBERS_MAX 5000000

/*
 * Adds a graph for each profile of the recording, and one of both if it has two. Sets @has_cells
 * for each profile whose tables can follow the selection.
 */
int page__add_stacks(struct page *page, struct breakdown *breakdown, const struct query *query,
		     bool has_cells[NR_PROFILE_KINDS], GError **err);

#endif
