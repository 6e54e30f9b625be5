/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A count-min sketch: it sums weights by key in a fixed 16 MiB, however many keys there are. Keys
 * share counters, so a sum may come out too high, but not too low. Keys must be well-mixed hashes.
 */
#ifndef PL_QUERY_SKETCH_H
#define PL_QUERY_SKETCH_H

#include <stdint.h>

struct sketch;

/* Free it with g_free(). */
struct sketch *sketch__new(void);
void sketch__add(struct sketch *sketch, const uint64_t *keys, unsigned int nr, float weight);
float sketch__sum(const struct sketch *sketch, uint64_t key);

/* A sum that about @nr keys reach, and no more. It is 0 if there are no more keys than that. */
float sketch__cutoff(const struct sketch *sketch, unsigned int nr);

#endif
