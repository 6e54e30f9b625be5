/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: one file of a recording that is being read. Nothing in it is trusted. */
#ifndef PL_STORE_PART_H
#define PL_STORE_PART_H

#include "store/recording.h"
#include "store/schema.h"

struct part {
	char *name;
	sqlite3 *db;
	unsigned int format;
	bool borrowed;			/* @db is the writer's */
	int fd;				/* open only while a collector has the file */
	struct counter_set *counters;
	GHashTable *meta;
	sqlite3_stmt *scans[NR_TABLES];
	uint64_t nr_intervals;		/* that are loaded */
};

struct part *part__open(const char *path, GError **err);
struct part *part__borrow(sqlite3 *db, const char *name, GError **err);
void part__close(struct part *part);

int part__load_meta(struct part *part, GError **err);
uint64_t part__meta_number(const struct part *part, const char *key);

/* Returns -1. */
int part__damaged(const struct part *part, const char *how, GError **err);

/*
 * Calls @fn for the rows of @table with a rowid from @first to @last, in order. COL() gives the
 * position of a column. @fn may scan any other table. Returns the number of rows.
 */
int64_t part__scan(struct part *part, enum table_id table, int64_t first, int64_t last,
		   int (*fn)(struct part *part, sqlite3_stmt *row, void *arg, GError **err),
		   void *arg, GError **err);

#define part__scan_all(part, table, fn, arg, err) \
	(part__scan(part, table, INT64_MIN, INT64_MAX, fn, arg, err) < 0 ? -1 : 0)

static inline uint64_t column_u64(sqlite3_stmt *row, int column)
{
	return sqlite3_column_int64(row, column);
}

/* Valid UTF-8 kept in @strings, where equal text has one address; or NULL. */
const char *column_text(sqlite3_stmt *row, int column, GStringChunk *strings);

/* For the writer: a recording that reads through its connection, and is told of new rows. */
struct recording *recording__borrow(sqlite3 *db, const char *name, GError **err);
int recording__refresh(struct recording *rec, GError **err);

#endif
