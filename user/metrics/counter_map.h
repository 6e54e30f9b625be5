/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_COUNTER_MAP_H
#define PL_METRICS_COUNTER_MAP_H

#include "metrics/metric_env.h"
#include "store/rows.h"

/* Which counters a metric reads, given the groups. Plans and reports both ask this. */
struct counter_map;

/* @counters and @machine, which may be NULL, must outlive it. */
struct counter_map *counter_map__new(const struct counter *counters, unsigned int nr,
				     const struct metric_env *env);
void counter_map__free(struct counter_map *map);

#define NO_COUNTER (-1)

/*
 * Gives each of @events the index of a counter: all from the smallest group that has them, or
 * else from few groups. Tool events get LAYOUT_NO_COUNTER. Returns an event that has no counter,
 * or NULL.
 */
const char *counter_map__assign(const struct counter_map *map, const GPtrArray *events,
				int *indexes);

#endif
