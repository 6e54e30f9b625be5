/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flame graph: stacks merged by name, below their cgroup and program. With weights on both
 * sides it is differential. It keeps copies of the names, so profiles may be freed at once.
 */
#ifndef PL_VIEWS_HTML_FLAME_H
#define PL_VIEWS_HTML_FLAME_H

#include "store/profile.h"
#include "views/html/page.h"

/* A page has no more frames than this. The narrowest are counted in their callers. */
#define FLAME_FRAMES_MAX 100000

enum flame_side { FLAME_NEW, FLAME_OLD, NR_FLAME_SIDES };

struct flame;

/* Weights count @event, and are nanoseconds if that is a clock. */
struct flame *flame__new(const char *event);
void flame__free(struct flame *flame);

#define __free_flame __attribute__((cleanup(flame__cleanup)))
static inline void flame__cleanup(struct flame **flame)
{
	flame__free(*flame);
}

/* @weight is the sample's period, or that divided by the number of runs of its side. */
void flame__add(struct flame *flame, enum flame_side side, const struct profile_sample *sample,
		double weight);

/* A line below the graph. */
void flame__note(struct flame *flame, const char *fmt, ...) G_GNUC_PRINTF(2, 3);

void page__add_flame(struct page *page, const char *heading, struct flame *flame);

#endif
