/* SPDX-License-Identifier: GPL-2.0 */
/* Hash tables whose keys are a few numbers or addresses, and which make their own values. */
#ifndef PL_BASE_TUPLES_H
#define PL_BASE_TUPLES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct tuple {
	uint64_t word[4];
};

#define TUPLE(...)	(&(const struct tuple){ { __VA_ARGS__ } })
#define WORD(pointer)	((uintptr_t)(pointer))

/* Its keys are struct tuple. Values last until they are removed. */
GHashTable *tuples__new(void);

/* The value of @key, which starts as @size zero bytes. @is_new may be NULL. */
void *tuples__get(GHashTable *tuples, const struct tuple *key, size_t size, bool *is_new);

/* The value of @key, which starts as a copy of @value. */
void *tuples__intern(GHashTable *tuples, const struct tuple *key, const void *value, size_t size);

#endif
