// SPDX-License-Identifier: GPL-2.0
#include "samples/chain.h"

struct step {
	struct sampled_binary *binary;
	uint64_t offset;
};

struct chains {
	struct binaries *binaries;
	struct sampled_binary *kernel, *unknown, *guest;
	GHashTable *modules;	/* by name */

	/* Of the sample in hand. */
	const struct task *task;
	struct sampled_process *process;
	struct step steps[STACK_DEPTH_MAX];	/* the innermost first */
};

static uint64_t context_of(unsigned int mode)
{
	switch (mode) {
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

static struct step locate(struct chains *chains, uint64_t context, uint64_t addr)
{
	struct sampled_process *process = chains->process;
	struct step step;

	if (context == PERF_CONTEXT_KERNEL)
		return (struct step){ chains->kernel, addr };
	if (context == PERF_CONTEXT_GUEST)
		return (struct step){ chains->guest, addr };
	if (context != PERF_CONTEXT_USER || !process ||
	    !space__find(process->space, addr, &step.binary, &step.offset))
		return (struct step){ chains->unknown, addr };

	if (!step.binary && !process->generated)
		process->generated = binaries__generated(chains->binaries, chains->task->process->pid,
							 chains->task->process->leader->key.start_time);
	step.binary = step.binary ?: process->generated;
	return step;
}

/* Each context starts with where it was interrupted, and goes on with return addresses. */
static unsigned int add_callers(struct chains *chains, const struct raw_sample *sample)
{
	uint64_t context = 0;
	unsigned int nr = 1;
	bool first = false;

	for (uint64_t i = 0; i < sample->nr_chain && nr < STACK_DEPTH_MAX; i++) {
		uint64_t addr = sample->chain[i];
		struct step *step = &chains->steps[nr];

		if (addr >= (uint64_t)PERF_CONTEXT_MAX) {
			context = addr;
			first = true;
			continue;
		}
		*step = locate(chains, context, first ? addr : addr - 1);
		/* The sample's own address is the more exact, if the event is precise. */
		nr += !(first && context == context_of(sample->mode));
		/* Without frame pointers the rest is whatever was on the stack. */
		if (!first && step->binary == chains->unknown) {
			step->offset = 0;
			break;
		}
		first = false;
	}
	return nr;
}

uint64_t chains__walk(struct chains *chains, struct stacks *stacks, const struct raw_sample *sample,
		      const struct task *task, struct sampled_process *process)
{
	uint64_t frame = 0;

	chains->task = task;
	chains->process = process;
	chains->steps[0] = locate(chains, context_of(sample->mode), sample->ip);
	for (unsigned int i = add_callers(chains, sample); i--;)
		frame = stacks__frame(stacks, frame, chains->steps[i].binary, chains->steps[i].offset);
	return frame;
}

struct sampled_binary *chains__module(void *data, const char *name)
{
	struct chains *chains = data;
	struct sampled_binary *binary = g_hash_table_lookup(chains->modules, name);

	if (!binary) {
		binary = binaries__of_kernel(chains->binaries, name);
		g_hash_table_insert(chains->modules, g_strdup(name), sampled_binary__get(binary));
	}
	return binary;
}

void chains__forget_modules(struct chains *chains)
{
	g_hash_table_remove_all(chains->modules);
}

struct chains *chains__new(struct binaries *binaries)
{
	struct chains *chains = g_new0(struct chains, 1);

	chains->binaries = binaries;
	chains->kernel = sampled_binary__get(binaries__of_kernel(binaries, NULL));
	chains->unknown = sampled_binary__get(binaries__unknown(binaries, "[unknown]"));
	chains->guest = sampled_binary__get(binaries__unknown(binaries, "[guest]"));
	chains->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						(GDestroyNotify)sampled_binary__put);
	return chains;
}

void chains__free(struct chains *chains)
{
	g_hash_table_unref(chains->modules);
	sampled_binary__put(chains->guest);
	sampled_binary__put(chains->unknown);
	sampled_binary__put(chains->kernel);
	g_free(chains);
}
