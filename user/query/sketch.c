// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "query/sketch.h"

/* A key has one counter in each half of one block, so that it costs one cache miss. */
#define BLOCK_BITS	18
#define HALF		8
/* Positive floats sort as their bits do. Without these bits, they are still right within 1%. */
#define DROPPED_BITS	16

union counter {
	float sum;
	uint32_t bits;
};

struct sketch {
	union counter blocks[1 << BLOCK_BITS][2][HALF];
};

#define block_of(sketch, key)		((sketch)->blocks[(key) >> (64 - BLOCK_BITS)])
#define sum_at(sketch, key, half)	(block_of(sketch, key)[half][((key) >> (32 + 3 * (half))) % HALF].sum)

struct sketch *sketch__new(void)
{
	return g_new0(struct sketch, 1);
}

void sketch__add(struct sketch *sketch, const uint64_t *keys, unsigned int nr, float weight)
{
	for (unsigned int i = 0; i < nr; i++) {
		sum_at(sketch, keys[i], 0) += weight;
		sum_at(sketch, keys[i], 1) += weight;
	}
}

float sketch__sum(const struct sketch *sketch, uint64_t key)
{
	return MIN(sum_at(sketch, key, 0), sum_at(sketch, key, 1));
}

float sketch__cutoff(const struct sketch *sketch, unsigned int nr)
{
	g_autofree unsigned int *bins = g_new0(unsigned int, 1 << (32 - DROPPED_BITS));
	unsigned int above = 0;

	for (size_t block = 0; block < G_N_ELEMENTS(sketch->blocks); block++)
		for (int i = 0; i < HALF; i++)
			bins[sketch->blocks[block][0][i].bits >> DROPPED_BITS]++;
	for (uint32_t bin = INT32_MAX >> DROPPED_BITS; bin; bin--) {
		above += bins[bin];
		if (above > nr)
			return ((union counter){ .bits = (bin + 1) << DROPPED_BITS }).sum;
	}
	return 0;
}
