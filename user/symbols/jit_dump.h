/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The jit-PID.dump in which a JIT compiler records each function that it loads, and when. Linux
 * specifies it in tools/perf/Documentation/jitdump-specification.txt.
 */
#ifndef PL_SYMBOLS_JIT_DUMP_H
#define PL_SYMBOLS_JIT_DUMP_H

#include "symbols/symtab.h"

struct jit_dump;

struct jit_dump *jit_dump__new(void);
void jit_dump__free(struct jit_dump *dump);

/* Opens the file behind @handle for the lookups that follow. False if it is not a jitdump. */
bool jit_dump__open(struct jit_dump *dump, int handle);
void jit_dump__close(struct jit_dump *dump);

/*
 * Finds the function that was at @addr at @time, on CLOCK_MONOTONIC, or the latest for a time of 0.
 * It is fastest for times in ascending order.
 */
void jit_dump__find(struct jit_dump *dump, uint64_t addr, uint64_t time, struct addr_info *info);

#endif
