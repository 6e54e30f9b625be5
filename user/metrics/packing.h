/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_PACKING_H
#define PL_METRICS_PACKING_H

#include "metrics/pack.h"

/* Between pack.c, which states the problem in numbers, and search.c, which solves it. */

struct need {
	unsigned int size;
	unsigned int events[];	/* ascending */
};

struct problem {
	const struct pack_rules *rules;
	GPtrArray *names;	/* sorted; an event is its index */
	GPtrArray *needs;	/* largest first, none within another */
	unsigned int words;	/* in a bitmap of events */
	GHashTable *verdicts;	/* of rules->fits(), by bitmap */
};

static inline bool bitmap__has(const guint64 *bitmap, unsigned int event)
{
	return bitmap[event / 64] >> event % 64 & 1;
}

static inline void bitmap__add(guint64 *bitmap, const struct need *need)
{
	for (unsigned int i = 0; i < need->size; i++)
		bitmap[need->events[i] / 64] |= 1ULL << need->events[i] % 64;
}

static inline unsigned int bitmap__lacks(const guint64 *bitmap, const struct need *need)
{
	unsigned int lacking = 0;

	for (unsigned int i = 0; i < need->size; i++)
		lacking += !bitmap__has(bitmap, need->events[i]);
	return lacking;
}

GPtrArray *problem__names(const struct problem *problem, const guint64 *bitmap);

/* Returns the groups, each a GPtrArray of names. */
GPtrArray *problem__solve(struct problem *problem, bool *optimal);

#endif
