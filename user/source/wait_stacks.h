/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stacks of waits, as samples whose period is the time waited. The module has perf write them
 * to rings of their own when a wait ends, and sends those of unfinished waits as records.
 */
#ifndef PL_SOURCE_WAIT_STACKS_H
#define PL_SOURCE_WAIT_STACKS_H

#include "source/rings.h"
#include "source/session.h"

struct wait_stacks;

/* The addresses of the scheduler's code. The range is empty if they are hidden. */
struct scheduler_text {
	uint64_t start, end;
};

/* This reads /proc/kallsyms, which takes long enough to fill a ring. So call it before the run. */
struct scheduler_text scheduler_text__find(void);

/* They are enabled at once. Stacks are taken as for @like, and delivered to @source. */
struct wait_stacks *wait_stacks__new(const struct sampling *like, struct scheduler_text sched,
				     struct session *session, struct source *source, GError **err);
void wait_stacks__free(struct wait_stacks *stacks);

/* Read and poll these. */
struct rings *wait_stacks__rings(const struct wait_stacks *stacks);

/* For a CPU that has come online. */
int wait_stacks__reopen(struct wait_stacks *stacks, int cpu);

#endif
