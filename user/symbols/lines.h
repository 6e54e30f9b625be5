/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines, from DWARF. */
#ifndef PL_SYMBOLS_LINES_H
#define PL_SYMBOLS_LINES_H

#include <libelf.h>
#include <stdint.h>

struct lines;

/* NULL if the file has none. */
struct lines *lines__new(Elf *elf);
void lines__free(struct lines *lines);

/* The source file, to be freed with g_free(), or NULL. In inlined code it is the callee's. */
char *lines__find(struct lines *lines, uint64_t addr, unsigned int *line);

#endif
