/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines, from DWARF. */
#ifndef PL_SYMBOLS_LINES_H
#define PL_SYMBOLS_LINES_H

#include <libelf.h>
#include <stdint.h>

struct lines;

/* Returns NULL if the file has no line information. */
struct lines *lines__new(Elf *elf);
void lines__free(struct lines *lines);

/* Returns the source file, or NULL. For inlined code it is the callee's. Free it with g_free(). */
char *lines__find(struct lines *lines, uint64_t addr, unsigned int *line);

#endif
