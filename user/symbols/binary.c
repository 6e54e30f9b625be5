// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>

#include "symbols/binary.h"
#include "symbols/code_hash.h"
#include "symbols/debug_files.h"
#include "symbols/lines.h"

struct binary {
	Elf *image, *debug;
	struct symtab *symtab;
	struct lines *lines;
	bool stripped;
	GHashTable *hashes;	/* struct symbol -> its code hash */
	char *source;
};

static void load(struct binary *binary, const struct build_id *id, const char *path)
{
	bool has_symbols = image__add_symbols(binary->image, SHT_SYMTAB, binary->symtab);
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(binary->image, &crc);

	binary->lines = lines__new(binary->image);
	if (!binary->lines)
		binary->debug = debug_files__find(id, path, link, NEED_LINES);
	if (!binary->debug && !has_symbols)
		binary->debug = debug_files__find(id, path, link, NEED_SYMBOLS);

	if (binary->debug) {
		has_symbols |= image__add_symbols(binary->debug, SHT_SYMTAB, binary->symtab);
		binary->lines = binary->lines ?: lines__new(binary->debug);
	}
	image__add_symbols(binary->image, SHT_DYNSYM, binary->symtab);
	image__add_plt(binary->image, binary->symtab);
	symtab__sort(binary->symtab);
	binary->stripped = !has_symbols;
}

struct binary *binary__new(Elf *image, const struct build_id *id, const char *path)
{
	struct binary *binary;

	image = image ?: debug_files__find(id, path, NULL, NEED_CODE);
	if (!image)
		return NULL;

	binary = g_new0(struct binary, 1);
	binary->image = image;
	binary->symtab = symtab__new();
	binary->hashes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	load(binary, id, path);
	return binary;
}

void binary__free(struct binary *binary)
{
	if (!binary)
		return;
	lines__free(binary->lines);
	symtab__free(binary->symtab);
	g_hash_table_unref(binary->hashes);
	elf_end(binary->debug);
	elf_end(binary->image);
	g_free(binary->source);
	g_free(binary);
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

void binary__find(struct binary *binary, uint64_t offset, struct addr_info *info)
{
	const struct symbol *symbol;

	*info = (struct addr_info){ .addr = offset };
	if (!image__address(binary->image, offset, &info->addr))
		return;

	symbol = symtab__find(binary->symtab, info->addr);
	if (symbol) {
		info->symbol = symbol->name;
		info->start = symbol->start;
		info->size = symbol->end - symbol->start;
		info->code_hash = hash_of(binary, symbol);
	}
	if (binary->lines) {
		g_free(binary->source);
		binary->source = lines__find(binary->lines, info->addr, &info->line);
		info->source = binary->source;
	}
}
