/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: rows on their way to the writer's thread, and their insertion. */
#ifndef PL_STORE_BATCH_H
#define PL_STORE_BATCH_H

#include <string.h>

#include "store/schema.h"

/* A cell is an integer, or else a place in the batch's bytes, made so that 0 is NULL. */
#define BYTES_CELL(offset, len)	((uint64_t)(offset) << 32 | ((len) + 1))
#define CELL_OFFSET(cell)	((cell) >> 32)
#define CELL_LEN(cell)		((uint32_t)(cell) - 1)

/* Not a GArray: appending a row to one costs several times as much as making the row. */
struct pile {
	char *data;
	size_t len, room;
};

struct batch {
	struct pile cells[NR_TABLES];
	struct pile bytes;
	size_t size;
	bool ends_interval;
};

struct batch *batch__new(void);
void batch__free(struct batch *batch);

/* Keeps its memory for the next rows. */
void batch__empty(struct batch *batch);

void pile__grow(struct pile *pile);

static inline void batch__pile(struct batch *batch, struct pile *pile, const void *data, size_t len)
{
	pile->len += len;
	if (G_UNLIKELY(pile->len >= pile->room))
		pile__grow(pile);
	memcpy(pile->data + pile->len - len, data, len);
	batch->size += len;
}

static inline void batch__append(struct batch *batch, enum table_id table, const void *cells,
				 size_t size)
{
	batch__pile(batch, &batch->cells[table], cells, size);
}

uint64_t batch__text(struct batch *batch, const char *text);
uint64_t batch__blob(struct batch *batch, const void *bytes, size_t len);

struct inserter;

/* Free it before closing @db. */
struct inserter *inserter__new(sqlite3 *db, const struct counter_set *counters);
void inserter__free(struct inserter *inserter);

/* Returns SQLite's result code. */
int inserter__insert(struct inserter *inserter, const struct batch *batch);

#endif
