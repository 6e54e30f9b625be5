// SPDX-License-Identifier: GPL-2.0
/*
 * Most rows of a large batch go through an image (see image.h). The rest, and small batches, are
 * presented to SQLite as virtual tables, and each is copied with one INSERT ... SELECT. Binding the
 * cells to a statement, even a multi-row one, takes an eighth more instructions than that.
 */
#include <stdlib.h>

#include "store/image.h"
#include "store/inserter.h"

/* An image costs as much as 200 rows to attach, and each of its tables as much as 40. */
#define IMAGE_BYTES_MIN	(32 << 10)
#define IMAGE_ROWS_MIN	64

/* An image stays attached until the commit, and SQLite allows ten. */
#define IMAGES_MAX	8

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
	const struct counter_set *counters;
	unsigned int nr_images;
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
	inserter->counters = counters;
	for (int i = 0; i < NR_TABLES; i++) {
		struct source *source = &inserter->sources[i];

		source->table = &tables[i];
		source->width = table__width(&tables[i], counters);
		source->types = g_new(enum sql_type, source->width);
		for (unsigned int j = 0; j < source->width; j++)
			source->types[j] = j < tables[i].nr_columns ? tables[i].columns[j].type :
								      SQL_INT;
		for (unsigned int j = 0; tables[i].values_since && j < counters->nr_stats; j++)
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

static int store_key(void *key, int nr, char **values, char **names)
{
	*(int64_t *)key = values[0] ? g_ascii_strtoll(values[0], NULL, 10) : -1;
	return 0;
}

/* Rows with one key stay in the order in which they were added. */
static int by_key(const void *a, const void *b)
{
	const int64_t *x = *(const int64_t *const *)a, *y = *(const int64_t *const *)b;

	return *x != *y ? (*x > *y) - (*x < *y) : (x > y) - (x < y);
}

/* Whether more than a few rows come after one with a higher key. */
static bool needs_sorting(const uint64_t **rows, size_t nr, int64_t highest)
{
	int64_t last = highest;
	size_t late = 0;

	for (size_t i = 0; i < nr; i++) {
		late += (int64_t)*rows[i] > highest && (int64_t)*rows[i] < last;
		last = MAX(last, (int64_t)*rows[i]);
	}
	return late > nr / 32;
}

/*
 * SQLite copies whole records only if none has to replace another. So this keeps in @rows those
 * whose keys ascend from @highest, and appends the others to @rest, which is inserted after them.
 * Returns how many it kept.
 */
static size_t choose_new_keys(const uint64_t **rows, size_t nr, size_t row_size, int64_t highest,
			      GByteArray *rest)
{
	size_t kept = 0;

	if (needs_sorting(rows, nr, highest))
		qsort(rows, nr, sizeof(*rows), by_key);
	for (size_t i = 0; i < nr; i++) {
		if ((int64_t)*rows[i] <= highest) {
			g_byte_array_append(rest, (const guint8 *)rows[i], row_size);
		} else {
			highest = *rows[i];
			rows[kept++] = rows[i];
		}
	}
	return kept;
}

/* If the image takes rows of the table, sets *@rest to the cells of those that it did not take. */
static int add_to_image(struct inserter *inserter, struct image *image, const struct batch *batch,
			enum table_id table, GByteArray **rest)
{
	const struct source *source = &inserter->sources[table];
	size_t row_size = source->width * sizeof(uint64_t), nr = batch->cells[table].len / row_size;
	g_autoptr(GByteArray) others = NULL;
	g_autofree const uint64_t **rows = NULL;
	g_autofree char *create = NULL;

	if (nr < IMAGE_ROWS_MIN || source->types[0] == SQL_TEXT_KEY)
		return SQLITE_OK;
	others = g_byte_array_new();
	rows = g_new(const uint64_t *, nr);
	for (size_t i = 0; i < nr; i++)
		rows[i] = (const uint64_t *)batch->cells[table].data + i * source->width;

	if (source->types[0] == SQL_KEY) {
		g_autofree char *sql = g_strconcat("SELECT max(rowid) FROM ", tables[table].name, NULL);
		int64_t highest = -1;
		int rc = sqlite3_exec(inserter->db, sql, store_key, &highest, NULL);

		if (rc)
			return rc;
		nr = choose_new_keys(rows, nr, row_size, highest, others);
	}
	create = table__create_sql(&tables[table], FORMAT_VERSION, inserter->counters);
	if (image__add_table(image, tables[table].name, create, &(struct image_rows){
		source->types, source->width, batch->bytes.data, rows, nr }))
		*rest = g_steal_pointer(&others);
	return SQLITE_OK;
}

static int copy_table(sqlite3 *db, const char *schema, const char *table)
{
	g_autofree char *sql = g_strdup_printf("INSERT INTO main.%s SELECT * FROM %s.%s", table,
					       schema, table);

	return database__run(db, sql);
}

static int insert_image(struct inserter *inserter, const struct batch *batch, GByteArray **rest)
{
	g_autofree char *schema = g_strdup_printf("image%u", inserter->nr_images);
	struct image *image = image__new(batch->size);
	int rc = SQLITE_OK, attached;

	if (!image)
		return SQLITE_OK;
	for (int i = 0; !rc && i < NR_TABLES; i++)
		rc = add_to_image(inserter, image, batch, i, &rest[i]);
	attached = image__attach(image, inserter->db, schema);
	inserter->nr_images += !attached;
	rc = rc ?: attached;

	for (int i = 0; !rc && i < NR_TABLES; i++)
		if (rest[i])
			rc = copy_table(inserter->db, schema, tables[i].name);
	return rc;
}

int inserter__insert(struct inserter *inserter, const struct batch *batch)
{
	GByteArray *rest[NR_TABLES] = {};
	int rc = SQLITE_OK;

	if (batch->size >= IMAGE_BYTES_MIN && inserter->nr_images < IMAGES_MAX)
		rc = insert_image(inserter, batch, rest);
	for (int i = 0; i < NR_TABLES; i++) {
		struct buffer cells = batch->cells[i];

		if (rest[i])
			cells = (struct buffer){ .data = (char *)rest[i]->data, .len = rest[i]->len };
		if (!rc && cells.len)
			rc = insert_table(inserter->db, &inserter->sources[i], &cells,
					  batch->bytes.data);
		g_clear_pointer(&rest[i], g_byte_array_unref);
	}
	return rc;
}

int inserter__committed(struct inserter *inserter)
{
	int rc = SQLITE_OK;

	while (!rc && inserter->nr_images) {
		g_autofree char *sql = g_strdup_printf("DETACH image%u", --inserter->nr_images);

		rc = database__run(inserter->db, sql);
	}
	return rc;
}
