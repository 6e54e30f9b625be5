// SPDX-License-Identifier: GPL-2.0
/*
 * Linkers differ in how they lay out and order their stubs. All of them jump
 * through a slot of the GOT, and the slot's relocation has the name.
 */
#include "symbols/arm64.h"
#include "symbols/image.h"

struct plt {
	Elf *elf;
	struct symtab *symtab;
	GHashTable *slots;	/* address -> name */
	GElf_Shdr section;
	const uint8_t *code;
};

static bool get_relocation(Elf_Data *data, const GElf_Shdr *header, int i, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (header->sh_type == SHT_RELA)
		return gelf_getrela(data, i, rela);
	if (!gelf_getrel(data, i, &rel))
		return false;
	*rela = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

static void add_slots(struct plt *plt, Elf_Scn *scn, const GElf_Shdr *header)
{
	Elf_Scn *table = elf_getscn(plt->elf, header->sh_link);
	Elf_Data *data = elf_getdata(scn, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Shdr table_header;
	GElf_Rela rela;
	GElf_Sym sym;

	if (!gelf_getshdr(table, &table_header))
		return;
	for (int i = 0; get_relocation(data, header, i, &rela); i++) {
		const char *name;

		if (!GELF_R_SYM(rela.r_info) || !gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &sym))
			continue;
		name = elf_strptr(plt->elf, table_header.sh_link, sym.st_name);
		if (name && *name)
			g_hash_table_insert(plt->slots, g_memdup2(&rela.r_offset, sizeof(uint64_t)),
					    (char *)name);
	}
}

/* The stubs of the lazy binder and of local IFUNCs have no symbol, and are named just "@plt". */
static void add_stub(struct plt *plt, uint64_t offset, uint64_t size, uint64_t slot)
{
	g_autofree char *name = g_strconcat(g_hash_table_lookup(plt->slots, &slot) ?: "", "@plt",
					    NULL);

	symtab__add(plt->symtab, &(struct symbol){
		.name = name,
		.start = plt->section.sh_addr + offset,
		.end = plt->section.sh_addr + offset + size,
		.unsized = true,
	});
}

static uint64_t x86_slot(struct plt *plt, uint64_t offset, uint64_t size, uint64_t got)
{
	for (uint64_t at = offset; at + 6 <= offset + size; at++) {
		const uint8_t *insn = plt->code + at;
		int32_t disp = insn[2] | insn[3] << 8 | insn[4] << 16 | (uint32_t)insn[5] << 24;

		if (insn[0] == 0xff && insn[1] == 0xa3)		/* jmp *disp(%ebx) */
			return (uint32_t)(got + disp);
		if (insn[0] != 0xff || insn[1] != 0x25)		/* jmp *disp(%rip), jmp *disp */
			continue;
		if (gelf_getclass(plt->elf) == ELFCLASS32)
			return (uint32_t)disp;
		return plt->section.sh_addr + at + 6 + disp;
	}
	return 0;
}

static void add_x86_stubs(struct plt *plt)
{
	uint64_t size = plt->section.sh_addralign == 8 ? 8 : 16, got = 0;
	GElf_Shdr header;

	if (image__section(plt->elf, ".got.plt", &header) ||
	    image__section(plt->elf, ".got", &header))
		got = header.sh_addr;
	for (uint64_t at = 0; at + size <= plt->section.sh_size; at += size)
		add_stub(plt, at, size, x86_slot(plt, at, size, got));
}

static void add_arm64_stubs(struct plt *plt)
{
	for (uint64_t at = 0; at + 2 * A64_SIZE <= plt->section.sh_size; at += A64_SIZE) {
		uint32_t adrp = a64__fetch(plt->code + at);
		uint32_t ldr = a64__fetch(plt->code + at + A64_SIZE);
		uint64_t page = (plt->section.sh_addr + at) / 4096 + a64__adr_distance(adrp);
		uint64_t start = at;

		if (!a64__is_adrp(adrp) || (ldr & 0xffc00000) != 0xf9400000)
			continue;
		if (at && a64__fetch(plt->code + at - A64_SIZE) == A64_BTI_C)
			start -= A64_SIZE;
		add_stub(plt, start, plt->section.sh_size - start,
			 page * 4096 + a64__field(ldr, 10, 12) * 8);
	}
}

void image__add_plt(Elf *elf, struct symtab *symtab)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	g_autoptr(GHashTable) slots = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
							    NULL);
	struct plt plt = { .elf = elf, .symtab = symtab, .slots = slots };
	GElf_Ehdr header;
	GElf_Shdr table;

	if (!gelf_getehdr(elf, &header))
		return;
	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn))
		if (gelf_getshdr(scn, &table) &&
		    (table.sh_type == SHT_RELA || table.sh_type == SHT_REL))
			add_slots(&plt, scn, &table);

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		if (!image__section(elf, sections[i], &plt.section))
			continue;
		plt.code = image__bytes(elf, plt.section.sh_addr, plt.section.sh_size);
		if (!plt.code)
			continue;
		if (header.e_machine == EM_X86_64 || header.e_machine == EM_386)
			add_x86_stubs(&plt);
		else if (header.e_machine == EM_AARCH64)
			add_arm64_stubs(&plt);
	}
}
