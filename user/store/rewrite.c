// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "store/input_file.h"
#include "store/rewrite.h"

/* Ids are counted from 1, so only a damaged file has one that leaves no room for more. */
#define MAX_ID (INT64_MAX / 2)

static void *column_key(sqlite3_stmt *row, int column)
{
	return GSIZE_TO_POINTER(column_u64(row, column));
}

static const uint8_t *column_blob(struct rewrite *rewrite, sqlite3_stmt *row, int column,
				  size_t *len)
{
	const void *bytes = sqlite3_column_blob(row, column);

	*len = sqlite3_column_bytes(row, column);
	return bytes ? (uint8_t *)g_string_chunk_insert_len(rewrite->strings, bytes, *len) : NULL;
}

static int add_binary(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct stored_binary *binary = g_new0(struct stored_binary, 1);
	struct binary_row *to = &binary->row;
	struct rewrite *rewrite = arg;
	size_t len;

	binary->locations = g_array_new(FALSE, FALSE, sizeof(struct stored_location));
	g_ptr_array_add(rewrite->binaries, binary);
	g_hash_table_insert(rewrite->by_id, column_key(row, COL(binaries, id)), binary);
	to->id = column_u64(row, COL(binaries, id));
	to->path = column_text(row, COL(binaries, path), rewrite->strings);
	to->kind = column_u64(row, COL(binaries, kind));
	to->status = column_u64(row, COL(binaries, status));
	to->build_id = column_blob(rewrite, row, COL(binaries, build_id), &to->build_id_len);
	to->content_id = column_blob(rewrite, row, COL(binaries, content_id), &len);
	if (!to->path || to->kind >= NR_BINARY_KINDS || to->status >= NR_SYMBOLS_STATUSES ||
	    (to->content_id && len != CONTENT_ID_SIZE))
		return input_file__damaged(input, "a binary is not valid", err);
	return 0;
}

static int note_id(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct rewrite *rewrite = arg;

	rewrite->last_id = MAX(rewrite->last_id, column_u64(row, 0));
	return rewrite->last_id > MAX_ID ? input_file__damaged(input, "an id is not valid", err) : 0;
}

static int add_symbol(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct rewrite *rewrite = arg;
	struct symbol_row symbol = {
		.name = column_text(row, COL(symbols, name), rewrite->strings) ?: "",
		.linkage_name = column_text(row, COL(symbols, linkage_name), rewrite->strings),
		.addr = column_u64(row, COL(symbols, addr)),
		.size = column_u64(row, COL(symbols, size)),
		.code_hash = column_u64(row, COL(symbols, code_hash)),
		.line = column_u64(row, COL(symbols, line)),
	};

	g_hash_table_insert(rewrite->symbols, column_key(row, COL(symbols, id)),
			    g_memdup2(&symbol, sizeof(symbol)));
	return note_id(input, row, rewrite, err);
}

static int add_location(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct rewrite *rewrite = arg;
	struct stored_binary *binary = g_hash_table_lookup(rewrite->by_id,
							   column_key(row, COL(locations, binary)));
	struct stored_location location = {
		.row = {
			.id = column_u64(row, COL(locations, id)),
			.offset = column_u64(row, COL(locations, file_offset)),
			.resolved = column_u64(row, COL(locations, resolved)),
			.addr = column_u64(row, COL(locations, addr)),
			.source = column_u64(row, COL(locations, source)),
			.inlined_call = column_u64(row, COL(locations, inlined_call)),
			.function_addr = column_u64(row, COL(locations, function_addr)),
		},
		.symbol = g_hash_table_lookup(rewrite->symbols,
					      column_key(row, COL(locations, symbol))),
	};

	if (!binary)
		return input_file__damaged(input, "its samples refer to what is not there", err);
	g_array_append_val(binary->locations, location);
	return 0;
}

static int load(struct rewrite *rewrite, GError **err)
{
	struct input_file *input = rewrite->input;

	if (input_file__scan_all(input, TABLE_BINARIES, add_binary, rewrite, err) ||
	    input_file__scan_all(input, TABLE_SYMBOLS, add_symbol, rewrite, err) ||
	    input_file__scan_all(input, TABLE_SOURCES, note_id, rewrite, err) ||
	    input_file__scan_all(input, TABLE_INLINED_CALLS, note_id, rewrite, err) ||
	    input_file__scan_all(input, TABLE_LOCATIONS, add_location, rewrite, err))
		return -1;
	if (!rewrite->binaries->len && !g_hash_table_contains(input->meta, META_SAMPLE_EVENT))
		return fail(err, "%s has no samples, and so no code to name; record them with -F HZ",
			    input->name);
	return 0;
}

struct pid_search {
	GHashTable *owners[NR_TABLES];	/* an id -> the struct stored_binary that it leads to */
};

static int follow_frame(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	GHashTable **owners = ((struct pid_search *)arg)->owners;
	void *binary = g_hash_table_lookup(owners[TABLE_LOCATIONS],
					   column_key(row, COL(frames, location))) ?:
		       g_hash_table_lookup(owners[TABLE_FRAMES], column_key(row, COL(frames, caller)));

	if (binary)
		g_hash_table_insert(owners[TABLE_FRAMES], column_key(row, COL(frames, id)), binary);
	return 0;
}

static int follow_samples(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	GHashTable **owners = ((struct pid_search *)arg)->owners;
	void *binary = g_hash_table_lookup(owners[TABLE_FRAMES], column_key(row, COL(samples, frame)));

	if (binary)
		g_hash_table_insert(owners[TABLE_THREADS], column_key(row, COL(samples, thread)),
				    binary);
	return 0;
}

static int take_pid(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	GHashTable **owners = ((struct pid_search *)arg)->owners;
	struct stored_binary *binary = g_hash_table_lookup(owners[TABLE_THREADS],
							   column_key(row, COL(threads, id)));

	if (binary)
		binary->pid = column_u64(row, COL(threads, pid));
	return 0;
}

int rewrite__find_pids(struct rewrite *rewrite, GError **err)
{
	struct pid_search search;
	int ret;

	for (int i = 0; i < NR_TABLES; i++)
		search.owners[i] = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < rewrite->binaries->len; i++) {
		struct stored_binary *binary = rewrite->binaries->pdata[i];

		for (guint j = 0; binary->row.kind == BINARY_JIT && j < binary->locations->len; j++) {
			uint64_t id = g_array_index(binary->locations, struct stored_location, j).row.id;

			g_hash_table_insert(search.owners[TABLE_LOCATIONS], GSIZE_TO_POINTER(id), binary);
		}
	}
	ret = input_file__scan_all(rewrite->input, TABLE_FRAMES, follow_frame, &search, err) ?:
	      input_file__scan_all(rewrite->input, TABLE_SAMPLES, follow_samples, &search, err) ?:
	      input_file__scan_all(rewrite->input, TABLE_THREADS, take_pid, &search, err);
	for (int i = 0; i < NR_TABLES; i++)
		g_hash_table_unref(search.owners[i]);
	return ret;
}

static void free_binary(void *binary)
{
	g_array_unref(((struct stored_binary *)binary)->locations);
	g_free(binary);
}

/* A symbolic link stays, and leads to the new file. */
static int open_writer(struct rewrite *rewrite, const char *output, GError **err)
{
	const struct counter_set *set = rewrite->input->counters;
	g_autofree char *real = output ? NULL : realpath(rewrite->input->name, NULL);

	if (!output && !real)
		return fail(err, "cannot read %s: %s", rewrite->input->name, g_strerror(errno));
	rewrite->writer = writer__new(output ?: real, set->counters, set->nr_counters, true, err);
	return rewrite->writer ? 0 : -1;
}

struct rewrite *rewrite__open(const char *path, const char *output, GError **err)
{
	struct rewrite *rewrite = g_new0(struct rewrite, 1);

	rewrite->binaries = g_ptr_array_new_with_free_func(free_binary);
	rewrite->by_id = g_hash_table_new(NULL, NULL);
	rewrite->symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	rewrite->strings = g_string_chunk_new(16384);
	rewrite->input = input_file__open(path, err);
	if (!rewrite->input || load(rewrite, err) || open_writer(rewrite, output, err))
		g_clear_pointer(&rewrite, rewrite__free);
	return rewrite;
}

int rewrite__commit(struct rewrite *rewrite, GError **err)
{
	return writer__close_as_copy(g_steal_pointer(&rewrite->writer), rewrite->input, err);
}

void rewrite__free(struct rewrite *rewrite)
{
	if (rewrite->writer)
		writer__close(rewrite->writer, NULL);
	g_clear_pointer(&rewrite->input, input_file__close);
	g_string_chunk_free(rewrite->strings);
	g_hash_table_unref(rewrite->symbols);
	g_hash_table_unref(rewrite->by_id);
	g_ptr_array_unref(rewrite->binaries);
	g_free(rewrite);
}
