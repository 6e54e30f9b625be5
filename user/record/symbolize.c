// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/text.h"
#include "output/stream.h"
#include "record/symbol_rows.h"
#include "record/symbolize.h"
#include "record/symbolizer.h"
#include "store/rewrite.h"

/* The lookups for one binary of a recording. The numbers count addresses. */
struct lookup {
	struct symbolizer_client client;
	struct symbol_rows *rows;
	struct stored_binary *binary;
	enum symbols_status status;
	unsigned int new_names, new_lines, changed;
};

struct run {
	const struct symbolize_options *opts;
	FILE *out;
	struct symbolizer *symbolizer;
	GHashTable *keys;	/* so that the parts of a run have each debug file read once */
	uint64_t last_key;
};

static struct stored_location *location_at(const struct stored_binary *binary, guint i)
{
	return &g_array_index(binary->locations, struct stored_location, i);
}

/* The file that is at hand now may say less than the one that the recording had. */
static bool would_lose(const struct stored_location *old, const struct addr_info *info)
{
	return (old->symbol && (!info->symbol || info->start != old->symbol->addr ||
				(old->symbol->line && !info->declared.line))) ||
	       (old->row.source && !info->source.path) ||
	       (old->row.inlined_call && !info->nr_inlined) ||
	       (old->row.function_addr && !info->size);
}

static bool would_gain(const struct stored_location *old, const struct addr_info *info)
{
	return !old->row.resolved || (!old->row.source && info->source.path) ||
	       (!old->row.inlined_call && info->nr_inlined) ||
	       (old->symbol ? !old->symbol->line && info->declared.line :
			      info->symbol || (!old->row.function_addr && info->size));
}

static void keep_name(struct named_info *named, const struct symbol_row *symbol)
{
	named->name = symbol->name;
	named->info.symbol = symbol->linkage_name ?: symbol->name;
	named->info.size = symbol->size;
	named->info.code_hash = symbol->code_hash ?: named->info.code_hash;
}

static void on_result(struct symbolizer_client *client, const struct symbol_result *result)
{
	struct lookup *lookup = (struct lookup *)client;
	const struct stored_location *old = location_at(lookup->binary, result->query.location);
	const struct addr_info *info = &result->named.info;
	struct named_info named;

	lookup->status = result->status;
	if ((result->status != SYMBOLS_COMPLETE && result->status != SYMBOLS_STRIPPED) ||
	    would_lose(old, info) || !would_gain(old, info))
		return;
	named = result->named;
	if (old->symbol)
		keep_name(&named, old->symbol);
	symbol_rows__put(lookup->rows, old->row.id, lookup->binary->row.id, old->row.offset, &named);
	lookup->new_names += !old->symbol && info->symbol;
	lookup->new_lines += !old->row.source && info->source.path;
	lookup->changed++;
}

/* A debug file can name an address, but cannot convert a file offset to one. */
static bool has_address(const struct stored_binary *binary, const struct stored_location *location)
{
	enum symbols_status status = binary->row.status;

	return location->row.resolved && (status == SYMBOLS_COMPLETE || status == SYMBOLS_STRIPPED ||
					  status == SYMBOLS_DEBUG_FAILED);
}

static uint64_t key_of(struct run *run, const struct binary_row *row, bool by_address)
{
	g_autofree char *id = text__hex(row->build_id, row->build_id_len);
	char *name = g_strdup_printf("%s %d %s", id, by_address, row->path);
	uint64_t key = GPOINTER_TO_SIZE(g_hash_table_lookup(run->keys, name)) ?: ++run->last_key;

	g_hash_table_insert(run->keys, name, GSIZE_TO_POINTER(key));
	return key;
}

static void ask(struct run *run, struct lookup *lookup, struct handle *map, bool by_address)
{
	g_autoptr(GArray) queries = g_array_new(FALSE, FALSE, sizeof(struct symbol_query));
	const struct stored_binary *binary = lookup->binary;
	const struct binary_row *row = &binary->row;
	struct dso *dso = dso__new(&(struct dso){
		.path = row->path,
		.kind = row->kind,
		.binary_id = map ? ++run->last_key : key_of(run, row, by_address),
	});

	if (row->build_id_len)
		identity__set_build_id(&dso->identity, row->build_id, row->build_id_len);
	dso->jit_file = handle__get(map);
	for (guint i = 0; i < binary->locations->len; i++) {
		const struct stored_location *old = location_at(binary, i);
		struct symbol_query query = { i, by_address ? old->row.addr : old->row.offset, 0 };

		if (has_address(binary, old) == by_address)
			g_array_append_val(queries, query);
	}
	lookup->client.by_address = by_address;
	symbolizer__submit(run->symbolizer, &lookup->client, dso, queries);
	dso__put(dso);
	while (lookup->client.nr_jobs)
		g_main_context_iteration(NULL, TRUE);
}

static bool has_one_jit_process(const struct rewrite *rewrite, uint32_t pid)
{
	for (guint i = 0; i < rewrite->binaries->len; i++) {
		const struct stored_binary *binary = rewrite->binaries->pdata[i];

		if (binary->pid && binary->pid != pid)
			return false;
	}
	return true;
}

/* A map's name may have the pid of a container, so the only map goes with the only process. */
static struct handle *map_of(const struct run *run, const struct rewrite *rewrite, uint32_t pid)
{
	const GArray *maps = run->opts->maps;

	for (guint i = 0; pid && i < maps->len; i++) {
		struct given_map *map = &g_array_index(maps, struct given_map, i);

		if (map->pid == pid || (maps->len == 1 && !run->opts->paths[1] &&
					!map->pid_is_certain && has_one_jit_process(rewrite, pid))) {
			map->used = true;
			return map->file;
		}
	}
	return NULL;
}

static char *explain_unnamed(const struct lookup *lookup)
{
	const struct binary_row *row = &lookup->binary->row;
	g_autofree char *id = text__hex(row->build_id, row->build_id_len);

	if (row->status == SYMBOLS_COMPLETE || row->kind == BINARY_KERNEL ||
	    row->kind == BINARY_UNKNOWN)
		return g_strdup(symbols_status_texts[row->status]);
	if (row->kind == BINARY_JIT)
		return g_strdup_printf("give its map with --perf-map %u:FILE", lookup->binary->pid);
	if (!row->build_id_len)
		return g_strdup("it has no build id to match a file with");
	if (lookup->status == SYMBOLS_FAILED || lookup->status == SYMBOLS_DEBUG_FAILED)
		return g_strdup(symbols_status_texts[lookup->status]);
	return g_strdup_printf("found no %s with build id %s",
			       row->status == SYMBOLS_STRIPPED || row->status == SYMBOLS_DEBUG_FAILED ?
			       "debug file" : "copy of the binary itself", id);
}

static void describe(const struct lookup *lookup, GPtrArray *lines)
{
	const struct stored_binary *binary = lookup->binary;
	g_autofree char *why = explain_unnamed(lookup);
	unsigned int unnamed = 0;

	for (guint i = 0; i < binary->locations->len; i++)
		unnamed += !location_at(binary, i)->symbol;
	unnamed -= lookup->new_names;
	if (lookup->changed)
		g_ptr_array_add(lines, g_strdup_printf("%s: of %u addresses, %u gained a name and %u a line",
						       binary->row.path, binary->locations->len,
						       lookup->new_names, lookup->new_lines));
	if (unnamed)
		g_ptr_array_add(lines, g_strdup_printf("%s: no name for %u of %u addresses: %s",
						       binary->row.path, unnamed,
						       binary->locations->len, why));
}

/* Returns whether anything was added. */
static bool look_up(struct run *run, struct rewrite *rewrite, struct lookup *lookup)
{
	struct binary_row *row = &lookup->binary->row;
	struct handle *map = map_of(run, rewrite, lookup->binary->pid);

	if (!map && (!row->build_id_len || row->kind == BINARY_KERNEL))
		return false;
	ask(run, lookup, map, false);
	ask(run, lookup, map, true);
	if (!lookup->changed)
		return false;
	if (row->status != SYMBOLS_COMPLETE &&
	    (lookup->status == SYMBOLS_COMPLETE || lookup->status == SYMBOLS_STRIPPED)) {
		row->status = lookup->status;
		writer__put_binary(rewrite->writer, row);
	}
	return true;
}

static bool has_generated_code(const struct rewrite *rewrite)
{
	for (guint i = 0; i < rewrite->binaries->len; i++)
		if (((struct stored_binary *)rewrite->binaries->pdata[i])->row.kind == BINARY_JIT)
			return true;
	return false;
}

static int rewrite_file(struct run *run, struct rewrite *rewrite, const char *path, GError **err)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	const char *output = run->opts->output;
	struct symbol_rows *rows;
	bool changed = false;

	if (has_generated_code(rewrite) && rewrite__find_pids(rewrite, err))
		return -1;
	rows = symbol_rows__new(rewrite->writer, rewrite->last_id);
	for (guint i = 0; i < rewrite->binaries->len; i++) {
		struct lookup lookup = { { .fn = on_result }, rows,
					 .binary = rewrite->binaries->pdata[i] };

		changed |= look_up(run, rewrite, &lookup);
		describe(&lookup, lines);
	}
	symbol_rows__free(rows);
	if ((changed || output) && rewrite__commit(rewrite, err))
		return -1;

	for (guint i = 0; i < lines->len; i++)
		stream__line(run->out, "%s", (char *)lines->pdata[i]);
	if (changed || output)
		stream__line(run->out, "wrote %s", output ?: path);
	else
		stream__line(run->out, "found nothing to add to %s", path);
	return 0;
}

static int check_maps_used(const GArray *maps, GError **err)
{
	for (guint i = 0; i < maps->len; i++) {
		const struct given_map *map = &g_array_index(maps, struct given_map, i);

		if (!map->used)
			return fail(err, "%s matches no process that ran generated code; give the pid that 'report --by process,binary' shows, as PID:FILE",
				    map->path);
	}
	return 0;
}

int symbolize__run(const struct symbolize_options *opts, FILE *out, GError **err)
{
	g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct run run = { opts, out, symbolizer__new(-1), .keys = keys };
	int ret = 0;

	for (char **path = opts->paths; !ret && *path; path++) {
		struct rewrite *rewrite = rewrite__open(*path, opts->output, err);

		ret = rewrite ? rewrite_file(&run, rewrite, *path, err) : -1;
		g_clear_pointer(&rewrite, rewrite__free);
	}
	symbolizer__free(run.symbolizer);
	return ret ?: check_maps_used(opts->maps, err);
}
