/* SPDX-License-Identifier: GPL-2.0 */
/* Resolves the addresses of a sample to offsets in dsos. */
#ifndef PL_MACHINE_CALLCHAIN_H
#define PL_MACHINE_CALLCHAIN_H

#include "machine/machine.h"

struct callchain_entry {
	struct dso *dso;	/* borrowed until the machine's next event */
	uint64_t offset;	/* in the file; for code without one, the address */
};

struct callchain {
	unsigned int nr;	/* at least 1 */
	struct callchain_entry entries[STACK_DEPTH_MAX];	/* the innermost first */
};

/* The dso of the process's generated code. It is borrowed. */
struct dso *machine__jit_dso(struct machine *machine, struct process *process);

/* @process is NULL if the sample's thread is unknown. */
void machine__resolve_callchain(struct machine *machine, struct process *process,
				const struct sample_event *sample, struct callchain *callchain);

#endif
