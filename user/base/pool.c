// SPDX-License-Identifier: GPL-2.0
#include "base/pool.h"

/* Memory of this size comes straight from the kernel, and so is zero without being touched. */
#define CHUNK_BYTES (1 << 20)

void pool__grow(struct pool *pool)
{
	size_t nr = MAX(CHUNK_BYTES / pool->size, 1);

	pool->next = g_malloc0_n(nr, pool->size);
	pool->end = pool->next + nr * pool->size;
	pool->chunks = g_slist_prepend(pool->chunks, pool->next);
}

void pool__clear(struct pool *pool)
{
	g_slist_free_full(pool->chunks, g_free);
	*pool = (struct pool){ .size = pool->size };
}
