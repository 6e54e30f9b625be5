// SPDX-License-Identifier: GPL-2.0
#include "store/schema.h"

#define DEFINE_COLUMN(column, sql, ...) { .name = #column, .type = SQL_##sql, __VA_ARGS__ },
#define DEFINE_TABLE(ID, table, ...) {							\
	.name = #table,									\
	.columns = (const struct table_column[]){ ID##_COLUMNS(DEFINE_COLUMN) },	\
	.nr_columns = COL_VALUES(table) - 1,						\
	__VA_ARGS__									\
},

const struct table tables[NR_TABLES] = { FOR_EACH_TABLE(DEFINE_TABLE) };

const char *const balance_kind_names[NR_BALANCE_KINDS] = {
	[BALANCE_TOTAL] = "total",
	[BALANCE_IDLE] = "idle",
	[BALANCE_UNATTRIBUTED] = "unattributed",
	[BALANCE_OTHER] = "other",
};

static const char *const type_names[] = {
	[SQL_KEY] = "INTEGER PRIMARY KEY",
	[SQL_INT] = "INT",
	[SQL_OPTIONAL] = "INT",
	[SQL_STAT] = "INT",
	[SQL_TEXT] = "TEXT",
	[SQL_TEXT_KEY] = "TEXT PRIMARY KEY",
	[SQL_BLOB] = "BLOB",
};

unsigned int table__width(const struct table *table, const struct counter_set *counters)
{
	return table->nr_columns + (table->values_since ? counters->nr_values : 0);
}

void schema__append_values(GString *sql, const struct counter_set *counters, const char *type)
{
	g_string_append_printf(sql, ", on_cpu_ns%s", type);
	for (unsigned int i = 0; i < counters->nr_counters; i++)
		if (counters->counters[i].stat)
			g_string_append_printf(sql, ", %s%s",
					       task_stat__name(counters->counters[i].stat), type);
		else
			g_string_append_printf(sql, ", c%u%s", i, type);
}

char *table__create_sql(const struct table *table, unsigned int format,
			const struct counter_set *counters)
{
	GString *sql = g_string_new(NULL);

	g_string_printf(sql, "CREATE TABLE %s(", table->name);
	for (unsigned int i = 0; i < table->nr_columns; i++) {
		const struct table_column *column = &table->columns[i];

		if (column->since <= format)
			g_string_append_printf(sql, "%s%s %s", i ? ", " : "", column->name,
					       type_names[column->type]);
	}
	if (table->values_since && table->values_since <= format)
		schema__append_values(sql, counters, " INT");
	return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

static void append_shift(GString *sql, char sign, uint64_t shift)
{
	if (shift)
		g_string_append_printf(sql, " %c %" G_GUINT64_FORMAT, sign, shift);
}

char *table__select_sql(const struct table *table, unsigned int format,
			const struct counter_set *counters, const uint64_t *shifts)
{
	const struct table_column *key = &table->columns[0];
	uint64_t rowid_shift = key->type == SQL_KEY ? shifts[key->content] : 0;
	GString *sql = g_string_new("SELECT rowid");

	append_shift(sql, '+', rowid_shift);
	for (unsigned int i = 0; i < table->nr_columns; i++) {
		const struct table_column *column = &table->columns[i];

		g_string_append_printf(sql, ", %s", column->since <= format ? column->name :
						    column->absent ?: "NULL");
		append_shift(sql, '+', shifts[column->content]);
	}
	if (table->values_since && table->values_since <= format)
		schema__append_values(sql, counters, "");
	for (unsigned int i = 0; table->values_since > format && i < counters->nr_values; i++)
		g_string_append(sql, ", 0");
	g_string_append_printf(sql, " FROM %s NOT INDEXED WHERE rowid BETWEEN ?", table->name);
	append_shift(sql, '-', rowid_shift);
	g_string_append(sql, " AND ?");
	append_shift(sql, '-', rowid_shift);
	return g_string_free(sql, FALSE);
}

char *schema__select_new_threads_sql(const struct counter_set *counters, const uint64_t *shifts)
{
	GString *sql = g_string_new("SELECT rowid, interval, id");

	append_shift(sql, '+', shifts[HOLDS_ID]);
	g_string_append(sql, ", cgroup");
	append_shift(sql, '+', shifts[HOLDS_CGROUP]);
	g_string_append(sql, ", NULL");
	schema__append_values(sql, counters, "");
	g_string_append(sql, " FROM threads NOT INDEXED WHERE rowid BETWEEN ? AND ? AND interval");
	return g_string_free(sql, FALSE);
}

char *table__copy_sql(const struct table *table, const struct counter_set *counters)
{
	GString *sql = g_string_new(NULL);

	g_string_printf(sql, "INSERT OR IGNORE INTO %s(rowid", table->name);
	for (unsigned int i = 0; i < table->nr_columns; i++)
		g_string_append_printf(sql, ", %s", table->columns[i].name);
	if (table->values_since)
		schema__append_values(sql, counters, "");
	g_string_append(sql, ") VALUES (?");
	for (unsigned int i = 0; i < table__width(table, counters); i++)
		g_string_append(sql, ", ?");
	return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

static void *configure(void *unused)
{
	/* SQLite's memory statistics take a lock for every allocation. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	return NULL;
}

int database__open(const char *name, int flags, sqlite3 **db)
{
	static GOnce once = G_ONCE_INIT;

	g_once(&once, configure, NULL);
	return sqlite3_open_v2(name, db, flags | SQLITE_OPEN_NOMUTEX, NULL);
}
