/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to store/: the tables of a recording, in every format. docs/recording.md describes them.
 *
 * These lists generate the CREATE TABLE statements, the writer's rows and the reader's SELECTs.
 * A released format never changes, since a reader refuses a table that differs from its
 * declaration. To add a column or a table, append it with .since set to an unreleased
 * FORMAT_VERSION. In an older file such a column reads as its default, and such a table as empty.
 *
 * There are no constraints or secondary indexes, which would slow down every insert.
 */
#ifndef PL_STORE_SCHEMA_H
#define PL_STORE_SCHEMA_H

#include <sqlite3.h>

#include "store/counters.h"

#define APPLICATION_ID	0x704c6467	/* "pLdg" */
#define FORMAT_VERSION	2

/* This key is added to meta when the collector closes the recording. */
#define META_COMPLETE	"complete"

/* The start of every SQLite file. Numbers are big-endian. */
struct file_header {
	char magic[16];
	uint16_t page_size;
	uint8_t unused1[10];
	uint32_t nr_pages;
	uint8_t unused2[28];
	uint32_t user_version;
	uint32_t unused3;
	uint32_t application_id;
};

enum sql_type {
	SQL_INT,
	SQL_OPTIONAL,		/* an integer, of which 0 is stored as NULL */
	SQL_KEY,		/* the rowid */
	SQL_STAT,		/* an integer that is held plus one, as stats are, with 0 for NULL */
	SQL_TEXT,
	SQL_TEXT_KEY,
	SQL_BLOB,
};

/* Values that only compare within one run or boot. A reader of several runs shifts them apart. */
enum column_content {
	HOLDS_OTHER,
	HOLDS_TIME,		/* a moment on the monotonic clock, and not a duration */
	HOLDS_ID,		/* of a thread or a file */
	HOLDS_CGROUP,
	NR_CONTENTS
};

struct table_column {
	const char *name;
	enum sql_type type;
	enum column_content content;
	unsigned int since;	/* the format that added it; 0 if it is as old as its table */
	const char *absent;	/* SQL for its value in older formats; by default NULL */
};

struct table {
	const char *name;
	const struct table_column *columns;
	unsigned int nr_columns;
	unsigned int since;	/* the format that added it; 0 if every format has it */
	/* From this format on, the columns on_cpu_ns, c0, c1, ... and the stats follow; 0 if never. */
	unsigned int values_since;
};

#define META_COLUMNS(COLUMN) \
	COLUMN(key, TEXT_KEY) \
	COLUMN(value, TEXT)

#define COUNTERS_COLUMNS(COLUMN) \
	COLUMN(id, KEY) \
	COLUMN(event, TEXT) \
	COLUMN(grp, INT) \
	COLUMN(is_clock, INT) \
	COLUMN(is_enabled_clock, INT, .since = 2, .absent = "0") \
	COLUMN(cpus, TEXT, .since = 2) \
	COLUMN(is_stat, INT, .since = 2, .absent = "0")

#define INTERVALS_COLUMNS(COLUMN) \
	COLUMN(id, KEY) \
	COLUMN(start_ns, INT, HOLDS_TIME) \
	COLUMN(end_ns, INT, HOLDS_TIME) \
	COLUMN(last_count, INT) \
	COLUMN(last_balance, INT) \
	COLUMN(last_loss, INT) \
	COLUMN(last_sample, INT) \
	COLUMN(last_cause, INT, .since = 2, .absent = "0") \
	COLUMN(last_idle_thread, INT, .since = 2, .absent = "0") \
	COLUMN(last_new_thread, INT, .since = 2, .absent = "0") \
	COLUMN(nr_new_threads, INT, .since = 2, .absent = "0") \
	COLUMN(end_realtime_ns, OPTIONAL, .since = 2)

#define COUNTS_COLUMNS(COLUMN) \
	COLUMN(interval, INT) \
	COLUMN(thread, OPTIONAL, HOLDS_ID) \
	COLUMN(cgroup, OPTIONAL, HOLDS_CGROUP) \
	COLUMN(cpu, STAT, .since = 2)

#define BALANCES_COLUMNS(COLUMN) \
	COLUMN(interval, INT) \
	COLUMN(kind, INT) \
	COLUMN(cpu, STAT, .since = 2)

#define LOSSES_COLUMNS(COLUMN) \
	COLUMN(interval, INT) \
	COLUMN(kind, INT) \
	COLUMN(cpu, INT) \
	COLUMN(amount, INT)

#define SAMPLES_COLUMNS(COLUMN) \
	COLUMN(interval, INT) \
	COLUMN(thread, OPTIONAL, HOLDS_ID) \
	COLUMN(cgroup, OPTIONAL, HOLDS_CGROUP) \
	COLUMN(frame, INT) \
	COLUMN(count, INT) \
	COLUMN(period, INT) \
	COLUMN(stack_end, INT, .since = 2, .absent = "0") \
	COLUMN(profile, INT, .since = 2, .absent = "0")

#define CAUSES_COLUMNS(COLUMN) \
	COLUMN(interval, INT) \
	COLUMN(thread, OPTIONAL, HOLDS_ID) \
	COLUMN(cgroup, OPTIONAL, HOLDS_CGROUP) \
	COLUMN(cause, INT) \
	COLUMN(state, INT) \
	COLUMN(by_tid, OPTIONAL) \
	COLUMN(by_pid, OPTIONAL) \
	COLUMN(by_name, TEXT) \
	COLUMN(by_cgroup, OPTIONAL, HOLDS_CGROUP) \
	COLUMN(count, INT) \
	COLUMN(duration, INT)

#define IDLE_THREADS_COLUMNS(COLUMN) \
	COLUMN(interval, INT) \
	COLUMN(thread, OPTIONAL, HOLDS_ID) \
	COLUMN(cgroup, OPTIONAL, HOLDS_CGROUP) \
	COLUMN(state, INT)

#define THREADS_COLUMNS(COLUMN) \
	COLUMN(id, KEY, HOLDS_ID) \
	COLUMN(process, OPTIONAL, HOLDS_ID) \
	COLUMN(parent, OPTIONAL, HOLDS_ID) \
	COLUMN(tid, INT) \
	COLUMN(pid, INT) \
	COLUMN(comm, TEXT) \
	COLUMN(origin, INT) \
	COLUMN(start_ns, OPTIONAL, HOLDS_TIME) \
	COLUMN(end_ns, OPTIONAL, HOLDS_TIME) \
	COLUMN(first_comm, TEXT) \
	COLUMN(renamed_ns, OPTIONAL, HOLDS_TIME) \
	COLUMN(interval, OPTIONAL, .since = 2) \
	COLUMN(cgroup, OPTIONAL, HOLDS_CGROUP, .since = 2)

#define PROGRAMS_COLUMNS(COLUMN) \
	COLUMN(process, KEY, HOLDS_ID) \
	COLUMN(found_parent, OPTIONAL, HOLDS_ID) \
	COLUMN(end_ns, OPTIONAL, HOLDS_TIME) \
	COLUMN(wait_status, STAT) \
	COLUMN(argv_of, OPTIONAL, HOLDS_ID) \
	COLUMN(argv, TEXT) \
	COLUMN(argv_cut, INT)

#define RENAMES_COLUMNS(COLUMN) \
	COLUMN(thread, OPTIONAL, HOLDS_ID) \
	COLUMN(time_ns, OPTIONAL, HOLDS_TIME) \
	COLUMN(old_comm, TEXT)

#define CGROUPS_COLUMNS(COLUMN) \
	COLUMN(id, KEY, HOLDS_CGROUP) \
	COLUMN(parent, OPTIONAL, HOLDS_CGROUP) \
	COLUMN(path, TEXT) \
	COLUMN(created_ns, OPTIONAL, HOLDS_TIME) \
	COLUMN(removed_ns, OPTIONAL, HOLDS_TIME)

#define FILES_COLUMNS(COLUMN) \
	COLUMN(id, KEY, HOLDS_ID) \
	COLUMN(path, TEXT) \
	COLUMN(dev_major, INT) \
	COLUMN(dev_minor, INT) \
	COLUMN(inode, INT) \
	COLUMN(status, INT) \
	COLUMN(build_id, BLOB) \
	COLUMN(content_id, BLOB)

#define MAPPINGS_COLUMNS(COLUMN) \
	COLUMN(process, OPTIONAL, HOLDS_ID) \
	COLUMN(pid, INT) \
	COLUMN(tid, INT) \
	COLUMN(time_ns, OPTIONAL, HOLDS_TIME) \
	COLUMN(addr, INT) \
	COLUMN(len, INT) \
	COLUMN(file_offset, INT) \
	COLUMN(prot, INT) \
	COLUMN(shared, INT) \
	COLUMN(file, OPTIONAL, HOLDS_ID) \
	COLUMN(more, TEXT, .since = 2)

#define SEGMENTS_COLUMNS(COLUMN) \
	COLUMN(id, KEY) \
	COLUMN(len, INT) \
	COLUMN(file_offset, INT) \
	COLUMN(prot, INT) \
	COLUMN(shared, INT) \
	COLUMN(file, OPTIONAL, HOLDS_ID)

#define BINARIES_COLUMNS(COLUMN) \
	COLUMN(id, KEY) \
	COLUMN(path, TEXT) \
	COLUMN(kind, INT) \
	COLUMN(status, INT) \
	COLUMN(build_id, BLOB) \
	COLUMN(content_id, BLOB)

#define SYMBOLS_COLUMNS(COLUMN) \
	COLUMN(id, KEY) \
	COLUMN(binary, INT) \
	COLUMN(name, TEXT) \
	COLUMN(linkage_name, TEXT) \
	COLUMN(addr, INT) \
	COLUMN(size, INT) \
	COLUMN(code_hash, OPTIONAL) \
	COLUMN(source, OPTIONAL, .since = 2) \
	COLUMN(line, OPTIONAL, .since = 2)

#define SOURCES_COLUMNS(COLUMN) \
	COLUMN(id, KEY) \
	COLUMN(path, TEXT)

#define LOCATIONS_COLUMNS(COLUMN) \
	COLUMN(id, KEY) \
	COLUMN(binary, INT) \
	COLUMN(file_offset, INT) \
	COLUMN(resolved, INT) \
	COLUMN(addr, INT) \
	COLUMN(symbol, OPTIONAL) \
	COLUMN(source, OPTIONAL) \
	COLUMN(line, OPTIONAL) \
	COLUMN(inlined_call, OPTIONAL, .since = 2) \
	COLUMN(function_addr, OPTIONAL, .since = 2)

#define INLINED_CALLS_COLUMNS(COLUMN) \
	COLUMN(id, KEY) \
	COLUMN(caller, OPTIONAL) \
	COLUMN(symbol, INT) \
	COLUMN(source, OPTIONAL) \
	COLUMN(line, OPTIONAL)

#define FRAMES_COLUMNS(COLUMN) \
	COLUMN(id, KEY) \
	COLUMN(caller, OPTIONAL) \
	COLUMN(location, INT)

/* The tables from COUNTS to IDLE_THREADS are in the order of the last_* columns of intervals. */
#define FOR_EACH_TABLE(TABLE) \
	TABLE(META, meta) \
	TABLE(COUNTERS, counters) \
	TABLE(INTERVALS, intervals) \
	TABLE(COUNTS, counts, .values_since = 1) \
	TABLE(BALANCES, balances, .values_since = 1) \
	TABLE(LOSSES, losses) \
	TABLE(SAMPLES, samples) \
	TABLE(CAUSES, causes, .since = 2) \
	TABLE(IDLE_THREADS, idle_threads, .since = 2) \
	TABLE(THREADS, threads, .values_since = 2) \
	TABLE(PROGRAMS, programs, .since = 2) \
	TABLE(RENAMES, renames) \
	TABLE(CGROUPS, cgroups) \
	TABLE(FILES, files) \
	TABLE(MAPPINGS, mappings) \
	TABLE(SEGMENTS, segments, .since = 2) \
	TABLE(BINARIES, binaries) \
	TABLE(SYMBOLS, symbols) \
	TABLE(SOURCES, sources) \
	TABLE(LOCATIONS, locations) \
	TABLE(INLINED_CALLS, inlined_calls, .since = 2) \
	TABLE(FRAMES, frames)

#define DECLARE_TABLE_ID(ID, table, ...) TABLE_##ID,
enum table_id {
	FOR_EACH_TABLE(DECLARE_TABLE_ID)
	NR_TABLES
};

/* For each table, a struct such as threads_cells has one row as it is stored in a batch. */
#define DECLARE_CELL(column, ...)	uint64_t column;
#define DECLARE_CELLS(ID, table, ...)	struct table##_cells { ID##_COLUMNS(DECLARE_CELL) };
FOR_EACH_TABLE(DECLARE_CELLS)

/* Positions in a result of table__select_sql(), which has the rowid first. */
#define COL(table, column)	(1 + (int)(offsetof(struct table##_cells, column) / sizeof(uint64_t)))
#define COL_VALUES(table)	(1 + (int)(sizeof(struct table##_cells) / sizeof(uint64_t)))

extern const struct table tables[NR_TABLES];

/* The number of columns in the current format, values included. */
unsigned int table__width(const struct table *table, const struct counter_set *counters);

/* Appends a comma, the name and @type for each column of values. */
void schema__append_values(GString *sql, const struct counter_set *counters, const char *type);

/* Free the results of these with g_free(). */
char *table__create_sql(const struct table *table, unsigned int format,
			const struct counter_set *counters);

/*
 * Selects the current format's columns from a file of @format, for the rowids from the first
 * parameter to the second. @shifts has what to add to each kind of content.
 */
char *table__select_sql(const struct table *table, unsigned int format,
			const struct counter_set *counters, const uint64_t *shifts);

/*
 * Selects the counts that rows of threads have, as if they were rows of counts. The parameters are
 * the first and last id, as they are in the file.
 */
char *schema__select_new_threads_sql(const struct counter_set *counters, const uint64_t *shifts);

/* Inserts a result of table__select_sql(), unless the table has a row with its key. */
char *table__copy_sql(const struct table *table, const struct counter_set *counters);

char *schema__views_sql(const struct counter_set *counters);

/* Opens a connection for one thread at a time. Close *@db even after a failure. */
int database__open(const char *name, int flags, sqlite3 **db);

static inline int database__run(sqlite3 *db, const char *sql)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

#endif
