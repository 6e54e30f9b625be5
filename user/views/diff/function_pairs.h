/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which functions of several recordings are the same, and what became of their code. */
#ifndef PL_VIEWS_DIFF_FUNCTION_PAIRS_H
#define PL_VIEWS_DIFF_FUNCTION_PAIRS_H

#include "views/diff/runs.h"

/* Offsets in a function are compared unless its code changed or is unknown. */
enum code_fate { CODE_NOT_COMPARED, CODE_SAME, CODE_MOVED, CODE_CHANGED, CODE_UNKNOWN };

/* One function in all runs. */
struct function_pair {
	struct function shown;		/* as the new side has it, if it does */
	const struct binary_pair *binary;
	bool is_guess;			/* nothing told it from others of its name */

	/* private */
	struct function_pair *merged_into;
	GSList *builds;			/* those in which it has a function already */
	bool on[NR_SIDES];
	unsigned int nr_alone[NR_SIDES];	/* versions that the other side lacks */
	bool unhashed, paired, moved;
};

/* One version of a function's code. */
struct code_version {
	const struct profile_symbol *symbol[NR_SIDES];	/* NULL where it was not sampled */
	struct function_pair *function;
	bool moved;
};

struct function_pairs;

/* Pairs the functions of those binaries that @binaries has. Each run must have its samples. */
struct function_pairs *function_pairs__new(const struct runs *runs,
					   const struct binary_pairs *binaries);
void function_pairs__free(struct function_pairs *pairs);

/* NULL if @function has no symbol, or its binary has no pair. */
struct function_pair *function_pairs__find(const struct function_pairs *pairs,
					   const struct function *function);

/* Notes that @side has samples in @function. Do this for all samples before asking for a fate. */
const struct code_version *function_pairs__version(struct function_pairs *pairs, enum side side,
						   const struct function *function);

enum code_fate code_version__fate(const struct code_version *version);
enum code_fate function_pair__fate(const struct function_pair *function);

#endif
