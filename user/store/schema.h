/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: the tables and views of a recording. docs/recording.md describes them. */
#ifndef PL_STORE_SCHEMA_H
#define PL_STORE_SCHEMA_H

#include <sqlite3.h>

#include "store/counters.h"

#define APPLICATION_ID	0x704c6467	/* "pLdg" */
#define FORMAT_VERSION	1

/* In meta once the collector has closed the recording. */
#define META_COMPLETE	"complete"

enum table_id {
	TABLE_META,
	TABLE_COUNTERS,
	TABLE_INTERVALS,
	TABLE_COUNTS,
	TABLE_BALANCES,
	TABLE_LOSSES,
	TABLE_SAMPLES,
	TABLE_THREADS,
	TABLE_RENAMES,
	TABLE_CGROUPS,
	TABLE_FILES,
	TABLE_MAPPINGS,
	TABLE_BINARIES,
	TABLE_SYMBOLS,
	TABLE_SOURCES,
	TABLE_LOCATIONS,
	TABLE_FRAMES,
	NR_TABLES
};

struct table {
	const char *name;
	const char *columns;
	/* A letter a column: i integer, n integer with 0 as NULL, t text, b blob. */
	const char *kinds;
	bool has_values;	/* on_cpu_ns and c0, c1, ... follow */
};

extern const struct table tables[NR_TABLES];

unsigned int table__width(const struct table *table, const struct counter_set *counters);

/* Free these with g_free(). */
char *table__create_sql(const struct table *table, const struct counter_set *counters);
char *schema__views_sql(const struct counter_set *counters);

/* Opens a connection for one thread at a time. Close *@db even after a failure. */
int database__open(const char *name, int flags, sqlite3 **db);

static inline int database__run(sqlite3 *db, const char *sql)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

#endif
