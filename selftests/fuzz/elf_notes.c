// SPDX-License-Identifier: GPL-2.0
/* The module's parser of build ids, which any user can feed by mapping a file. */
#include <limits.h>
#include <string.h>

#include "fuzz.h"
#include "../../kmod/build_id.h"

/* The file's header, each program header, each note and the id. */
#define MOST_READS (1 + PL_BUILD_ID_MAX_PHDRS + PL_BUILD_ID_MAX_NOTES + 1)

/* The input, and then zeros up to the source's size. */
struct image {
	struct pl_elf_source source;
	const uint8_t *data;
	size_t size;
	unsigned int reads, cached_reads;
};

static int image_read(struct pl_elf_source *source, void *to, __u64 offset, unsigned int len)
{
	struct image *image = (struct image *)source;

	g_assert(offset <= source->size && len <= source->size - offset);
	if (++image->reads > image->cached_reads)
		return -1;
	memset(to, 0, len);
	if (offset < image->size)
		memcpy(to, image->data + offset, MIN(len, image->size - offset));
	return 0;
}

static int parse(struct image *image, __u64 file_size, unsigned int cached_reads)
{
	struct pl_build_id id = { .len = UINT_MAX };
	int status;

	image->source = (struct pl_elf_source){ .size = file_size, .read = image_read };
	image->reads = 0;
	image->cached_reads = cached_reads;
	status = pl_build_id_parse(&image->source, &id);

	g_assert(image->reads <= MOST_READS);
	g_assert(id.len <= PERFLEDGER_MAX_BUILD_ID);
	g_assert((status == PERFLEDGER_BUILD_ID_OK) == (id.len > 0));
	if (id.len && file_size == image->size)
		g_assert(memmem(image->data, image->size, id.bytes, id.len));
	return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image image = { .data = data, .size = size };

	/* As the start of the largest sparse file, where sums of offsets come nearest to wrapping. */
	parse(&image, INT64_MAX, UINT_MAX);

	/* A page that is missing is never taken for an answer. */
	parse(&image, size, UINT_MAX);
	if (image.reads)
		g_assert(parse(&image, size, size % image.reads) == PERFLEDGER_BUILD_ID_NOT_CACHED);
	return 0;
}
