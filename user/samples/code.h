/* SPDX-License-Identifier: GPL-2.0 */
/* Code that samples may fall in, and where a process has it. */
#ifndef PL_SAMPLES_CODE_H
#define PL_SAMPLES_CODE_H

#include "samples/spool.h"

/* A counted reference. */
struct sampled_binary {
	uint64_t id;			/* never 0, and never used again */
	char *path;
	enum binary_kind kind;
	struct build_id build_id;	/* if the mapping's record had one */
	struct copy *copy;		/* or NULL, and then @why_no_copy says why */
	enum symbols_status why_no_copy;
	uint32_t pid;			/* of generated code, with when it started */
	uint64_t started;
	unsigned int nr_mapped;		/* references that are spaces' */
};

/* Copies the path, and takes a reference to the copy. */
struct sampled_binary *sampled_binary__new(const struct sampled_binary *from);
#define sampled_binary__get(binary) g_rc_box_acquire(binary)
void sampled_binary__put(struct sampled_binary *binary);

const struct build_id *sampled_binary__build_id(const struct sampled_binary *binary);

/* The executable mappings of one process. */
struct space;

/* It starts with those of @parent, if there is one. */
struct space *space__new(const struct space *parent);
void space__free(struct space *space);

/* @binary is NULL for generated code. */
void space__map(struct space *space, uint64_t addr, uint64_t len, uint64_t offset,
		struct sampled_binary *binary);

bool space__covers(const struct space *space, uint64_t addr);

/* False if nothing is mapped at @addr. */
bool space__find(const struct space *space, uint64_t addr, struct sampled_binary **binary,
		 uint64_t *offset);

#endif
