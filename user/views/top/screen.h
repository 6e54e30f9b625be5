/* SPDX-License-Identifier: GPL-2.0 */
/* Draws the contents of a view with curses. */
#ifndef PL_VIEWS_TOP_SCREEN_H
#define PL_VIEWS_TOP_SCREEN_H

#include "views/top/view.h"

/* Drawing brings each position within the contents and the terminal. */
struct screen {
	int cursor, first_row;
	int first_column;	/* of those that scroll */
	int page;		/* rows that fit */
	bool reveal_sort;	/* scroll to the sorted column, once */
	bool shows_own;		/* a cgroup's counts without its descendants' */
	bool shows_help;
	bool is_searching;
	const char *message;	/* until the next key */

	/* private */
	void *terminal;
};

int screen__open(struct screen *screen, GError **err);
void screen__close(struct screen *screen);
void screen__draw(struct screen *screen, const struct view *view, const struct contents *contents);

/* For recording__on_progress(). */
void screen__progress(uint64_t done, uint64_t total, void *unused);

#endif
