// SPDX-License-Identifier: GPL-2.0
#include "elf_image.h"

#include <stdlib.h>
#include <string.h>

#include "guest.h"

#define MAX_NOTES_SIZE 16384

#define ELF_HEADER(class, file, segment, nr_headers) {					\
	.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, class, ELFDATA2LSB, EV_CURRENT }, \
	.e_type = ET_DYN, .e_version = EV_CURRENT, .e_ehsize = sizeof(file),		\
	.e_phoff = sizeof(file), .e_phentsize = sizeof(segment), .e_phnum = (nr_headers), \
}

#define NOTE_SEGMENT(offset, size) \
	{ .p_type = PT_NOTE, .p_offset = (offset), .p_filesz = (size), .p_align = 4 }

static void put_headers_32(char *bytes, int nr_headers, long offset, long size)
{
	Elf32_Phdr notes = NOTE_SEGMENT(offset, size);
	Elf32_Ehdr file = ELF_HEADER(ELFCLASS32, file, notes, nr_headers);

	bytes = mempcpy(bytes, &file, sizeof(file));
	memcpy(bytes + (nr_headers - 1) * sizeof(notes), &notes, sizeof(notes));
}

static void put_headers_64(char *bytes, int nr_headers, long offset, long size)
{
	Elf64_Phdr notes = NOTE_SEGMENT(offset, size);
	Elf64_Ehdr file = ELF_HEADER(ELFCLASS64, file, notes, nr_headers);

	bytes = mempcpy(bytes, &file, sizeof(file));
	memcpy(bytes + (nr_headers - 1) * sizeof(notes), &notes, sizeof(notes));
}

static char *put_note(char *at, const char owner[4], const void *desc, int size)
{
	Elf64_Nhdr note = { .n_namesz = 4, .n_descsz = size, .n_type = NT_GNU_BUILD_ID };

	at = mempcpy(at, &note, sizeof(note));
	at = mempcpy(at, owner, 4);
	memcpy(at, desc, size);
	return at + (size + 3) / 4 * 4;
}

struct elf_image elf_image__new(struct elf_options options)
{
	int nr_headers = options.other_headers + 1;
	long offset = options.notes_offset;
	struct elf_image image = {};
	char *end;

	if (!offset)
		offset = sizeof(Elf64_Ehdr) + nr_headers * sizeof(Elf64_Phdr);
	image.bytes = calloc(1, offset + MAX_NOTES_SIZE);
	end = image.bytes + offset;
	/* These notes have the type of a build id, and differ only in their owner. */
	for (int i = 0; i < options.other_notes; i++)
		end = put_note(end, "Xen", "decoy", 5);
	image.id_note = (void *)end;
	if (options.id)
		end = put_note(end, "GNU", options.id, options.id_len);
	image.size = end - image.bytes;

	if (options.is_32_bit)
		put_headers_32(image.bytes, nr_headers, offset, image.size - offset);
	else
		put_headers_64(image.bytes, nr_headers, offset, image.size - offset);
	return image;
}

int elf_image__save(struct elf_image image, const char *path)
{
	return create_file(path, image.bytes, image.size);
}
