// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "base/text.h"
#include "base/tuples.h"
#include "views/export/perf_maps.h"

/* Made-up addresses are above those that a process has, so that they cannot hide generated code. */
#define FIRST_FILE	(1ULL << 48)
#define FILE_SPACING	(1ULL << 36)
#define JIT_PAGE	4096ULL
/* The size of a mapping that is made up, because its record was lost. */
#define GUESSED_LEN	(1ULL << 30)

struct segment {
	uint64_t addr, len, offset;
};

/* A binary that has samples. */
struct placed_binary {
	uint64_t base;
	const char *path;
	const GArray *segments;		/* or NULL */
	bool is_listed;
};

struct perf_maps {
	GHashTable *files;		/* the recording's */
	GHashTable *segments;		/* "id path" -> its distinct executable mappings */
	GHashTable *binaries, *maps, *addresses;
	GHashTable *paths;		/* those that a binary has been given */
	GPtrArray *listed;
};

static char *key_of(const char *path, const char *id)
{
	return g_strconcat(id ?: "", " ", path, NULL);
}

static char *key_of_file(const struct file_row *file)
{
	g_autofree char *id = NULL;

	if (file->build_id_len)
		id = text__hex(file->build_id, file->build_id_len);
	return key_of(file->path ?: "", id);
}

static int add_mapping(const struct mapping_row *row, void *arg, GError **err)
{
	struct segment segment = { row->addr, row->len, row->offset };
	struct perf_maps *maps = arg;
	const struct file_row *file = g_hash_table_lookup(maps->files, &row->file);
	g_autofree char *key = NULL;
	GArray *segments;

	if (!file || !(row->prot & PROT_EXEC) || (row->pid && file->status == FILE_NO_FILE))
		return 0;
	key = key_of_file(file);
	segments = g_hash_table_lookup(maps->segments, key);
	if (!segments) {
		segments = g_array_new(FALSE, FALSE, sizeof(segment));
		g_hash_table_insert(maps->segments, g_steal_pointer(&key), segments);
	}
	for (guint i = 0; i < segments->len; i++) {
		const struct segment *known = &g_array_index(segments, struct segment, i);

		/* A module may be loaded again, at another address. */
		if (known->offset == row->offset && known->len == row->len &&
		    (row->pid || known->addr == row->addr))
			return 0;
	}
	g_array_append_val(segments, segment);
	return 0;
}

struct perf_maps *perf_maps__new(struct recording *rec, GError **err)
{
	struct perf_maps *maps = g_new(struct perf_maps, 1);

	*maps = (struct perf_maps){
		.files = recording__files(rec, err),
		.segments = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_array_unref),
		.binaries = tuples__new(),
		.maps = tuples__new(),
		.addresses = tuples__new(),
		.paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.listed = g_ptr_array_new(),
	};
	if (!maps->files || recording__each_mapping(rec, add_mapping, maps, err))
		g_clear_pointer(&maps, perf_maps__free);
	return maps;
}

void perf_maps__free(struct perf_maps *maps)
{
	if (!maps)
		return;
	g_ptr_array_unref(maps->listed);
	g_hash_table_unref(maps->paths);
	g_hash_table_unref(maps->addresses);
	g_hash_table_unref(maps->maps);
	g_hash_table_unref(maps->binaries);
	g_hash_table_unref(maps->segments);
	g_free(maps);
}

/*
 * perf keeps one build id for a path, and would name the samples of all builds from one of them.
 * So the second build of /bin/app is /./bin/app, which perf opens too, and checks against its id.
 */
static const char *unique_path(struct perf_maps *maps, const struct profile_binary *binary)
{
	GString *path;

	if (binary->kind == BINARY_JIT)
		return "//anon";
	if (*binary->path != '/')
		return profile_binary__perf_path(binary);
	path = g_string_new(binary->path);
	while (g_hash_table_contains(maps->paths, path->str))
		g_string_prepend(path, "/.");
	g_hash_table_add(maps->paths, path->str);
	return g_string_free(path, FALSE);
}

static struct placed_binary *place_binary(struct perf_maps *maps, const struct profile_binary *binary)
{
	bool is_new;
	struct placed_binary *placed =
		tuples__get(maps->binaries, TUPLE(WORD(binary)), sizeof(*placed), &is_new);

	if (is_new) {
		g_autofree char *key = key_of(profile_binary__perf_path(binary), binary->build_id);

		placed->base = FIRST_FILE + g_hash_table_size(maps->binaries) * FILE_SPACING;
		placed->path = unique_path(maps, binary);
		placed->segments = g_hash_table_lookup(maps->segments, key);
	}
	return placed;
}

static const struct segment *find_segment(const struct placed_binary *placed,
					  const struct profile_location *location)
{
	bool by_address = location->binary->kind == BINARY_KERNEL;

	for (guint i = 0; placed->segments && i < placed->segments->len; i++) {
		const struct segment *segment = &g_array_index(placed->segments, struct segment, i);

		if (location->offset - (by_address ? segment->addr : segment->offset) < segment->len)
			return segment;
	}
	return NULL;
}

/* perf2bolt wants a mapping to start where a segment of the file does, as the real ones did. */
static struct segment place_in_file(const struct placed_binary *placed,
				    const struct profile_location *location)
{
	const struct segment *real = find_segment(placed, location);
	struct segment segment = { .len = GUESSED_LEN, .offset = location->offset & -GUESSED_LEN };

	if (real && real->addr - real->offset == location->addr - location->offset)
		return *real;
	if (real)
		segment = *real;
	segment.addr = placed->base + segment.offset;
	return segment;
}

static struct perf_address place_code(struct perf_maps *maps, const struct profile_location *location)
{
	const struct profile_binary *binary = location->binary;
	struct perf_address address = { .ip = location->offset };
	struct placed_binary *placed = place_binary(maps, binary);
	const struct segment *real;
	struct segment segment;

	switch (binary->kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		segment = place_in_file(placed, location);
		address.ip = segment.addr + location->offset - segment.offset;
		break;
	case BINARY_JIT:
		segment = (struct segment){ address.ip & -JIT_PAGE, JIT_PAGE, address.ip & -JIT_PAGE };
		break;
	case BINARY_KERNEL:
		address.in_kernel = true;
		real = find_segment(placed, location);
		if (!real)
			return address;
		segment = *real;
		break;
	default:
		address.in_kernel = address.ip >> 63;
		return address;
	}

	address.map = tuples__intern(maps->maps, TUPLE(WORD(binary), segment.addr, segment.len),
				     &(struct perf_map){
		binary, placed->path, segment.addr, segment.len, segment.offset
	}, sizeof(struct perf_map));
	if (!placed->is_listed)
		g_ptr_array_add(maps->listed, (void *)address.map);
	placed->is_listed = true;
	return address;
}

const struct perf_address *perf_maps__find(struct perf_maps *maps,
					   const struct profile_location *location)
{
	bool is_new;
	struct perf_address *address =
		tuples__get(maps->addresses, TUPLE(WORD(location)), sizeof(*address), &is_new);

	if (is_new)
		*address = place_code(maps, location);
	return address;
}

const GPtrArray *perf_maps__binaries(const struct perf_maps *maps)
{
	return maps->listed;
}
