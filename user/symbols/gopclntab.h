/* SPDX-License-Identifier: GPL-2.0 */
/* The table of functions and lines that Go's runtime needs, and so stripping keeps. */
#ifndef PL_SYMBOLS_GOPCLNTAB_H
#define PL_SYMBOLS_GOPCLNTAB_H

#include "symbols/image.h"

struct gopclntab;

/* Returns NULL unless @elf has the table of Go 1.18 or later. Free the result with g_free(). */
struct gopclntab *gopclntab__new(Elf *elf);

void gopclntab__add_symbols(const struct gopclntab *table, struct symtab *symtab);

/* The name of the function at @addr, or NULL. */
const char *gopclntab__find_name(const struct gopclntab *table, uint64_t addr);

/* Sets the source line of @info->addr, and where its function is declared. */
void gopclntab__find_line(const struct gopclntab *table, struct addr_info *info);

#endif
