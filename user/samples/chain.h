/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the addresses of a sample into places in binaries. */
#ifndef PL_SAMPLES_CHAIN_H
#define PL_SAMPLES_CHAIN_H

#include "samples/ring.h"
#include "samples/roster.h"
#include "samples/stacks.h"

struct chains;

struct chains *chains__new(struct binaries *binaries);
void chains__free(struct chains *chains);

/* Returns the innermost frame. @task and @process are NULL if the thread is unknown. */
uint64_t chains__walk(struct chains *chains, struct stacks *stacks, const struct raw_sample *sample,
		      const struct task *task, struct sampled_process *process);

/* For stacks__new(). The result lasts until chains__forget_modules(). */
struct sampled_binary *chains__module(void *chains, const char *name);
void chains__forget_modules(struct chains *chains);

#endif
