/* SPDX-License-Identifier: GPL-2.0 */
/* A view is what the user has chosen to see. Its contents are the rows read for it. */
#ifndef PL_VIEWS_TOP_VIEW_H
#define PL_VIEWS_TOP_VIEW_H

#include "output/sheet.h"
#include "query/caveats.h"
#include "views/report/report.h"

#define TOP_ROWS	1000
#define SEARCH_MAX	64

/* One step of a drill-down. Its strings are interned, so it can be copied. */
struct level {
	unsigned int keys;
	const char *cgroup, *comm;	/* what it is narrowed to, if not NULL or 0 */
	uint32_t pid;
	char search[SEARCH_MAX];
	struct tuple selected;		/* a contents_row's identity, or zeros for the first row */
};

struct view {
	const struct report_options *given;	/* its filter and metrics */
	struct level level;
	const char *sort;
	bool reverse;

	/* The position is a time, because intervals are renumbered when the oldest file is removed. */
	uint64_t time;		/* in the interval to show */
	int64_t step;		/* intervals to move by, when it is next read */
	bool follows;		/* the latest interval */
	bool totals;		/* all intervals */
};

struct contents_row {
	struct tuple identity;
	struct level below;	/* where drilling leads; its keys are BY_DEFAULT if nowhere */
};

/* The recording may be closed once this is made. */
struct contents {
	struct sheet *sheet;
	GArray *rows;		/* of struct contents_row, for those of the sheet above its footer */
	GPtrArray *sorts;	/* what these rows can be sorted by, interned */
	char *title;
	struct caveats caveats;
	bool lost_elsewhere;	/* in intervals that it does not show */
	bool has_threads, has_samples;
};

/* Applies the view's step, and resets a sort that its rows do not have. */
struct contents *contents__new(struct view *view, struct recording *rec, GError **err);
void contents__free(struct contents *contents);

#define contents_row_at(contents, i) (&g_array_index((contents)->rows, struct contents_row, i))

#endif
