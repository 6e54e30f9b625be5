// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/tuples.h"

static guint hash_tuple(const void *key)
{
	const struct tuple *tuple = key;
	uint64_t hash = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(tuple->word); i++)
		hash = (hash ^ hash >> 32 ^ tuple->word[i]) * UINT64_C(0x9e3779b97f4a7c15);
	return hash >> 32;
}

static gboolean equal_tuples(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct tuple));
}

GHashTable *tuples__new(void)
{
	return g_hash_table_new_full(hash_tuple, equal_tuples, g_free, NULL);
}

void *tuples__get(GHashTable *tuples, const struct tuple *key, size_t size, bool *is_new)
{
	void *value = g_hash_table_lookup(tuples, key);
	struct tuple *entry;

	if (is_new)
		*is_new = !value;
	if (value)
		return value;

	entry = g_malloc0(sizeof(*entry) + size);
	*entry = *key;
	g_hash_table_insert(tuples, entry, entry + 1);
	return entry + 1;
}

void *tuples__intern(GHashTable *tuples, const struct tuple *key, const void *value, size_t size)
{
	bool is_new;
	void *kept = tuples__get(tuples, key, size, &is_new);

	return is_new ? memcpy(kept, value, size) : kept;
}
