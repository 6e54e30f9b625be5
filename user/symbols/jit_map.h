/* SPDX-License-Identifier: GPL-2.0 */
/* The /tmp/perf-PID.map in which a JIT compiler names its code: "START SIZE NAME", in hex. */
#ifndef PL_SYMBOLS_JIT_MAP_H
#define PL_SYMBOLS_JIT_MAP_H

#include <stdbool.h>
#include <sys/types.h>

#include "symbols/place.h"

struct jit_map;

/* @started is when the process began, on CLOCK_MONOTONIC, or 0. An older map is another's. */
struct jit_map *jit_map__new(pid_t pid, uint64_t started);
void jit_map__free(struct jit_map *map);

/* Reads what was added since the last time. Returns whether it has ever found the file. */
bool jit_map__update(struct jit_map *map);

/* A later line replaces an earlier one for the same addresses. */
void jit_map__find(const struct jit_map *map, uint64_t addr, struct place *place);

#endif
