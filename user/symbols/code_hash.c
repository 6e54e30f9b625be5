// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "symbols/code_hash.h"

/* Compilers number their clones, as in f.constprop.3, by what else is in the file. */
static void add_name(struct code *code, const char *name)
{
	g_autofree char *plain = symbol__demangle(name);

	for (const char *c = plain; *c; c++) {
		if (*c == '.' && g_ascii_isdigit(c[1]))
			c += strspn(c + 1, "0123456789");
		else
			g_checksum_update(code->sum, (const guchar *)c, 1);
	}
}

void code__refer(struct code *code, uint64_t target)
{
	const struct symbol *symbol = symtab__find(code->symtab, target);
	uint64_t offset = GUINT64_TO_LE(target - code->start);

	if (code__holds(code, target))
		g_checksum_update(code->sum, (const guchar *)&offset, sizeof(offset));
	else if (symbol && symbol->start == target)
		add_name(code, symbol->name);
	g_checksum_update(code->sum, (const guchar *)"", 1);
}

uint64_t code_hash(Elf *elf, const struct symtab *symtab, const struct symbol *function)
{
	uint64_t size = function->end - function->start, digest[4];
	const uint8_t *original = image__bytes(elf, function->start, size);
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree uint8_t *bytes = original ? g_memdup2(original, size) : NULL;
	struct code code = { elf, symtab, function->start, size, bytes, sum };
	gsize len = sizeof(digest);
	GElf_Ehdr header;

	if (!bytes || !gelf_getehdr(elf, &header))
		return 0;
	if ((header.e_machine == EM_X86_64 || header.e_machine == EM_386) &&
	    !code__clear_x86(&code, &header))
		return 0;
	if (header.e_machine == EM_AARCH64)
		code__clear_arm64(&code);

	g_checksum_update(sum, bytes, size);
	g_checksum_get_digest(sum, (guint8 *)digest, &len);
	return GUINT64_FROM_BE(digest[0]) >> 1 ?: 1;
}
