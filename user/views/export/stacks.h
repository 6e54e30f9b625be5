/* SPDX-License-Identifier: GPL-2.0 */
/* The stacks that pprof and folded are written from: the samples, or else each thread's counts. */
#ifndef PL_VIEWS_EXPORT_STACKS_H
#define PL_VIEWS_EXPORT_STACKS_H

#include "query/samples.h"
#include "views/export/export.h"

struct stack {
	struct thread thread;			/* has no id in a recording of cgroups only */
	const struct cgroup *cgroup;
	const struct profile_frame *frame;	/* NULL for counts */
	const struct estimate *values;		/* one for each quantity */
	const char *mark;			/* the outermost frame, if callers are missing */
};

struct stacks {
	const struct export *export;
	struct samples *samples;		/* NULL for counts */
	GPtrArray *quantities;			/* their names */
	unsigned int weight;			/* the quantity that --event chose */
};

/* Adds to the export's caveats what is estimated or was not counted. */
int stacks__init(struct stacks *stacks, struct export *export, GError **err);
void stacks__release(struct stacks *stacks);

#define __release_stacks __attribute__((cleanup(stacks__release)))

void stacks__each(const struct stacks *stacks, void (*fn)(const struct stack *stack, void *arg),
		  void *arg);

#endif
