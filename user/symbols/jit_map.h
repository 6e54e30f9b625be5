/* SPDX-License-Identifier: GPL-2.0 */
/* The /tmp/perf-PID.map in which a JIT compiler names its code: "START SIZE NAME", in hex. */
#ifndef PL_SYMBOLS_JIT_MAP_H
#define PL_SYMBOLS_JIT_MAP_H

#include <stdbool.h>
#include <sys/types.h>

#include "symbols/symtab.h"

struct jit_map;

/* @started is when the process began, on CLOCK_MONOTONIC, or 0. Older files are ignored. */
struct jit_map *jit_map__new(pid_t pid, uint64_t started);
void jit_map__free(struct jit_map *map);

/* Reads the lines added since the last call. Returns whether the file has ever been found. */
bool jit_map__update(struct jit_map *map);

/* A later line replaces an earlier one for the same addresses. */
void jit_map__find(const struct jit_map *map, uint64_t addr, struct addr_info *info);

#endif
