/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which source lines of two builds are the same, although an edit has shifted them. */
#ifndef PL_VIEWS_DIFF_LINE_PAIRS_H
#define PL_VIEWS_DIFF_LINE_PAIRS_H

#include "views/diff/function_pairs.h"

struct line_pair {
	const char *source;		/* as the new side has it, if it does */
	unsigned int number[NR_SIDES];	/* 0 on a side that has no sample in it */
	bool is_guess;			/* only the pattern of the samples paired them */
};

struct line_pairs;

struct line_pairs *line_pairs__new(const struct runs *runs, const struct function_pairs *functions);
void line_pairs__free(struct line_pairs *pairs);

/* The line of a sampled location of @run. NULL if it has no line or no symbol. */
const struct line_pair *line_pairs__find(struct line_pairs *pairs, const struct run *run,
					 const struct profile_location *location);

#endif
