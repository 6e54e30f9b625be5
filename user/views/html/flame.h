/* SPDX-License-Identifier: GPL-2.0 */
/* A call tree as a flame graph. */
#ifndef PL_VIEWS_HTML_FLAME_H
#define PL_VIEWS_HTML_FLAME_H

#include "query/call_tree.h"
#include "views/html/page.h"

/* A page has no more frames than this. The narrowest are counted in their callers. */
#define FLAME_FRAMES_MAX 100000

struct flame_options {
	const char *tab;	/* may be NULL */
	const char *event;	/* what the weights count */
	bool is_time;		/* they are nanoseconds */
	bool is_differential;	/* if not, only the side NEW is shown */
	const GPtrArray *notes;	/* the lines below the graph */
	/* Unless it is differential: the row of a frame in the table of functions, or NO_ROW. */
	int (*row_of)(const struct call_frame *frame, void *arg);
	void *arg;
};

/* Returns the view. */
struct json_object *page__add_flame(struct page *page, const struct call_tree *tree,
				    const struct flame_options *opts);

#define add_note(notes, ...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

#endif
