/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which binaries of several recordings are the same program. */
#ifndef PL_VIEWS_DIFF_PAIRING_H
#define PL_VIEWS_DIFF_PAIRING_H

#include "store/profile.h"

enum side { OLD, NEW, NR_SIDES };

struct binary_pair {
	/* One of its builds on each side, or NULL; of several, the first to be sampled. */
	const struct profile_binary *binary[NR_SIDES];
	char *label;		/* its name, or as much more as tells it from the others */
	bool one_build;		/* an id shows that all its samples are of the same code */
	bool rebuilt;		/* it is on both sides, and its ids differ */
};

struct pairing;

/* Add every binary, then settle, then look them up. */
struct pairing *pairing__new(void);
void pairing__free(struct pairing *pairing);
void pairing__add(struct pairing *pairing, enum side side, const struct profile_binary *binary);

/* By build id or contents; then those that are left by path, by name, and by name less version. */
void pairing__settle(struct pairing *pairing);
const struct binary_pair *pairing__find(const struct pairing *pairing,
					const struct profile_binary *binary);

/* The new one, if there is one. */
static inline const struct profile_binary *binary_pair__shown(const struct binary_pair *pair)
{
	return pair->binary[NEW] ?: pair->binary[OLD];
}

static inline const char *profile_binary__id(const struct profile_binary *binary)
{
	return binary->build_id ?: binary->content_id;
}

#endif
