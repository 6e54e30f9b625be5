// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <string.h>

#include "base/array_index.h"

#define KEY_SIZE	(2 * sizeof(void *))
#define MIN_BITS	8
#define LOOK_AHEAD	16
#define GOLDEN_RATIO	UINT64_C(0x9e3779b97f4a7c15)

/*
 * The top bits of the hash choose the slot. The bits that a slot does not need for a position hold
 * more of the hash, so that most other keys are told apart without a look at their items.
 */
static uint64_t hash_of(const void *item)
{
	uintptr_t key[2];
	uint64_t hash;

	memcpy(key, item, KEY_SIZE);
	hash = key[0] * GOLDEN_RATIO;
	return (hash ^ hash >> 32 ^ key[1]) * GOLDEN_RATIO;
}

static uint32_t find_or_add(struct array_index *index, const void *like, uint32_t position)
{
	uint64_t hash = hash_of(like), mask = (UINT64_C(1) << index->bits) - 1;
	uint32_t tag = (hash >> 16) & ~mask;

	for (uint64_t at = hash >> (64 - index->bits);; at = (at + 1) & mask) {
		uint32_t slot = index->slots[at], found = (slot & mask) - 1;

		if (!slot) {
			index->slots[at] = tag | (position + 1);
			return position;
		}
		if ((slot & ~mask) == tag && !memcmp(index->item(index->array, found), like, KEY_SIZE))
			return found;
	}
}

static void rebuild(struct array_index *index, uint32_t nr)
{
	g_free(index->slots);
	index->bits = CLAMP(g_bit_storage((gulong)nr + nr / 2), MIN_BITS, 32);
	index->slots = g_new0(uint32_t, (gsize)1 << index->bits);
	for (uint32_t i = 0; i < nr; i++) {
		if (nr - i > LOOK_AHEAD) {
			uint64_t hash = hash_of(index->item(index->array, i + LOOK_AHEAD));

			__builtin_prefetch(&index->slots[hash >> (64 - index->bits)]);
		}
		find_or_add(index, index->item(index->array, i), i);
	}
}

uint32_t array_index__find(struct array_index *index, const void *like, uint32_t nr)
{
	if (!index->slots || (index->bits < 32 && nr >= UINT32_C(3) << (index->bits - 2)))
		rebuild(index, nr);
	return find_or_add(index, like, nr);
}

void array_index__drop(struct array_index *index)
{
	g_clear_pointer(&index->slots, g_free);
}
