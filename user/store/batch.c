// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "store/batch.h"

struct batch *batch__new(void)
{
	struct batch *batch = g_new0(struct batch, 1);

	for (int i = 0; i < NR_TABLES; i++)
		batch->cells[i] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	/* Never without memory: SQLite would take empty text at a null address for NULL. */
	batch->bytes = g_byte_array_sized_new(256);
	return batch;
}

void batch__free(struct batch *batch)
{
	for (int i = 0; i < NR_TABLES; i++)
		g_array_unref(batch->cells[i]);
	g_byte_array_unref(batch->bytes);
	g_free(batch);
}

void batch__append(struct batch *batch, enum table_id table, const uint64_t *cells, unsigned int nr)
{
	g_array_append_vals(batch->cells[table], cells, nr);
	batch->size += nr * sizeof(*cells);
}

uint64_t batch__blob(struct batch *batch, const void *bytes, size_t len)
{
	if (!bytes)
		return 0;
	g_byte_array_append(batch->bytes, bytes, len);
	batch->size += len;
	return BYTES_CELL(batch->bytes->len - len, len);
}

uint64_t batch__text(struct batch *batch, const char *text)
{
	g_autofree char *valid = NULL;
	const char *end;

	if (!text)
		return 0;
	if (g_utf8_validate(text, -1, &end))
		return batch__blob(batch, text, end - text);
	valid = text__to_utf8(text);
	return batch__blob(batch, valid, strlen(valid));
}
