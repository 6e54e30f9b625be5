// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/tuples.h"
#include "record/symbol_rows.h"

/* Past this many, rows are forgotten and written again when needed. Readers merge them. */
#define MAX_REMEMBERED	(1 << 18)

struct symbol_rows {
	struct writer *writer;
	GHashTable *symbols, *sources, *calls;	/* a tuple -> the row's id */
	GStringChunk *texts;			/* the strings in those tuples */
	uint64_t last_id;
	unsigned int nr_remembered;
};

static uint64_t use_text(struct symbol_rows *rows, const char *text)
{
	return WORD(g_string_chunk_insert_const(rows->texts, text));
}

static bool new_row(struct symbol_rows *rows, GHashTable *table, const struct tuple *key,
		    uint64_t *id)
{
	bool is_new;
	uint64_t *kept = tuples__get(table, key, sizeof(*kept), &is_new);

	if (is_new)
		*kept = ++rows->last_id;
	rows->nr_remembered += is_new;
	*id = *kept;
	return is_new;
}

static uint64_t use_source(struct symbol_rows *rows, const char *path)
{
	uint64_t id = 0;

	if (path && new_row(rows, rows->sources, TUPLE(use_text(rows, path)), &id))
		writer__add_source(rows->writer, id, path);
	return id;
}

/* @row has the binary and the code, if any. Inlined functions are told apart by their source. */
static uint64_t use_symbol(struct symbol_rows *rows, struct symbol_row row, const char *name,
			   const char *linkage_name, const struct source_line *declared)
{
	row.name = name;
	row.linkage_name = strcmp(name, linkage_name) ? linkage_name : NULL;
	row.source = use_source(rows, declared->path);
	row.line = declared->line;
	if (new_row(rows, rows->symbols,
		    TUPLE(row.binary, row.addr, use_text(rows, linkage_name),
			  row.size ? 0 : row.source),
		    &row.id))
		writer__add_symbol(rows->writer, &row);
	return row.id;
}

/* Returns the innermost call. */
static uint64_t use_calls(struct symbol_rows *rows, uint64_t binary, const struct named_info *named)
{
	struct inlined_call_row row = {};

	for (unsigned int i = 0; i < named->info.nr_inlined; i++) {
		const struct inlined_call *call = &named->info.inlined[i];

		row.caller = row.id;
		row.symbol = use_symbol(rows, (struct symbol_row){ .binary = binary },
					named->inlined_names[i], call->symbol, &call->declared);
		row.source = use_source(rows, call->called.path);
		row.line = call->called.line;
		if (new_row(rows, rows->calls, TUPLE(row.caller, row.symbol, row.source, row.line),
			    &row.id))
			writer__add_inlined_call(rows->writer, &row);
	}
	return row.id;
}

static void forget(struct symbol_rows *rows)
{
	g_hash_table_remove_all(rows->calls);
	g_hash_table_remove_all(rows->symbols);
	g_hash_table_remove_all(rows->sources);
	g_string_chunk_clear(rows->texts);
	rows->nr_remembered = 0;
}

void symbol_rows__put(struct symbol_rows *rows, uint64_t id, uint64_t binary, uint64_t offset,
		      const struct named_info *named)
{
	const struct addr_info *info = &named->info;
	struct symbol_row function = {
		.binary = binary,
		.addr = info->start,
		.size = info->size,
		.code_hash = info->code_hash,
	};
	struct location_row row = {
		.id = id,
		.binary = binary,
		.offset = offset,
		.resolved = true,
		.addr = info->addr,
		.source = use_source(rows, info->source.path),
		.line = info->source.line,
		.inlined_call = use_calls(rows, binary, named),
		.function_addr = info->symbol ? 0 : info->start,
	};

	if (info->symbol)
		row.symbol = use_symbol(rows, function, named->name, info->symbol, &info->declared);
	writer__put_location(rows->writer, &row);
	if (rows->nr_remembered > MAX_REMEMBERED)
		forget(rows);
}

struct symbol_rows *symbol_rows__new(struct writer *writer, uint64_t last_id)
{
	struct symbol_rows *rows = g_new0(struct symbol_rows, 1);

	rows->writer = writer;
	rows->symbols = tuples__new();
	rows->sources = tuples__new();
	rows->calls = tuples__new();
	rows->texts = g_string_chunk_new(16384);
	rows->last_id = last_id;
	return rows;
}

void symbol_rows__free(struct symbol_rows *rows)
{
	g_hash_table_unref(rows->calls);
	g_hash_table_unref(rows->sources);
	g_hash_table_unref(rows->symbols);
	g_string_chunk_free(rows->texts);
	g_free(rows);
}
