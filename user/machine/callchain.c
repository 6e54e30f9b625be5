// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>

#include "machine/callchain.h"

static uint64_t context_of(unsigned int cpumode)
{
	switch (cpumode) {
	case PERF_RECORD_MISC_KERNEL:
		return PERF_CONTEXT_KERNEL;
	case PERF_RECORD_MISC_USER:
		return PERF_CONTEXT_USER;
	case PERF_RECORD_MISC_GUEST_KERNEL:
	case PERF_RECORD_MISC_GUEST_USER:
		return PERF_CONTEXT_GUEST;
	default:
		return PERF_CONTEXT_HV;
	}
}

struct dso *machine__jit_dso(struct machine *machine, struct process *process)
{
	if (!process->jit)
		process->jit = dsos__new_jit(machine->dsos, process->pid,
					     process->leader->key.start_time);
	return process->jit;
}

static struct callchain_entry resolve(struct machine *machine, struct process *process,
				      uint64_t context, uint64_t addr)
{
	const struct range *map;

	if (context == PERF_CONTEXT_KERNEL)
		return (struct callchain_entry){ machine->kernel, addr };
	if (context == PERF_CONTEXT_GUEST)
		return (struct callchain_entry){ machine->guest, addr };
	map = context == PERF_CONTEXT_USER && process ? maps__find(process->maps, addr) : NULL;
	if (!map)
		return (struct callchain_entry){ machine->unknown, addr };

	return (struct callchain_entry){
		map->object ?: machine__jit_dso(machine, process),
		addr - map->start + map->offset,
	};
}

/* In perf's chain, each context has the address where it was interrupted, then return addresses. */
void machine__resolve_callchain(struct machine *machine, struct process *process,
				const struct sample_event *sample, struct callchain *callchain)
{
	uint64_t own_context = context_of(sample->cpumode), context = 0;
	bool first = false;

	callchain->entries[0] = resolve(machine, process, own_context, sample->ip);
	callchain->nr = 1;
	for (uint32_t i = 0; i < sample->nr_callchain && callchain->nr < STACK_DEPTH_MAX; i++) {
		struct callchain_entry *entry = &callchain->entries[callchain->nr];
		uint64_t addr = sample->callchain[i];

		if (addr >= (uint64_t)PERF_CONTEXT_MAX) {
			context = addr;
			first = true;
			continue;
		}
		*entry = resolve(machine, process, context, first ? addr : addr - 1);
		/* The sample's own address replaces the first, as a precise event makes it more exact. */
		callchain->nr += !(first && context == own_context);
		/* Without frame pointers, the rest of the chain is whatever was on the stack. */
		if (!first && entry->dso == machine->unknown) {
			entry->offset = 0;
			break;
		}
		first = false;
	}
}
