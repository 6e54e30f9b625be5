// SPDX-License-Identifier: GPL-2.0
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/symtab.h"

struct entry {
	struct symbol symbol;
	uint64_t max_end;		/* the highest end of this and all earlier entries */
};

struct symtab {
	GArray *entries;
	GStringChunk *names;
};

#define entry_at(symtab, i) (&g_array_index((symtab)->entries, struct entry, i))

struct symtab *symtab__new(void)
{
	struct symtab *symtab = g_new(struct symtab, 1);

	symtab->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	symtab->names = g_string_chunk_new(16384);
	return symtab;
}

void symtab__free(struct symtab *symtab)
{
	if (!symtab)
		return;
	g_array_unref(symtab->entries);
	g_string_chunk_free(symtab->names);
	g_free(symtab);
}

void symtab__add(struct symtab *symtab, const struct symbol *symbol)
{
	struct entry entry = { .symbol = *symbol };

	if (symbol->start >= symbol->end)
		return;
	entry.symbol.name = g_string_chunk_insert(symtab->names, symbol->name);
	g_array_append_val(symtab->entries, entry);
}

/* glibc calls its own functions by aliases of this form. */
static bool is_internal(const struct symbol *symbol)
{
	return g_str_has_prefix(symbol->name, "__GI_");
}

/* Of two exported names, the one that programs use has fewer underscores, and is often weak. */
static int compare_publicity(const struct symbol *a, const struct symbol *b)
{
	if (a->exported && b->exported)
		return (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
	return b->exported - a->exported ?: is_internal(a) - is_internal(b);
}

/* A public alias comes first. The other rules are perf's, so that both tools show the same name. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	int order;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	order = a->unsized - b->unsized;
	order = order ?: compare_publicity(a, b);
	order = order ?: (int)b->binding - (int)a->binding;
	order = order ?: (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
	order = order ?: (int)strlen(b->name) - (int)strlen(a->name);
	return order ?: strcmp(a->name, b->name);
}

void symtab__sort(struct symtab *symtab)
{
	uint64_t max_sized_end = 0, max_end = 0;
	guint kept = 0;

	g_array_sort(symtab->entries, compare_symbols);
	for (guint i = 0; i < symtab->entries->len; i++) {
		struct symbol *last = kept ? &entry_at(symtab, kept - 1)->symbol : NULL;
		struct symbol *symbol = &entry_at(symtab, i)->symbol;

		/* Drop aliases, and labels inside a function. */
		if ((last && last->start == symbol->start) ||
		    (symbol->unsized && symbol->start < max_sized_end))
			continue;
		if (last && last->unsized)
			last->end = MIN(last->end, symbol->start);
		if (!symbol->unsized)
			max_sized_end = MAX(max_sized_end, symbol->end);
		entry_at(symtab, kept++)->symbol = *symbol;
	}
	g_array_set_size(symtab->entries, kept);

	for (guint i = 0; i < kept; i++) {
		max_end = MAX(max_end, entry_at(symtab, i)->symbol.end);
		entry_at(symtab, i)->max_end = max_end;
	}
}

const struct symbol *symtab__find(const struct symtab *symtab, uint64_t addr)
{
	guint low = 0, high = symtab->entries->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (entry_at(symtab, middle)->symbol.start > addr)
			high = middle;
		else
			low = middle + 1;
	}
	while (low-- && entry_at(symtab, low)->max_end > addr)
		if (entry_at(symtab, low)->symbol.end > addr)
			return &entry_at(symtab, low)->symbol;
	return NULL;
}

char *symbol__demangle(const char *name)
{
	size_t len = strcspn(name, "@");
	g_autofree char *bare = g_strndup(name, len);
	char *plain = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
	char *result = g_strconcat(plain ?: bare, name + len, NULL);

	free(plain);
	return result;
}
