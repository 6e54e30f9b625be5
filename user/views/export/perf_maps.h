/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives code the addresses and mappings that it has in a perf.data file. A recording keeps a
 * sample's offset in its file, and not its address. So each file gets one made-up address in all
 * processes. The kernel, generated code and programs that are not position-independent keep theirs.
 */
#ifndef PL_VIEWS_EXPORT_PERF_MAPS_H
#define PL_VIEWS_EXPORT_PERF_MAPS_H

#include <string.h>

#include "store/profile.h"

#define PERF_KERNEL_PATH "[kernel.kallsyms]"

struct perf_map {
	const struct profile_binary *binary;
	const char *path;		/* differs for each build of a file */
	uint64_t start, len, offset;
};

struct perf_address {
	uint64_t ip;
	const struct perf_map *map;	/* NULL if none has it */
	bool in_kernel;
};

struct perf_maps;

struct perf_maps *perf_maps__new(struct recording *rec, GError **err);
void perf_maps__free(struct perf_maps *maps);

#define __free_perf_maps __attribute__((cleanup(perf_maps__cleanup)))
static inline void perf_maps__cleanup(struct perf_maps **maps)
{
	perf_maps__free(*maps);
}

/* The result and its map live as long as @maps. */
const struct perf_address *perf_maps__find(struct perf_maps *maps,
					   const struct profile_location *location);

/* One struct perf_map for each binary that has been found so far. */
const GPtrArray *perf_maps__binaries(const struct perf_maps *maps);

/* The name by which perf, and the readers of its output, know a binary. */
static inline const char *profile_binary__perf_path(const struct profile_binary *binary)
{
	bool is_kernel = binary->kind == BINARY_KERNEL && !strcmp(binary->path, "[kernel]");

	return is_kernel ? PERF_KERNEL_PATH : binary->path;
}

#endif
