/* SPDX-License-Identifier: GPL-2.0 */
/* Reads ELF images, from files or from memory, with libelf. */
#ifndef PL_SYMBOLS_IMAGE_H
#define PL_SYMBOLS_IMAGE_H

#include <gelf.h>
#include <linux/perfledger.h>

#include "symbols/symtab.h"

struct build_id {
	size_t len;		/* 0 if there is no build id */
	uint8_t bytes[PERFLEDGER_MAX_BUILD_ID];
};

/* Returns NULL if it is not ELF. libelf may write to @bytes. Free the result with elf_end(). */
Elf *image__from_memory(void *bytes, size_t size);

/* Returns NULL unless @path is a regular ELF file with build id @id. Free with elf_end(). */
Elf *image__open(const char *path, const struct build_id *id);

/* Returns the ELF file that is compressed in .gnu_debugdata, or NULL. Free with elf_end(). */
Elf *image__open_debugdata(Elf *elf);

/* Returns this process's vDSO, which all processes of the same ABI share, or NULL. */
const void *image__own_vdso(size_t *size);

void image__build_id(Elf *elf, struct build_id *id);
bool image__has_id(Elf *elf, const struct build_id *id);
Elf_Scn *image__section(Elf *elf, const char *name, GElf_Shdr *header);
const char *image__section_name(Elf *elf, const GElf_Shdr *header);

/* False for a separate debug file, whose segments have no valid file offsets. */
bool image__has_code(Elf *elf);

/* Converts a file offset to the virtual address that the linker assigned. */
bool image__address(Elf *elf, uint64_t offset, uint64_t *addr);

/* Whether @addr is in a loadable segment, including its .bss. */
bool image__holds(Elf *elf, uint64_t addr);

/* Returns the bytes at a virtual address, or NULL unless all @size of them are in the file. */
const uint8_t *image__bytes(Elf *elf, uint64_t addr, uint64_t size);

/* Adds the code symbols of the SHT_SYMTAB or SHT_DYNSYM table. False if there is no such table. */
bool image__add_symbols(Elf *elf, GElf_Word table_type, struct symtab *symtab);

/* Finds the bounds of the function at @addr in the unwind tables. */
bool image__function_bounds(Elf *elf, uint64_t addr, uint64_t *start, uint64_t *size);

/* Adds NAME@plt for each stub. */
void image__add_plt(Elf *elf, struct symtab *symtab);

/*
 * Copies the first @size bytes of the file @from to offset @at in @to. Sections that are not needed
 * for symbols, code, source lines or unwinding are left as holes. Returns 0 or -errno.
 */
int image__copy(int from, uint64_t size, int to, uint64_t at, void (*progress)(void));

#endif
