/* SPDX-License-Identifier: GPL-2.0 */
/* Named ranges of code. Add the symbols, sort once, then look addresses up. */
#ifndef PL_SYMBOLS_SYMTAB_H
#define PL_SYMBOLS_SYMTAB_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Among symbols at one address, the one with the highest of these values is kept. */
enum symbol_binding { SYMBOL_WEAK, SYMBOL_LOCAL, SYMBOL_GLOBAL };

struct symbol {
	const char *name;	/* mangled */
	const char *module;	/* the kernel module, or NULL; not copied */
	uint64_t start, end;
	enum symbol_binding binding;
	bool unsized;		/* ends at the next symbol, if that comes before @end */
	bool exported;		/* other programs can link to this name */
};

struct source_line {
	const char *path;	/* NULL if unknown */
	unsigned int line;
};

/* A call that the compiler replaced with the code of @symbol. */
struct inlined_call {
	const char *symbol;	/* the mangled name */
	struct source_line declared, called;
};

/* The result of looking up an address. Its strings are valid until the next lookup. */
struct addr_info {
	uint64_t addr;		/* relative to the symbol table; unchanged if there is none */
	const char *symbol;	/* the mangled name; NULL if unknown */
	uint64_t start, size;	/* of the function, which may be known without its symbol */
	uint64_t code_hash;	/* 0 if unknown */
	struct source_line source;	/* in the innermost inlined function */
	struct source_line declared;	/* of the symbol */
	const char *module;	/* the kernel module; NULL elsewhere */
	unsigned int nr_inlined;
	const struct inlined_call *inlined;	/* the outermost first */
};

struct symtab;

struct symtab *symtab__new(void);
void symtab__free(struct symtab *symtab);

/* Copies the name. */
void symtab__add(struct symtab *symtab, const struct symbol *symbol);
void symtab__sort(struct symtab *symtab);

/* Returns the innermost symbol that contains @addr. An address between symbols gives NULL. */
const struct symbol *symtab__find(const struct symtab *symtab, uint64_t addr);

/* Demangles a C++ or Rust name, and copies any other. Free the result with g_free(). */
char *symbol__demangle(const char *name);

#endif
