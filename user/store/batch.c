// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "store/batch.h"

struct batch *batch__new(void)
{
	return g_new0(struct batch, 1);
}

void batch__free(struct batch *batch)
{
	if (!batch)
		return;
	for (int i = 0; i < NR_TABLES; i++)
		g_free(batch->cells[i].data);
	g_free(batch->bytes.data);
	g_free(batch);
}

void batch__reset(struct batch *batch)
{
	for (int i = 0; i < NR_TABLES; i++)
		batch->cells[i].len = 0;
	batch->bytes.len = 0;
	batch->size = 0;
	batch->ends_interval = false;
}

/* Always allocates something, because SQLite takes empty text at a null address for NULL. */
void buffer__grow(struct buffer *buffer)
{
	buffer->capacity = MAX(2 * buffer->len, 256);
	buffer->data = g_realloc(buffer->data, buffer->capacity);
}

static G_GNUC_NO_INLINE uint64_t add_other_text(struct batch *batch, const char *text)
{
	g_autofree char *valid = text__to_utf8(text);

	return batch__blob(batch, valid, strlen(valid));
}

uint64_t batch__text(struct batch *batch, const char *text)
{
	const char *end = text;

	if (!text)
		return 0;
	while ((signed char)*end > 0)
		end++;
	return *end ? add_other_text(batch, text) : batch__blob(batch, text, end - text);
}
