/* SPDX-License-Identifier: GPL-2.0 */
/* Hash tables that are keyed by up to four numbers or pointers, and allocate their own values. */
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

/* The keys are struct tuple. A value keeps its address until it is removed. */
GHashTable *tuples__new(void);

/* Returns the value of @key, adding @size zeroed bytes if it has none. @is_new may be NULL. */
void *tuples__get(GHashTable *tuples, const struct tuple *key, size_t size, bool *is_new);

/* Returns the value of @key, adding a copy of @value if it has none. */
void *tuples__intern(GHashTable *tuples, const struct tuple *key, const void *value, size_t size);

#endif
