// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <string.h>

#include "base/kinds.h"
#include "base/ranges.h"
#include "symbols/lines.h"

/* How deep the entries of a unit may nest. Blocks and namespaces count as well as calls. */
#define MAX_NESTING 2048

/*
 * A compilation unit, a function or an inlined call. The scopes within a unit or a function are
 * indexed when an address first falls in it, so that code without samples costs nothing.
 */
struct scope {
	Dwarf_Die die;
	struct scope *caller;	/* for an inlined call that is within another */
	struct ranges *inner;	/* a unit's functions, or a function's innermost calls */
};

struct lines {
	Dwarf *dwarf;
	Elf *shared_elf;	/* what dwz found in several files, or NULL */
	Dwarf *shared;
	bool lacks_shared;
	struct ranges *units;
	GPtrArray *scopes;	/* owns them all */
	GStringChunk *paths;
	struct inlined_call calls[INLINE_DEPTH_MAX];
};

static void free_scope(void *data)
{
	struct scope *scope = data;

	if (scope->inner)
		ranges__free(scope->inner);
	g_free(scope);
}

/* Returns NULL if @die has no code. */
static struct scope *add_scope(struct lines *lines, struct ranges *index, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	struct scope *scope = NULL;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* Linkers give address 0 or 1 to code that they discarded. */
		if (start <= 1)
			continue;
		if (!scope) {
			scope = g_memdup2(&(struct scope){ .die = *die }, sizeof(*scope));
			g_ptr_array_add(lines->scopes, scope);
		}
		ranges__insert(index, &(struct range){ start, end, 0, scope });
	}
	return scope;
}

/* libdw decompresses every section that it knows when it opens a file, unless that is empty. */
static Dwarf *open_dwarf(Elf *elf)
{
	static const char *const unused[] = { "debug_loc", "debug_mac", "debug_frame", "debug_pub" };
	GElf_Shdr header;

	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn)) {
		if (!gelf_getshdr(scn, &header) || !(header.sh_flags & SHF_COMPRESSED))
			continue;
		header.sh_type = SHT_NOBITS;
		for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
			if (strstr(image__section_name(elf, &header), unused[i]))
				gelf_update_shdr(scn, &header);
	}
	return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

/* libdw would open this file itself, but without checking its build id. */
static void open_shared(struct lines *lines, const struct debug_search *own)
{
	struct debug_search search = { .root = own->root };
	const void *id;
	ssize_t len = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &search.path, &id);

	if (len <= 0)
		return;
	search.id.len = MIN((size_t)len, sizeof(search.id.bytes));
	memcpy(search.id.bytes, id, search.id.len);
	lines->shared_elf = debug_files__find(&search, NEED_SHARED_DWARF);
	lines->shared = lines->shared_elf ? open_dwarf(lines->shared_elf) : NULL;
	lines->lacks_shared = !lines->shared;
	if (lines->shared)
		dwarf_setalt(lines->dwarf, lines->shared);
}

struct lines *lines__new(Elf *elf, const struct debug_search *search)
{
	Dwarf *dwarf = open_dwarf(elf);
	Dwarf_CU *unit = NULL;
	struct lines *lines;
	Dwarf_Die die;

	if (!dwarf)
		return NULL;
	lines = g_new0(struct lines, 1);
	lines->dwarf = dwarf;
	lines->units = ranges__new(NULL);
	lines->scopes = g_ptr_array_new_with_free_func(free_scope);
	lines->paths = g_string_chunk_new(4096);
	open_shared(lines, search);
	/* dwarf_addrdie() needs .debug_aranges, which Clang and Go leave out. */
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		add_scope(lines, lines->units, &die);
	if (!lines->scopes->len)
		g_clear_pointer(&lines, lines__free);
	return lines;
}

void lines__free(struct lines *lines)
{
	if (!lines)
		return;
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared);
	elf_end(lines->shared_elf);
	ranges__free(lines->units);
	g_ptr_array_unref(lines->scopes);
	g_string_chunk_free(lines->paths);
	g_free(lines);
}

#define for_each_child(parent, child) \
	for (int end = dwarf_child(parent, child); !end; end = dwarf_siblingof(child, child))

/* A function may be defined in a namespace, a type or another function. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void index_functions(struct lines *lines, struct ranges *index, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for_each_child(parent, &die) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_scope(lines, index, &die);
		if (tag != DW_TAG_inlined_subroutine && depth < MAX_NESTING)
			index_functions(lines, index, &die, depth + 1);
	}
}

/* A call is added after the one that it is in, and so takes over its own addresses. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void index_calls(struct lines *lines, struct ranges *index, Dwarf_Die *parent,
			struct scope *caller, int depth)
{
	Dwarf_Die die;

	for_each_child(parent, &die) {
		int tag = dwarf_tag(&die);
		struct scope *call = caller;

		if (tag == DW_TAG_inlined_subroutine) {
			call = add_scope(lines, index, &die);
			if (!call)
				continue;
			call->caller = caller;
		}
		if (tag != DW_TAG_subprogram && depth < MAX_NESTING)
			index_calls(lines, index, &die, call, depth + 1);
	}
}

static struct scope *scope_at(const struct ranges *index, uint64_t addr)
{
	const struct range *range = ranges__find(index, addr);

	return range ? range->object : NULL;
}

static struct scope *inner_scope(struct lines *lines, struct scope *scope, uint64_t addr)
{
	if (!scope->inner) {
		scope->inner = ranges__new(NULL);
		if (dwarf_tag(&scope->die) == DW_TAG_subprogram)
			index_calls(lines, scope->inner, &scope->die, NULL, 0);
		else
			index_functions(lines, scope->inner, &scope->die, 0);
	}
	return scope_at(scope->inner, addr);
}

static const char *full_path(struct lines *lines, Dwarf_Die *unit, const char *file)
{
	g_autofree char *path = NULL;
	const char *directory;
	Dwarf_Attribute attr;

	if (!file || *file == '/' || !dwarf_attr(unit, DW_AT_comp_dir, &attr) ||
	    (lines->lacks_shared && dwarf_whatform(&attr) == DW_FORM_GNU_strp_alt))
		return file;
	directory = dwarf_formstring(&attr);
	if (!directory || *directory != '/')
		return file;
	path = g_build_filename(directory, file, NULL);
	return g_string_chunk_insert_const(lines->paths, path);
}

static struct source_line line_at(struct lines *lines, Dwarf_Die *unit, uint64_t addr)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, addr);
	const char *path = full_path(lines, unit, dwarf_linesrc(row, NULL, NULL));
	int number;

	if (!path || dwarf_lineno(row, &number) || number <= 0)
		return (struct source_line){};
	return (struct source_line){ path, number };
}

/* Files are numbered by the unit that has the attribute. Only DWARF 5 has a file 0. */
static struct source_line line_of(struct lines *lines, Dwarf_Die *die, int file_name, int line_name)
{
	Dwarf_Word file, line;
	Dwarf_Attribute attr;
	Dwarf_Files *files;
	Dwarf_Half version;
	const char *path;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, line_name, &attr), &line) || !line)
		return (struct source_line){};
	/* Go gives the line that declares an inlined function, but not the file. */
	if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &attr), &file))
		return (struct source_line){ NULL, line };
	if (!dwarf_cu_die(attr.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!file && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return (struct source_line){};
	path = full_path(lines, &unit, dwarf_filesrc(files, file, NULL, NULL));
	return (struct source_line){ path, path ? line : 0 };
}

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attr) ?:
				dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attr) ?:
				dwarf_attr_integrate(die, DW_AT_name, &attr));
}

/* Past the limit, the innermost calls are left out, and the line is that of the first of them. */
static void describe_calls(struct lines *lines, struct scope *call, struct addr_info *info)
{
	unsigned int depth = 0;

	for (const struct scope *each = call; each; each = each->caller)
		depth++;
	for (; depth > INLINE_DEPTH_MAX; depth--, call = call->caller)
		info->source = line_of(lines, &call->die, DW_AT_call_file, DW_AT_call_line);

	info->inlined = lines->calls;
	info->nr_inlined = depth;
	for (; call; call = call->caller)
		lines->calls[--depth] = (struct inlined_call){
			.symbol = name_of(&call->die) ?: "[inlined]",
			.declared = line_of(lines, &call->die, DW_AT_decl_file, DW_AT_decl_line),
			.called = line_of(lines, &call->die, DW_AT_call_file, DW_AT_call_line),
		};
}

void lines__find(struct lines *lines, struct addr_info *info)
{
	struct scope *unit = scope_at(lines->units, info->addr), *function;

	if (!unit)
		return;
	info->source = line_at(lines, &unit->die, info->addr);
	function = info->symbol && !lines->lacks_shared ? inner_scope(lines, unit, info->addr) : NULL;
	if (!function)
		return;
	info->declared = line_of(lines, &function->die, DW_AT_decl_file, DW_AT_decl_line);
	describe_calls(lines, inner_scope(lines, function, info->addr), info);
}
