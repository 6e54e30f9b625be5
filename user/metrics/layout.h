/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_LAYOUT_H
#define PL_METRICS_LAYOUT_H

#include "metrics/machine.h"
#include "store/rows.h"

/* Which counters a metric reads, given the groups. Plans and reports both ask this. */
struct layout;

/* @counters and @machine, which may be NULL, must outlive it. */
struct layout *layout__new(const struct counter *counters, unsigned int nr,
			   const struct machine *machine);
void layout__free(struct layout *layout);

#define LAYOUT_NO_COUNTER (-1)

/*
 * Gives each of @events the index of a counter: all from the smallest group that has them, or
 * else from few groups. Tool events get LAYOUT_NO_COUNTER. Returns an event that has no counter,
 * or NULL.
 */
const char *layout__assign(const struct layout *layout, const GPtrArray *events, int *indexes);

#endif
