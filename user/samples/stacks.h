/* SPDX-License-Identifier: GPL-2.0 */
/* Sums samples by stack, and writes each binary, location, symbol and frame that they use. */
#ifndef PL_SAMPLES_STACKS_H
#define PL_SAMPLES_STACKS_H

#include "samples/namer.h"
#include "store/writer.h"

struct stacks;

/*
 * For one file, which stands alone. @module gives the binary of a part of the kernel,
 * which only its symbols tell apart.
 */
struct stacks *stacks__new(struct writer *writer, struct namer *namer,
			   struct sampled_binary *(*module)(void *arg, const char *name), void *arg);
/* What has no name yet stays so. */
void stacks__free(struct stacks *stacks);
struct writer *stacks__writer(const struct stacks *stacks);

/* The frame for a place in @binary, called from @caller, which is 0 for the outermost. */
uint64_t stacks__frame(struct stacks *stacks, uint64_t caller, struct sampled_binary *binary,
		       uint64_t offset);
void stacks__count(struct stacks *stacks, const struct sample_row *row);

/* Writes the sums. The main loop then writes the names of new locations as they come. */
void stacks__close_interval(struct stacks *stacks);

/* Addresses in the kernel may mean something else from now on. */
void stacks__forget_kernel(struct stacks *stacks);

/* Some runtimes name their code only as they exit, so before a file ends this asks again. */
void stacks__ask_again(struct stacks *stacks);

bool stacks__await_names(const struct stacks *stacks);

#endif
