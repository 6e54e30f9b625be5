/* SPDX-License-Identifier: GPL-2.0 */
/* ELF files, through libelf. */
#ifndef PL_SYMBOLS_IMAGE_H
#define PL_SYMBOLS_IMAGE_H

#include <gelf.h>
#include <linux/perfledger.h>

#include "symbols/symtab.h"

struct build_id {
	size_t len;		/* 0: none */
	uint8_t bytes[PERFLEDGER_MAX_BUILD_ID];
};

/* Both return NULL for what is not ELF. Free with elf_end(). libelf may write to @bytes. */
Elf *image__from_memory(void *bytes, size_t size);

/* Opens a regular file if its build id is @id. */
Elf *image__open(const char *path, const struct build_id *id);

/* The bytes of the vDSO that processes of our own ABI have, or NULL. */
const void *image__own_vdso(size_t *size);

void image__build_id(Elf *elf, struct build_id *id);
bool image__has_id(Elf *elf, const struct build_id *id);
Elf_Scn *image__section(Elf *elf, const char *name, GElf_Shdr *header);
const char *image__section_name(Elf *elf, const GElf_Shdr *header);

/* A separate debug file has none, and its segments' offsets mean nothing. */
bool image__has_code(Elf *elf);

/* The address that the linker gave to a byte of the file. */
bool image__address(Elf *elf, uint64_t offset, uint64_t *addr);

/* Whether @addr is in a segment, with or without bytes in the file. */
bool image__holds(Elf *elf, uint64_t addr);

/* NULL unless the file has all of them. */
const uint8_t *image__bytes(Elf *elf, uint64_t addr, uint64_t size);

/* Adds the code symbols of its SHT_SYMTAB or SHT_DYNSYM. False if it has no such table. */
bool image__add_symbols(Elf *elf, GElf_Word table_type, struct symtab *symtab);

/* Adds NAME@plt for each stub. */
void image__add_plt(Elf *elf, struct symtab *symtab);

#endif
