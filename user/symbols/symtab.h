/* SPDX-License-Identifier: GPL-2.0 */
/* Named ranges of code. Add the symbols, sort once, then look addresses up. */
#ifndef PL_SYMBOLS_SYMTAB_H
#define PL_SYMBOLS_SYMTAB_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Of several names for one address, the highest wins. */
enum symbol_binding { SYMBOL_WEAK, SYMBOL_LOCAL, SYMBOL_GLOBAL };

struct symbol {
	const char *name;	/* as the linker saw it */
	const char *module;	/* of the kernel; not copied */
	uint64_t start, end;
	enum symbol_binding binding;
	bool unsized;		/* ends at the next symbol, if that comes before @end */
};

struct symtab;

struct symtab *symtab__new(void);
void symtab__free(struct symtab *symtab);

/* Copies the name. */
void symtab__add(struct symtab *symtab, const struct symbol *symbol);
void symtab__sort(struct symtab *symtab);

/* The innermost symbol that holds @addr, and never one that merely comes before it. */
const struct symbol *symtab__find(const struct symtab *symtab, uint64_t addr);

/* A C++ or Rust name as in the source, or else a copy of @name. Free with g_free(). */
char *symbol__demangle(const char *name);

#endif
