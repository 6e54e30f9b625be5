/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Blocks of one size, for objects that come and go by the thousand. A block costs a tenth of what
 * it does from malloc(), whose cache holds only seven. Freed blocks are kept for the pool's life.
 */
#ifndef PL_BASE_POOL_H
#define PL_BASE_POOL_H

#include <glib.h>
#include <string.h>

/* Zero it, and set the size to a multiple of eight. */
struct pool {
	size_t size;

	/* private */
	void *free;		/* each free block starts with a pointer to the next */
	char *next, *end;	/* what is left of the newest chunk */
	GSList *chunks;
};

void pool__grow(struct pool *pool);

/* Frees every block. */
void pool__clear(struct pool *pool);

/* Returns a zeroed block. */
static inline void *pool__get(struct pool *pool)
{
	void *block = pool->free;

	if (block) {
		pool->free = *(void **)block;
		return memset(block, 0, pool->size);
	}
	if (pool->next == pool->end)
		pool__grow(pool);
	pool->next += pool->size;
	return pool->next - pool->size;
}

static inline void pool__put(struct pool *pool, void *block)
{
	*(void **)block = pool->free;
	pool->free = block;
}

#endif
