/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined functions, from DWARF. */
#ifndef PL_SYMBOLS_LINES_H
#define PL_SYMBOLS_LINES_H

#include "symbols/debug_files.h"

struct lines;

/* Returns NULL if @elf has no line information. @search helps to find what dwz moved out of it. */
struct lines *lines__new(Elf *elf, const struct debug_search *search);
void lines__free(struct lines *lines);

/* Sets the source line of @info->addr, its inlined calls, and where its function is declared. */
void lines__find(struct lines *lines, struct addr_info *info);

#endif
