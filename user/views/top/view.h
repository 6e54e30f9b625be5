/* SPDX-License-Identifier: GPL-2.0 */
/* What the user has chosen to see, and a scene: that, read from the recording. */
#ifndef PL_VIEWS_TOP_VIEW_H
#define PL_VIEWS_TOP_VIEW_H

#include "output/sheet.h"
#include "query/caveats.h"
#include "views/report/report.h"

#define TOP_ROWS	1000
#define SEARCH_MAX	64

/* One step of a drill-down. Its strings are interned, so it can be copied. */
struct level {
	enum aggregate_key key;
	const char *cgroup, *comm;	/* what it is narrowed to, if not NULL or 0 */
	uint32_t pid;
	char search[SEARCH_MAX];
	struct tuple selected;		/* a scene_row's identity, or zeros for the first row */
};

struct view {
	const struct report_options *given;	/* its filter and metrics */
	struct level level;
	const char *sort;
	bool reverse;

	/* By time, as intervals are numbered anew when a collector drops its oldest file. */
	uint64_t time;		/* in the interval to show */
	int64_t step;		/* intervals to move by, when it is next read */
	bool follows;		/* the latest interval */
	bool totals;		/* all intervals */
};

struct scene_row {
	struct tuple identity;
	struct level below;	/* where drilling leads; BY_DEFAULT as its key if nowhere */
};

/* It needs no recording once it is made. */
struct scene {
	struct sheet *sheet;
	GArray *rows;		/* of struct scene_row, for those of the sheet above its footer */
	GPtrArray *sorts;	/* what these rows can be sorted by, interned */
	char *title;
	struct caveats caveats;
	bool lost_elsewhere;	/* in intervals that it does not show */
	bool has_threads;
};

/* Applies the view's step, and resets a sort that its rows do not have. */
struct scene *scene__new(struct view *view, struct recording *rec, GError **err);
void scene__free(struct scene *scene);

#define scene_row_at(scene, i) (&g_array_index((scene)->rows, struct scene_row, i))

#endif
