// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>

#include "symbols/binary.h"
#include "symbols/code_hash.h"
#include "symbols/gopclntab.h"
#include "symbols/lines.h"

struct binary {
	Elf *image, *debug;	/* either may be NULL */
	struct symtab *symtab;
	struct lines *lines;
	struct gopclntab *go;
	bool stripped;
	GHashTable *hashes;	/* struct symbol -> its code hash */
};

static void find_debug_file(struct binary *binary, struct debug_search search)
{
	GElf_Word crc;

	if (binary->image) {
		search.link = dwelf_elf_gnu_debuglink(binary->image, &crc);
		binary->lines = lines__new(binary->image, &search);
	}
	if (!binary->lines)
		binary->debug = debug_files__find(&search, NEED_LINES);
	if (!binary->debug && binary->stripped)
		binary->debug = debug_files__find(&search, NEED_SYMBOLS);
	if (!binary->debug)
		return;
	binary->stripped &= !image__add_symbols(binary->debug, SHT_SYMTAB, binary->symtab);
	binary->lines = binary->lines ?: lines__new(binary->debug, &search);
}

/* What a stripped file may still have. */
static void add_remaining_symbols(struct binary *binary)
{
	Elf *inner = binary->stripped ? image__open_debugdata(binary->image) : NULL;

	binary->go = binary->lines ? NULL : gopclntab__new(binary->image);
	if (binary->stripped && binary->go) {
		gopclntab__add_symbols(binary->go, binary->symtab);
		binary->stripped = false;
	}
	if (inner && image__add_symbols(inner, SHT_SYMTAB, binary->symtab))
		binary->stripped = false;
	elf_end(inner);
	image__add_symbols(binary->image, SHT_DYNSYM, binary->symtab);
	image__add_plt(binary->image, binary->symtab);
}

struct binary *binary__new(Elf *image, const struct debug_search *search)
{
	struct binary *binary = g_new0(struct binary, 1);

	binary->image = image || !search ? image : debug_files__find(search, NEED_CODE);
	binary->symtab = symtab__new();
	binary->hashes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	binary->stripped = !image__add_symbols(binary->image, SHT_SYMTAB, binary->symtab);
	if (search)
		find_debug_file(binary, *search);
	if (binary->image)
		add_remaining_symbols(binary);
	symtab__sort(binary->symtab);
	if (!binary->image && !binary->debug)
		g_clear_pointer(&binary, binary__free);
	return binary;
}

void binary__free(struct binary *binary)
{
	if (!binary)
		return;
	g_free(binary->go);
	lines__free(binary->lines);
	symtab__free(binary->symtab);
	g_hash_table_unref(binary->hashes);
	elf_end(binary->debug);
	elf_end(binary->image);
	g_free(binary);
}

bool binary__has_image(const struct binary *binary)
{
	return binary->image;
}

bool binary__is_stripped(const struct binary *binary)
{
	return binary->stripped;
}

static uint64_t hash_of(struct binary *binary, const struct symbol *symbol)
{
	uint64_t *hash = g_hash_table_lookup(binary->hashes, symbol);

	if (!hash) {
		hash = g_new(uint64_t, 1);
		*hash = code_hash(binary->image, binary->symtab, symbol);
		g_hash_table_insert(binary->hashes, (void *)symbol, hash);
	}
	return *hash;
}

void binary__find_address(struct binary *binary, uint64_t addr, struct addr_info *info)
{
	const struct symbol *symbol = symtab__find(binary->symtab, addr);

	*info = (struct addr_info){ .addr = addr };
	if (symbol) {
		info->symbol = symbol->name;
		info->start = symbol->start;
		info->size = symbol->end - symbol->start;
		info->code_hash = binary->image ? hash_of(binary, symbol) : 0;
	} else if (binary->image) {
		image__function_bounds(binary->image, addr, &info->start, &info->size);
	}
	if (binary->lines)
		lines__find(binary->lines, info);
	else if (binary->go)
		gopclntab__find_line(binary->go, info);
}

void binary__find_offset(struct binary *binary, uint64_t offset, struct addr_info *info)
{
	uint64_t addr;

	if (binary->image && image__address(binary->image, offset, &addr))
		binary__find_address(binary, addr, info);
	else
		*info = (struct addr_info){ .addr = offset };
}
