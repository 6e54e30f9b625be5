// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's build_id_parse() is not exported and stops at 20 bytes. The file
 * is untrusted and may change under us, so each value is copied once and checked.
 */
#ifdef __KERNEL__
#include <linux/elf.h>
#include <linux/string.h>
#else
#include <elf.h>
#include <string.h>
#endif

#include "build_id.h"

#define GNU_BUILD_ID	3
#define SEGMENTS_AT_ONCE 5

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define NATIVE_DATA	ELFDATA2LSB
#else
#define NATIVE_DATA	ELFDATA2MSB
#endif

/* Every function here returns an enum perfledger_build_id_status. */
#define OK		PERFLEDGER_BUILD_ID_OK
#define NO_NOTE		PERFLEDGER_BUILD_ID_NO_NOTE
#define MALFORMED	PERFLEDGER_BUILD_ID_MALFORMED

struct parser {
	struct pl_elf_source *source;
	struct pl_build_id *id;
	bool is_64;
	unsigned int notes_left;
};

struct segment {
	__u64 offset, size, align;
};

static bool within(const struct parser *parser, __u64 offset, __u64 len)
{
	return offset <= parser->source->size && len <= parser->source->size - offset;
}

static int fetch(struct parser *parser, void *to, __u64 offset, unsigned int len)
{
	if (!within(parser, offset, len))
		return MALFORMED;
	if (parser->source->read(parser->source, to, offset, len))
		return PERFLEDGER_BUILD_ID_NOT_CACHED;
	return OK;
}

struct note {
	Elf32_Nhdr head;
	char name[4];
};

static bool is_build_id(const struct note *note)
{
	return note->head.n_type == GNU_BUILD_ID && note->head.n_namesz == sizeof(note->name) &&
	       !memcmp(note->name, "GNU", sizeof(note->name));
}

static int take_id(struct parser *parser, __u64 offset, __u32 len)
{
	int status;

	if (!len)
		return MALFORMED;
	if (len > PERFLEDGER_MAX_BUILD_ID)
		return PERFLEDGER_BUILD_ID_TOO_LONG;

	status = fetch(parser, parser->id->bytes, offset, len);
	if (status == OK)
		parser->id->len = len;
	return status;
}

static int parse_notes(struct parser *parser, const struct segment *segment)
{
	__u64 mask = segment->align == 8 ? 7 : 3;
	__u64 at = 0;

	if (!within(parser, segment->offset, segment->size))
		return MALFORMED;

	for (;;) {
		struct note note;
		__u64 desc;
		int status;

		/* What is left is too small to be a build id's note. */
		if (at + sizeof(note) > segment->size)
			return NO_NOTE;
		if (!parser->notes_left)
			return MALFORMED;
		parser->notes_left--;

		status = fetch(parser, &note, segment->offset + at, sizeof(note));
		if (status != OK)
			return status;

		desc = (at + sizeof(note.head) + note.head.n_namesz + mask) & ~mask;
		if (desc + note.head.n_descsz > segment->size)
			return MALFORMED;
		if (is_build_id(&note)) {
			parser->id->note = segment->offset + at;
			return take_id(parser, segment->offset + desc, note.head.n_descsz);
		}
		at = (desc + note.head.n_descsz + mask) & ~mask;
	}
}

/* Several at a time, as a fetch has a price of its own. */
union segments {
	Elf32_Phdr p32[SEGMENTS_AT_ONCE];
	Elf64_Phdr p64[SEGMENTS_AT_ONCE];
};

#define FIELD(name)	(parser->is_64 ? some->p64[i].name : some->p32[i].name)

static int parse_some_segments(struct parser *parser, const union segments *some,
			       unsigned int count)
{
	int status = NO_NOTE;
	unsigned int i;

	for (i = 0; i < count && status == NO_NOTE; i++) {
		if (FIELD(p_type) == PT_NOTE) {
			struct segment segment = { FIELD(p_offset), FIELD(p_filesz), FIELD(p_align) };

			status = parse_notes(parser, &segment);
		}
	}
	return status;
}

static int parse_segments(struct parser *parser, __u64 offset, unsigned int count,
			  unsigned int size)
{
	if (!count)
		return NO_NOTE;
	if (count > PL_BUILD_ID_MAX_PHDRS ||
	    size != (parser->is_64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)))
		return MALFORMED;

	while (count) {
		unsigned int nr = count < SEGMENTS_AT_ONCE ? count : SEGMENTS_AT_ONCE;
		union segments some;
		int status;

		status = fetch(parser, &some, offset, nr * size);
		if (status != OK)
			return status;
		status = parse_some_segments(parser, &some, nr);
		if (status != NO_NOTE)
			return status;
		offset += (__u64)nr * size;
		count -= nr;
	}
	return NO_NOTE;
}

/* Finds the first GNU build id in the PT_NOTE segments. Without one, id->len is 0. */
enum perfledger_build_id_status pl_build_id_parse(struct pl_elf_source *source,
						  struct pl_build_id *id)
{
	struct parser parser = { .source = source, .id = id, .notes_left = PL_BUILD_ID_MAX_NOTES };
	union {
		Elf32_Ehdr e32;
		Elf64_Ehdr e64;
	} u;
	int status;

	id->len = 0;
	status = fetch(&parser, &u, 0, sizeof(u));
	if (status != OK)
		return status == MALFORMED ? PERFLEDGER_BUILD_ID_NOT_ELF : status;
	if (memcmp(u.e32.e_ident, ELFMAG, SELFMAG))
		return PERFLEDGER_BUILD_ID_NOT_ELF;
	if (u.e32.e_ident[EI_DATA] != NATIVE_DATA)
		return MALFORMED;

	switch (u.e32.e_ident[EI_CLASS]) {
	case ELFCLASS32:
		return parse_segments(&parser, u.e32.e_phoff, u.e32.e_phnum, u.e32.e_phentsize);
	case ELFCLASS64:
		parser.is_64 = true;
		return parse_segments(&parser, u.e64.e_phoff, u.e64.e_phnum, u.e64.e_phentsize);
	default:
		return MALFORMED;
	}
}

/*
 * Reads an id of @len bytes from where a parse found it. Fails, with id->len 0, if no such note is
 * there now.
 */
bool pl_build_id_reread(struct pl_elf_source *source, __u64 note, unsigned int len,
			struct pl_build_id *id)
{
	struct parser parser = { .source = source };
	struct {
		struct note note;
		__u8 bytes[PERFLEDGER_MAX_BUILD_ID];
	} found;

	id->len = 0;
	id->note = note;
	if (!len || len > sizeof(found.bytes) ||
	    fetch(&parser, &found, note, sizeof(found.note) + len) != OK ||
	    !is_build_id(&found.note) || found.note.head.n_descsz != len)
		return false;
	memcpy(id->bytes, found.bytes, len);
	id->len = len;
	return true;
}
