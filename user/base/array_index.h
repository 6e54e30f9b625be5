/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash index of an array whose items each start with a key of two pointers. It takes 5 to 11
 * bytes for an item, where a GHashTable with its own nodes takes about 80. The index can be dropped
 * at any time, and is built again when it is next used.
 */
#ifndef PL_BASE_ARRAY_INDEX_H
#define PL_BASE_ARRAY_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct array_index {
	const void *(*item)(const void *array, uint32_t position);
	const void *array;

	/* private */
	uint32_t *slots;	/* a position plus one, or 0 */
	unsigned int bits;
};

/*
 * Returns the position of the item that has the key of @like, among the array's @nr items. If none
 * has, it returns @nr, and the caller must append the item before the next call.
 */
uint32_t array_index__find(struct array_index *index, const void *like, uint32_t nr);

void array_index__drop(struct array_index *index);

#endif
