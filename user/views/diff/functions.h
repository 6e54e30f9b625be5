/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs the functions of paired binaries by name, and tells what became of their code. */
#ifndef PL_VIEWS_DIFF_FUNCTIONS_H
#define PL_VIEWS_DIFF_FUNCTIONS_H

#include "views/diff/diff.h"

/* One body of code. A name can have several: one for each build, or as static functions do. */
struct body {
	const struct profile_symbol *symbol[NR_SIDES];	/* NULL where it was not sampled */
	struct function *function;
	bool moved;
};

/* All that have one name in one pair of binaries. */
struct function {
	const char *name;
	const struct binary_pair *binary;

	/* private */
	unsigned int nr_alone[NR_SIDES];	/* bodies that the other side lacks */
	bool unhashed, paired, moved;
};

struct functions;

/* Add every symbol before asking about any. */
struct functions *functions__new(void);
void functions__free(struct functions *functions);
void functions__add(struct functions *functions, enum side side, const struct binary_pair *binary,
		    const struct profile_symbol *symbol);

const struct body *functions__find(const struct functions *functions,
				   const struct profile_symbol *symbol);

enum code_fate body__fate(const struct body *body);
enum code_fate function__fate(const struct function *function);

#endif
