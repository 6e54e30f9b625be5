/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: rows that are queued for the writer's thread. */
#ifndef PL_STORE_BATCH_H
#define PL_STORE_BATCH_H

#include <string.h>

#include "store/schema.h"

/* A cell is an integer, or the offset and length of text or a blob in @bytes. 0 is then NULL. */
#define BYTES_CELL(offset, len)	((uint64_t)(offset) << 32 | ((len) + 1))
#define CELL_OFFSET(cell)	((cell) >> 32)
#define CELL_LEN(cell)		((uint32_t)(cell) - 1)

/* This is not a GArray, because appending to one costs several times as much as building a row. */
struct buffer {
	char *data;
	size_t len, capacity;
};

struct batch {
	struct buffer cells[NR_TABLES];
	struct buffer bytes;
	size_t size;
	bool ends_interval;
};

struct batch *batch__new(void);
void batch__free(struct batch *batch);

/* Empties the batch, and keeps its memory for the next rows. */
void batch__reset(struct batch *batch);

void buffer__grow(struct buffer *buffer);

/* Returns room for @len more bytes. */
static inline void *batch__extend(struct batch *batch, struct buffer *buffer, size_t len)
{
	buffer->len += len;
	if (G_UNLIKELY(buffer->len >= buffer->capacity))
		buffer__grow(buffer);
	batch->size += len;
	return buffer->data + buffer->len - len;
}

static inline void batch__append(struct batch *batch, enum table_id table, const void *cells,
				 size_t size)
{
	memcpy(batch__extend(batch, &batch->cells[table], size), cells, size);
}

/* Adds a row. A column that is not named is 0 or NULL. */
#define batch__add(batch, ID, table, ...) do {							\
	struct table##_cells *row_ = batch__extend(batch, &(batch)->cells[TABLE_##ID], sizeof(*row_)); \
												\
	*row_ = (struct table##_cells){ __VA_ARGS__ };						\
} while (0)

/* These copy their argument into the batch, and return its cell. Text is made valid UTF-8. */
uint64_t batch__text(struct batch *batch, const char *text);

static inline uint64_t batch__blob(struct batch *batch, const void *bytes, size_t len)
{
	if (!bytes)
		return 0;
	memcpy(batch__extend(batch, &batch->bytes, len), bytes, len);
	return BYTES_CELL(batch->bytes.len - len, len);
}

#endif
