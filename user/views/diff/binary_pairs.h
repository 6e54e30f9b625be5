/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which binaries of several recordings are the same program. */
#ifndef PL_VIEWS_DIFF_BINARY_PAIRS_H
#define PL_VIEWS_DIFF_BINARY_PAIRS_H

#include "query/call_tree.h"

struct binary_pair {
	/* One of its builds on each side, or NULL; of several, the first to be sampled. */
	const struct profile_binary *binary[NR_SIDES];
	char *label;		/* its name, or its path and id if others have that name */
	bool one_build;		/* all its samples have one build id or content id */
	bool rebuilt;		/* it is on both sides, and its ids differ */
};

struct binary_pairs;

/* Add every binary, then match them, then look them up. */
struct binary_pairs *binary_pairs__new(void);
void binary_pairs__free(struct binary_pairs *pairs);
void binary_pairs__add(struct binary_pairs *pairs, enum side side, const struct profile_binary *binary);

/* Pairs by build id or contents, then the rest by path, by name, and by name without a version. */
void binary_pairs__match(struct binary_pairs *pairs);

/* NULL if no copy of @binary was added. */
const struct binary_pair *binary_pairs__find(const struct binary_pairs *pairs,
					     const struct profile_binary *binary);

/* The new one, if there is one. */
static inline const struct profile_binary *binary_pair__shown(const struct binary_pair *pair)
{
	return pair->binary[NEW] ?: pair->binary[OLD];
}

#endif
