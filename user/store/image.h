/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to store/: rows as a small SQLite database in memory, which SQLite can copy from.
 *
 * An INSERT costs SQLite some 250 instructions for each cell. But between two tables of one shape
 * it copies whole records without decoding them, and encoding a cell here takes about 25. The
 * image is in SQLite's published file format, and is only ever read. The recording itself is
 * still written by SQLite alone.
 */
#ifndef PL_STORE_IMAGE_H
#define PL_STORE_IMAGE_H

#include <glib.h>

#include "store/schema.h"

/* Rows of cells as in a batch. */
struct image_rows {
	const enum sql_type *types;
	unsigned int width;
	const char *bytes;		/* what the cells of text and blobs refer to */
	const uint64_t *const *rows;	/* if the first cell is a key, by ascending key */
	size_t nr;
};

struct image;

/* Has room for the rows of a batch of @size bytes. Returns NULL if memory is short. */
struct image *image__new(size_t size);

/* Adds a table that @create_sql declares. Fails, and adds nothing, if a row is too long. */
bool image__add_table(struct image *image, const char *name, const char *create_sql,
		      const struct image_rows *rows);

/* Frees @image, and attaches it to @db as @schema. Returns SQLite's result code. */
int image__attach(struct image *image, sqlite3 *db, const char *schema);

#endif
