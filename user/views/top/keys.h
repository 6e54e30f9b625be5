/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_VIEWS_TOP_KEYS_H
#define PL_VIEWS_TOP_KEYS_H

#include "views/top/screen.h"

struct top {
	struct view view;
	struct screen screen;
	struct contents *contents;
	GArray *above;		/* the levels to come back to */
	bool is_stale;		/* the contents must be read again */
	bool quits;
};

/* Waits for a key for up to @ms, and acts on it. Returns whether there was one. */
bool top__take_key(struct top *top, int ms);

#endif
