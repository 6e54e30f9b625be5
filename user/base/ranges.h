/* SPDX-License-Identifier: GPL-2.0 */
/* Disjoint ranges of addresses in a balanced tree. A new range replaces whatever it overlaps. */
#ifndef PL_BASE_RANGES_H
#define PL_BASE_RANGES_H

#include <glib.h>
#include <stdint.h>

struct range {
	uint64_t start, end;
	uint64_t offset;	/* of @start in @object; adjusted when the range is cut */
	void *object;
};

/* Each range holds one reference to its object, unless that is NULL. */
struct range_refs {
	void (*get)(void *object);
	void (*put)(void *object);
};

struct ranges;

/* @refs is NULL if the objects are not reference-counted. */
struct ranges *ranges__new(const struct range_refs *refs);
struct ranges *ranges__copy(const struct ranges *from);
void ranges__free(struct ranges *ranges);

/* The caller must hold a reference to the object. An empty or wrapping range is ignored. */
void ranges__insert(struct ranges *ranges, const struct range *range);

/* Both return NULL if there is none. The result is valid until the next insertion. */
const struct range *ranges__find(const struct ranges *ranges, uint64_t addr);
const struct range *ranges__next(const struct ranges *ranges, const struct range *previous);

/* In ascending order. */
/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is declared here */
#define ranges__for_each(ranges, range)						\
	for (const struct range *range = ranges__next(ranges, NULL); range;	\
	     range = ranges__next(ranges, range))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
