/* SPDX-License-Identifier: GPL-2.0 */
/* A call tree as a flame graph. */
#ifndef PL_VIEWS_HTML_FLAME_H
#define PL_VIEWS_HTML_FLAME_H

#include "query/call_tree.h"
#include "views/html/page.h"

/* A page has no more frames than this. The narrowest are counted in their callers. */
#define FLAME_FRAMES_MAX 100000

/*
 * The weights count @event, and are nanoseconds if that is a clock. Unless @is_differential, only
 * those of the side NEW are shown. @notes are the lines below the graph.
 */
void page__add_flame(struct page *page, const struct call_tree *tree, const char *event,
		     bool is_differential, const GPtrArray *notes);

#define add_note(notes, ...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

#endif
