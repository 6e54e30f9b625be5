/* SPDX-License-Identifier: GPL-2.0 */
/* ELF files to map, not to run: a header, program headers and one segment of notes. */
#ifndef SELFTESTS_ELF_IMAGE_H
#define SELFTESTS_ELF_IMAGE_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_options {
	const void *id;		/* NULL for no build id */
	int id_len;
	bool is_32_bit;
	int other_headers;	/* before PT_NOTE */
	int other_notes;	/* before the build id */
	long notes_offset;	/* by default, right after the headers */
};

struct elf_image {
	char *bytes;
	long size;
	Elf64_Nhdr *id_note;
};

struct elf_image elf_image__new(struct elf_options options);
/* Returns a descriptor for reading. */
int elf_image__save(struct elf_image image, const char *path);

#define ELF(...) elf_image__new((struct elf_options){ __VA_ARGS__ })

#endif
