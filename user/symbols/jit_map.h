/* SPDX-License-Identifier: GPL-2.0 */
/* The /tmp/perf-PID.map in which a JIT compiler names its code: "START SIZE NAME", in hex. */
#ifndef PL_SYMBOLS_JIT_MAP_H
#define PL_SYMBOLS_JIT_MAP_H

#include <stdbool.h>
#include <sys/types.h>

#include "symbols/symtab.h"

/* The largest perf map that is read. */
#define JIT_FILE_MAX (1 << 30)

struct jit_map;

/* The process whose map is wanted. */
struct jit_process {
	uint32_t pid;
	uint32_t ns_pid;	/* in its own namespace; 0 unless it is known which /tmp it has */
	int64_t started;	/* nanoseconds since the epoch, or 0. Older files are ignored. */
	bool has_exited;
};

struct jit_map *jit_map__new(void);
void jit_map__free(struct jit_map *map);

/*
 * Reads the lines added since the last call. @tmp is the directory that was /tmp in the process's
 * container, or -1. Returns whether the file has ever been found.
 */
bool jit_map__update(struct jit_map *map, const struct jit_process *process, int tmp);

/* The same for a file that the user has named. */
bool jit_map__read(struct jit_map *map, int fd);

/* A later line replaces an earlier one for the same addresses. */
void jit_map__find(const struct jit_map *map, uint64_t addr, struct addr_info *info);

#endif
