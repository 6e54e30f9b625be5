// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "store/batch.h"

/* Starting a statement costs more than inserting a row, so one takes many. */
#define STATEMENT_CELLS	256

/* Text and blobs are cells of (offset << 32 | length + 1), so that 0 is NULL. */
#define BYTES_CELL(offset, len)	((uint64_t)(offset) << 32 | ((len) + 1))
#define CELL_OFFSET(cell)	((cell) >> 32)
#define CELL_LEN(cell)		((uint32_t)(cell) - 1)

struct inserter {
	sqlite3 *db;
	struct table_inserter {
		const struct table *table;
		char *kinds;
		unsigned int width;
		sqlite3_stmt *one, *many;
	} tables[NR_TABLES];
};

struct batch *batch__new(void)
{
	struct batch *batch = g_new0(struct batch, 1);

	for (int i = 0; i < NR_TABLES; i++)
		batch->cells[i] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	/* Never without memory: SQLite would take empty text at a null address for NULL. */
	batch->bytes = g_byte_array_sized_new(256);
	return batch;
}

void batch__free(struct batch *batch)
{
	for (int i = 0; i < NR_TABLES; i++)
		g_array_unref(batch->cells[i]);
	g_byte_array_unref(batch->bytes);
	g_free(batch);
}

void batch__append(struct batch *batch, enum table_id table, const uint64_t *cells, unsigned int nr)
{
	g_array_append_vals(batch->cells[table], cells, nr);
	batch->size += nr * sizeof(*cells);
}

uint64_t batch__blob(struct batch *batch, const void *bytes, size_t len)
{
	if (!bytes)
		return 0;
	g_byte_array_append(batch->bytes, bytes, len);
	batch->size += len;
	return BYTES_CELL(batch->bytes->len - len, len);
}

uint64_t batch__text(struct batch *batch, const char *text)
{
	g_autofree char *valid = NULL;
	const char *end;

	if (!text)
		return 0;
	if (g_utf8_validate(text, -1, &end))
		return batch__blob(batch, text, end - text);
	valid = text__to_utf8(text);
	return batch__blob(batch, valid, strlen(valid));
}

struct inserter *inserter__new(sqlite3 *db, const struct counter_set *counters)
{
	struct inserter *inserter = g_new0(struct inserter, 1);

	inserter->db = db;
	for (int i = 0; i < NR_TABLES; i++) {
		struct table_inserter *into = &inserter->tables[i];

		into->table = &tables[i];
		into->width = table__width(&tables[i], counters);
		into->kinds = g_strnfill(into->width, 'i');
		memcpy(into->kinds, tables[i].kinds, strlen(tables[i].kinds));
	}
	return inserter;
}

void inserter__free(struct inserter *inserter)
{
	if (!inserter)
		return;
	for (int i = 0; i < NR_TABLES; i++) {
		sqlite3_finalize(inserter->tables[i].one);
		sqlite3_finalize(inserter->tables[i].many);
		g_free(inserter->tables[i].kinds);
	}
	g_free(inserter);
}

static int prepare(sqlite3 *db, const struct table_inserter *into, unsigned int rows,
		   sqlite3_stmt **stmt)
{
	g_autoptr(GString) sql = g_string_new(NULL);

	g_string_printf(sql, "INSERT OR REPLACE INTO %s VALUES", into->table->name);
	for (unsigned int row = 0; row < rows; row++) {
		g_string_append(sql, row ? ",(?" : "(?");
		for (unsigned int i = 1; i < into->width; i++)
			g_string_append(sql, ",?");
		g_string_append_c(sql, ')');
	}
	return sqlite3_prepare_v3(db, sql->str, -1, SQLITE_PREPARE_PERSISTENT, stmt, NULL);
}

static int bind(sqlite3_stmt *stmt, int at, char kind, uint64_t cell, const guint8 *bytes)
{
	if (kind == 'i' || (kind == 'n' && cell))
		return sqlite3_bind_int64(stmt, at, cell);
	if (!cell)
		return sqlite3_bind_null(stmt, at);
	bytes += CELL_OFFSET(cell);
	if (kind == 't')
		return sqlite3_bind_text(stmt, at, (const char *)bytes, CELL_LEN(cell), SQLITE_STATIC);
	return sqlite3_bind_blob(stmt, at, bytes, CELL_LEN(cell), SQLITE_STATIC);
}

static int insert_rows(sqlite3_stmt *stmt, const char *kinds, unsigned int rows,
		       const uint64_t *cells, const guint8 *bytes)
{
	int at = 0, rc;

	while (rows--) {
		for (const char *kind = kinds; *kind; kind++) {
			rc = bind(stmt, ++at, *kind, *cells++, bytes);
			if (rc)
				return rc;
		}
	}
	sqlite3_step(stmt);
	return sqlite3_reset(stmt);
}

static int insert_table(sqlite3 *db, struct table_inserter *into, const GArray *cells,
			const guint8 *bytes)
{
	unsigned int many = MAX(STATEMENT_CELLS / into->width, 1);
	int rc = SQLITE_OK;

	for (guint at = 0, rows; !rc && at < cells->len; at += rows * into->width) {
		sqlite3_stmt **stmt;

		rows = cells->len - at >= many * into->width ? many : 1;
		stmt = rows == 1 ? &into->one : &into->many;
		if (!*stmt)
			rc = prepare(db, into, rows, stmt);
		rc = rc ?: insert_rows(*stmt, into->kinds, rows,
				       &g_array_index(cells, uint64_t, at), bytes);
	}
	return rc;
}

int inserter__insert(struct inserter *inserter, const struct batch *batch)
{
	int rc = SQLITE_OK;

	for (int i = 0; !rc && i < NR_TABLES; i++)
		rc = insert_table(inserter->db, &inserter->tables[i], batch->cells[i],
				  batch->bytes->data);
	return rc;
}
