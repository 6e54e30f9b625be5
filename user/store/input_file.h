/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: one file of a recording that is being read. Its contents are untrusted. */
#ifndef PL_STORE_INPUT_FILE_H
#define PL_STORE_INPUT_FILE_H

#include "store/recording.h"
#include "store/schema.h"

struct input_file {
	char *name;
	sqlite3 *db;
	unsigned int format;
	bool borrowed;			/* @db belongs to the writer */
	int fd;				/* -1 unless a collector is still writing it */
	struct counter_set *counters;
	GHashTable *meta;
	sqlite3_stmt *scans[NR_TABLES], *new_threads;
	uint64_t shifts[NR_CONTENTS];	/* set each before the first scan that it affects */
	bool follows_unopened;		/* the part before it was not opened */
	uint64_t nr_intervals;		/* loaded so far */
};

/* It returns 0 to go on, or -1 with @err set. */
typedef int (*row_fn_t)(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err);

struct input_file *input_file__open(const char *path, GError **err);
struct input_file *input_file__borrow(sqlite3 *db, const char *name, GError **err);
void input_file__close(struct input_file *input);

int input_file__load_meta(struct input_file *input, GError **err);
uint64_t input_file__meta_number(const struct input_file *input, const char *key);

/* Sets the error for a damaged file, and returns -1. */
int input_file__damaged(const struct input_file *input, const char *how, GError **err);

/*
 * Calls @fn for the rows of @table with a rowid from @first to @last, in order. COL() gives the
 * position of a column. @fn may scan any other table. Returns the number of rows.
 */
int64_t input_file__scan(struct input_file *input, enum table_id table, int64_t first, int64_t last,
			 row_fn_t fn, void *arg, GError **err);

/* Likewise for the counts in the rows of threads, which @fn gets as rows of counts. */
int64_t input_file__scan_new_threads(struct input_file *input, int64_t first, int64_t last,
				     row_fn_t fn, void *arg, GError **err);

#define input_file__scan_all(input, table, fn, arg, err) \
	(input_file__scan(input, table, INT64_MIN, INT64_MAX, fn, arg, err) < 0 ? -1 : 0)

static inline uint64_t column_u64(sqlite3_stmt *row, int column)
{
	return sqlite3_column_int64(row, column);
}

/* Returns the text as valid UTF-8, interned in @strings, or NULL if the column is NULL. */
const char *column_text(sqlite3_stmt *row, int column, GStringChunk *strings);

/* A recording that reads through the writer's connection. Refresh it after rows are added. */
struct recording *recording__borrow(sqlite3 *db, const char *name, GError **err);
int recording__refresh(struct recording *rec, GError **err);

#endif
