/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Changes the names in an existing recording. New rows go to a new file in the current format,
 * which then gets every row of the old one that they do not replace, and takes its place.
 */
#ifndef PL_STORE_REWRITE_H
#define PL_STORE_REWRITE_H

#include "store/writer.h"

struct stored_location {
	struct location_row row;
	const struct symbol_row *symbol;	/* or NULL */
};

struct stored_binary {
	struct binary_row row;
	GArray *locations;	/* struct stored_location */
	uint32_t pid;		/* of generated code, after rewrite__find_pids(); or 0 */
};

struct rewrite {
	GPtrArray *binaries;	/* struct stored_binary */
	uint64_t last_id;	/* the highest of any symbol, source or inlined call */
	struct writer *writer;	/* for the new rows */

	/* private */
	struct input_file *input;
	GHashTable *by_id, *symbols;
	GStringChunk *strings;
};

/* The result goes to @output, or replaces @path if that is NULL. Fails if @path has no code. */
struct rewrite *rewrite__open(const char *path, const char *output, GError **err);

/* Finds out whose each binary of generated code is. This reads all samples. */
int rewrite__find_pids(struct rewrite *rewrite, GError **err);

/* Until this succeeds, nothing has changed. */
int rewrite__commit(struct rewrite *rewrite, GError **err);
void rewrite__free(struct rewrite *rewrite);

/* Private to store/: writer__close() for a recording that is to become a copy of @original. */
int writer__close_as_copy(struct writer *writer, struct input_file *original, GError **err);

#endif
