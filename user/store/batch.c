// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "store/batch.h"

struct batch *batch__new(void)
{
	return g_new0(struct batch, 1);
}

void batch__free(struct batch *batch)
{
	if (!batch)
		return;
	for (int i = 0; i < NR_TABLES; i++)
		g_free(batch->cells[i].data);
	g_free(batch->bytes.data);
	g_free(batch);
}

void batch__reset(struct batch *batch)
{
	for (int i = 0; i < NR_TABLES; i++)
		batch->cells[i].len = 0;
	batch->bytes.len = 0;
	batch->size = 0;
	batch->ends_interval = false;
}

/* Always allocates something, because SQLite takes empty text at a null address for NULL. */
void buffer__grow(struct buffer *buffer)
{
	buffer->capacity = MAX(2 * buffer->len, 256);
	buffer->data = g_realloc(buffer->data, buffer->capacity);
}

uint64_t batch__blob(struct batch *batch, const void *bytes, size_t len)
{
	if (!bytes)
		return 0;
	batch__copy(batch, &batch->bytes, bytes, len);
	return BYTES_CELL(batch->bytes.len - len, len);
}

uint64_t batch__text(struct batch *batch, const char *text)
{
	g_autofree char *valid = NULL;
	const char *end = text;

	if (!text)
		return 0;
	while ((signed char)*end > 0)
		end++;
	if (!*end || g_utf8_validate(end, -1, &end))
		return batch__blob(batch, text, end - text);
	valid = text__to_utf8(text);
	return batch__blob(batch, valid, strlen(valid));
}

/*
 * The inserter presents a batch to SQLite as virtual tables, and copies each with one
 * INSERT ... SELECT. Binding the cells to a statement, even a multi-row one, takes an eighth more
 * instructions.
 */
struct source {	/* the rows of a batch for one table */
	const struct table *table;
	enum sql_type *types;
	unsigned int width;
	sqlite3_stmt *insert;

	/* These point into the batch that is being inserted. */
	const uint64_t *cells, *end;
	const char *bytes;
};

struct inserter {
	sqlite3 *db;
	struct source sources[NR_TABLES];
};

struct source_table {
	struct sqlite3_vtab base;
	const struct source *source;
};

struct cursor {
	struct sqlite3_vtab_cursor base;
	struct source source;
};

static int connect_table(sqlite3 *db, void *data, int argc, const char *const *argv,
			 struct sqlite3_vtab **vtab, char **message)
{
	g_autoptr(GString) sql = g_string_new("CREATE TABLE x(c0");
	const struct source *source = data;
	int rc;

	for (unsigned int i = 1; i < source->width; i++)
		g_string_append_printf(sql, ", c%u", i);
	rc = sqlite3_declare_vtab(db, g_string_append_c(sql, ')')->str);
	if (!rc)
		*vtab = g_memdup2(&(struct source_table){ .source = source },
				  sizeof(struct source_table));
	return rc;
}

static int disconnect_table(struct sqlite3_vtab *vtab)
{
	g_free(vtab);
	return SQLITE_OK;
}

static int plan_scan(struct sqlite3_vtab *vtab, struct sqlite3_index_info *info)
{
	return SQLITE_OK;
}

static int open_cursor(struct sqlite3_vtab *vtab, struct sqlite3_vtab_cursor **base)
{
	*base = g_malloc0(sizeof(struct cursor));
	return SQLITE_OK;
}

static int close_cursor(struct sqlite3_vtab_cursor *base)
{
	g_free(base);
	return SQLITE_OK;
}

static int first_row(struct sqlite3_vtab_cursor *base, int plan, const char *name, int argc,
		     sqlite3_value **argv)
{
	((struct cursor *)base)->source = *((struct source_table *)base->pVtab)->source;
	return SQLITE_OK;
}

static int next_row(struct sqlite3_vtab_cursor *base)
{
	struct source *rest = &((struct cursor *)base)->source;

	rest->cells += rest->width;
	return SQLITE_OK;
}

static int at_end(struct sqlite3_vtab_cursor *base)
{
	const struct source *rest = &((struct cursor *)base)->source;

	return rest->cells == rest->end;
}

static int give_cell(struct sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
	const struct source *rest = &((struct cursor *)base)->source;
	uint64_t cell = rest->cells[column];
	enum sql_type type = rest->types[column];

	/* A result that is not set is NULL. */
	if (type == SQL_INT || type == SQL_KEY || (type == SQL_OPTIONAL && cell))
		sqlite3_result_int64(result, cell);
	else if (cell && type == SQL_STAT)
		sqlite3_result_int64(result, cell - 1);
	else if (cell && type == SQL_BLOB)
		sqlite3_result_blob(result, rest->bytes + CELL_OFFSET(cell), CELL_LEN(cell),
				    SQLITE_STATIC);
	else if (cell)
		sqlite3_result_text(result, rest->bytes + CELL_OFFSET(cell), CELL_LEN(cell),
				    SQLITE_STATIC);
	return SQLITE_OK;
}

static const struct sqlite3_module source_module = {
	.xConnect = connect_table,
	.xDisconnect = disconnect_table,
	.xBestIndex = plan_scan,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = first_row,
	.xNext = next_row,
	.xEof = at_end,
	.xColumn = give_cell,
};

struct inserter *inserter__new(sqlite3 *db, const struct counter_set *counters)
{
	struct inserter *inserter = g_new0(struct inserter, 1);

	inserter->db = db;
	for (int i = 0; i < NR_TABLES; i++) {
		struct source *source = &inserter->sources[i];

		source->table = &tables[i];
		source->width = table__width(&tables[i], counters);
		source->types = g_new(enum sql_type, source->width);
		for (unsigned int j = 0; j < source->width; j++)
			source->types[j] = j < tables[i].nr_columns ? tables[i].columns[j].type :
								      SQL_INT;
		for (unsigned int j = 0; tables[i].has_values && j < counters->nr_stats; j++)
			source->types[source->width - 1 - j] = SQL_STAT;
	}
	return inserter;
}

void inserter__free(struct inserter *inserter)
{
	for (int i = 0; i < NR_TABLES; i++) {
		sqlite3_finalize(inserter->sources[i].insert);
		g_free(inserter->sources[i].types);
	}
	g_free(inserter);
}

static int prepare(sqlite3 *db, struct source *source)
{
	g_autofree char *name = g_strconcat("new_", source->table->name, NULL);
	g_autofree char *sql = g_strdup_printf("INSERT OR REPLACE INTO %s SELECT * FROM %s",
					       source->table->name, name);

	return sqlite3_create_module(db, name, &source_module, source) ?:
	       sqlite3_prepare_v2(db, sql, -1, &source->insert, NULL);
}

static int insert_table(sqlite3 *db, struct source *source, const struct buffer *cells,
			const char *bytes)
{
	int rc = source->insert ? SQLITE_OK : prepare(db, source);

	if (rc)
		return rc;
	source->cells = (const uint64_t *)cells->data;
	source->end = source->cells + cells->len / sizeof(uint64_t);
	source->bytes = bytes;
	sqlite3_step(source->insert);
	return sqlite3_reset(source->insert);
}

int inserter__insert(struct inserter *inserter, const struct batch *batch)
{
	int rc = SQLITE_OK;

	for (int i = 0; !rc && i < NR_TABLES; i++)
		if (batch->cells[i].len)
			rc = insert_table(inserter->db, &inserter->sources[i], &batch->cells[i],
					  batch->bytes.data);
	return rc;
}
