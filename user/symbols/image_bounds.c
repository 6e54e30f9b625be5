// SPDX-License-Identifier: GPL-2.0
/* Stripping keeps the unwind tables, which have an entry, an FDE, for each function. */
#include <dwarf.h>
#include <string.h>

#include "symbols/image.h"

/* The form of .eh_frame_hdr that every linker writes. A sorted table of entries follows it. */
struct index_header {
	uint8_t version, frame_encoding, count_encoding, table_encoding;
	int32_t frame;
	uint32_t count;
};

/* Both are relative to the header. */
struct index_entry {
	int32_t start, fde;
};

/* The start of an FDE with 32-bit addresses, which is what compilers write. */
struct fde {
	uint32_t length, cie;
	int32_t start;		/* relative to this field */
	uint32_t size;
};

static bool fetch(Elf *elf, uint64_t addr, void *to, size_t size)
{
	const uint8_t *bytes = image__bytes(elf, addr, size);

	return bytes && memcpy(to, bytes, size);
}

static bool find_index(Elf *elf, uint64_t *addr, struct index_header *header)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;
		*addr = segment.p_vaddr;
		return fetch(elf, *addr, header, sizeof(*header)) && header->version == 1 &&
		       header->frame_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
		       header->count_encoding == DW_EH_PE_udata4 &&
		       header->table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
	}
	return false;
}

bool image__function_bounds(Elf *elf, uint64_t addr, uint64_t *start, uint64_t *size)
{
	struct index_entry entry, found = {};
	struct index_header header;
	uint64_t base, first;
	struct fde fde;

	if (!find_index(elf, &base, &header))
		return false;
	for (uint64_t low = 0, high = header.count; low < high;) {
		uint64_t middle = low + (high - low) / 2;

		if (!fetch(elf, base + sizeof(header) + middle * sizeof(entry), &entry, sizeof(entry)))
			return false;
		if (base + entry.start > addr) {
			high = middle;
		} else {
			found = entry;
			low = middle + 1;
		}
	}

	/* An FDE of another form would not give the same start as the index. */
	first = base + found.start;
	if (!found.fde || !fetch(elf, base + found.fde, &fde, sizeof(fde)) ||
	    base + found.fde + offsetof(struct fde, start) + fde.start != first ||
	    addr - first >= fde.size)
		return false;
	*start = first;
	*size = fde.size;
	return true;
}
