// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "base/ranges.h"
#include "symbols/image.h"

#define CHUNK_SIZE (256 << 10)

static bool is_needed(Elf *elf, const GElf_Shdr *header)
{
	static const char *const bulky[] = { ".debug_loc", ".debug_mac", ".debug_pub",
					     ".debug_names", ".gdb_index" };
	const char *name = image__section_name(elf, header);

	if (header->sh_type != SHT_PROGBITS || (header->sh_flags & SHF_EXECINSTR) ||
	    g_str_has_prefix(name, ".eh_frame") || g_str_has_suffix(name, ".gopclntab"))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(bulky); i++)
		if (g_str_has_prefix(name, bulky[i]))
			return false;
	return !(header->sh_flags & SHF_ALLOC);
}

/* The ranges whose object is not NULL are to be copied, and the others are holes. */
static struct ranges *ranges_to_copy(int fd, uint64_t size)
{
	struct ranges *ranges = ranges__new(NULL);
	GElf_Shdr header;
	Elf *elf;

	ranges__insert(ranges, &(struct range){ .end = size, .object = ranges });
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn))
		if (gelf_getshdr(scn, &header) && !is_needed(elf, &header))
			ranges__insert(ranges, &(struct range){
				.start = header.sh_offset,
				.end = header.sh_offset + header.sh_size,
			});
	elf_end(elf);
	return ranges;
}

static int copy_range(int from, const struct range *range, int to, uint64_t at,
		      void (*progress)(void))
{
	g_autofree char *buffer = g_malloc(CHUNK_SIZE);

	for (uint64_t next = range->start; next < range->end;) {
		ssize_t len = pread(from, buffer, MIN(range->end - next, CHUNK_SIZE), next);

		if (len <= 0)
			return len ? -errno : -ENODATA;
		len = pwrite(to, buffer, len, at + next);
		if (len <= 0)
			return -ENOSPC;
		next += len;
		progress();
	}
	return 0;
}

int image__copy(int from, uint64_t size, int to, uint64_t at, void (*progress)(void))
{
	struct ranges *ranges = ranges_to_copy(from, size);
	int ret = 0;

	ranges__for_each(ranges, range)
		if (!ret && range->object)
			ret = copy_range(from, range, to, at, progress);
	ranges__free(ranges);
	return ret;
}
