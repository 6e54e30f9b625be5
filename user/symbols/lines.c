// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/ranges.h"
#include "symbols/lines.h"

struct lines {
	Dwarf *dwarf;
	struct ranges *units;	/* of Dwarf_CU */
};

/* dwarf_addrdie() needs .debug_aranges, which Clang and Go leave out. */
static void add_unit(struct lines *lines, Dwarf_CU *unit, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* Linkers give address 0 or 1 to code that they discarded. */
		if (start > 1)
			ranges__insert(lines->units, &(struct range){ start, end, 0, unit });
	}
}

struct lines *lines__new(Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	Dwarf_CU *unit = NULL;
	struct lines *lines;
	Dwarf_Die die;

	if (!dwarf)
		return NULL;
	lines = g_new(struct lines, 1);
	lines->dwarf = dwarf;
	lines->units = ranges__new(NULL);
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		add_unit(lines, unit, &die);
	if (!ranges__next(lines->units, NULL))
		g_clear_pointer(&lines, lines__free);
	return lines;
}

void lines__free(struct lines *lines)
{
	if (!lines)
		return;
	dwarf_end(lines->dwarf);
	ranges__free(lines->units);
	g_free(lines);
}

char *lines__find(struct lines *lines, uint64_t addr, unsigned int *line)
{
	const struct range *range = ranges__find(lines->units, addr);
	const char *file, *directory;
	Dwarf_Attribute attr;
	Dwarf_Line *row;
	Dwarf_Die die;
	int number;

	if (!range || !dwarf_cu_die(range->object, &die, NULL, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	row = dwarf_getsrc_die(&die, addr);
	file = dwarf_linesrc(row, NULL, NULL);
	if (!file || dwarf_lineno(row, &number) || number <= 0)
		return NULL;

	*line = number;
	directory = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attr));
	if (*file != '/' && directory && *directory == '/')
		return g_build_filename(directory, file, NULL);
	return g_strdup(file);
}
