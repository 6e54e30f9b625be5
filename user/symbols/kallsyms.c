// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/kallsyms.h"
#include "symbols/symtab.h"

/* kallsyms gives no sizes. A BPF program or trampoline ends here at the latest. */
#define MAX_GENERATED_SIZE (64 << 10)

struct module {
	uint64_t start, size;
};

struct kallsyms {
	char *proc;
	uint64_t text_start, text_end;
	struct symtab *symtab;
	GHashTable *modules;	/* name -> struct module, when the symbols were read */
	GHashTable *current;	/* the same, reread after kallsyms__mark_stale() */
	bool stale, generated_changed;
};

static void read_lines(struct kallsyms *kallsyms, const char *name,
		       void (*fn)(void *arg, char *line), void *arg)
{
	g_autofree char *path = g_build_filename(kallsyms->proc, name, NULL);
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t room = 0;

	if (!file)
		return;
	while (getline(&line, &room, file) > 0)
		fn(arg, line);
	fclose(file);
}

static void add_module(void *modules, char *line)
{
	struct module module;
	char name[64];

	if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &module.size,
		   &module.start) == 3)
		g_hash_table_insert(modules, g_strdup(name), g_memdup2(&module, sizeof(module)));
}

static GHashTable *read_modules(struct kallsyms *kallsyms)
{
	GHashTable *modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	read_lines(kallsyms, "modules", add_module, modules);
	return modules;
}

/* "ADDRESS TYPE NAME", and then "\t[MODULE]" unless it is the kernel's own. */
static void add_symbol(void *arg, char *line)
{
	struct symbol symbol = { .end = UINT64_MAX, .unsized = true };
	struct kallsyms *kallsyms = arg;
	const struct module *module;
	char *type, *rest, *owner;

	symbol.start = strtoull(line, &type, 16);
	if (!symbol.start || strlen(type) < 4)
		return;
	symbol.name = strtok_r(type + 3, "\t\n", &rest) ?: "";
	owner = strtok_r(NULL, "[]\n", &rest);
	if (!owner && !strcmp(symbol.name, "_stext"))
		kallsyms->text_start = symbol.start;
	if (!owner && !strcmp(symbol.name, "_etext"))
		kallsyms->text_end = symbol.start;

	/* __pfx_ is the padding before a function. */
	if (!strchr("tTwW", type[1]) || *symbol.name == '$' ||
	    g_str_has_prefix(symbol.name, "__pfx_"))
		return;
	symbol.binding = type[1] == 'T' ? SYMBOL_GLOBAL : type[1] == 't' ? SYMBOL_LOCAL :
									   SYMBOL_WEAK;
	if (owner) {
		module = g_hash_table_lookup(kallsyms->modules, owner);
		symbol.module = g_intern_string(owner);
		symbol.end = module ? module->start + module->size :
				      symbol.start + MAX_GENERATED_SIZE;
	}
	symtab__add(kallsyms->symtab, &symbol);
}

static void unload(struct kallsyms *kallsyms)
{
	g_clear_pointer(&kallsyms->symtab, symtab__free);
	g_clear_pointer(&kallsyms->modules, g_hash_table_unref);
	g_clear_pointer(&kallsyms->current, g_hash_table_unref);
}

static void load(struct kallsyms *kallsyms)
{
	unload(kallsyms);
	kallsyms->modules = read_modules(kallsyms);
	kallsyms->symtab = symtab__new();
	read_lines(kallsyms, "kallsyms", add_symbol, kallsyms);
	symtab__sort(kallsyms->symtab);
	kallsyms->stale = false;
	kallsyms->generated_changed = false;
}

struct kallsyms *kallsyms__new(const char *proc)
{
	struct kallsyms *kallsyms = g_new0(struct kallsyms, 1);

	kallsyms->proc = g_strdup(proc);
	load(kallsyms);
	if (!kallsyms->text_start)
		g_clear_pointer(&kallsyms, kallsyms__free);
	return kallsyms;
}

void kallsyms__free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	unload(kallsyms);
	g_free(kallsyms->proc);
	g_free(kallsyms);
}

void kallsyms__mark_stale(struct kallsyms *kallsyms, bool generated_changed)
{
	kallsyms->generated_changed |= generated_changed;
	kallsyms->stale = true;
	g_clear_pointer(&kallsyms->current, g_hash_table_unref);
}

static bool in_core(const struct kallsyms *kallsyms, uint64_t addr)
{
	return addr >= kallsyms->text_start && addr < kallsyms->text_end;
}

static bool is_unchanged(const struct kallsyms *kallsyms, const char *module)
{
	const struct module *then = g_hash_table_lookup(kallsyms->modules, module);
	const struct module *now = g_hash_table_lookup(kallsyms->current, module);

	return then && now && !memcmp(then, now, sizeof(*now));
}

static gboolean is_new(void *name, void *module, void *kallsyms)
{
	return !is_unchanged(kallsyms, name);
}

/* Reading the list of modules costs far less than reading the symbols. */
static bool must_reload(struct kallsyms *kallsyms, uint64_t addr, const struct symbol *symbol)
{
	if (!kallsyms->stale || in_core(kallsyms, addr))
		return false;
	kallsyms->current = kallsyms->current ?: read_modules(kallsyms);
	if (symbol && symbol->module && g_hash_table_contains(kallsyms->modules, symbol->module))
		return !is_unchanged(kallsyms, symbol->module);
	return kallsyms->generated_changed || g_hash_table_find(kallsyms->current, is_new, kallsyms);
}

void kallsyms__find(struct kallsyms *kallsyms, uint64_t addr, struct addr_info *info)
{
	const struct symbol *symbol = symtab__find(kallsyms->symtab, addr);
	uint64_t base = kallsyms->text_start;

	if (must_reload(kallsyms, addr, symbol)) {
		load(kallsyms);
		symbol = symtab__find(kallsyms->symtab, addr);
	}
	*info = (struct addr_info){ .addr = addr };
	if (!symbol || (!symbol->module && !in_core(kallsyms, addr)))
		return;

	if (symbol->module) {
		const struct module *module = g_hash_table_lookup(kallsyms->modules, symbol->module);

		base = module ? module->start : 0;
	}
	info->addr = addr - base;
	info->symbol = symbol->name;
	info->start = symbol->start - base;
	info->size = symbol->end - symbol->start;
	info->module = symbol->module;
}
