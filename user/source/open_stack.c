// SPDX-License-Identifier: GPL-2.0
/* Gives the stack of a thread that is still waiting the form of one of perf's samples. */
#include <glib.h>
#include <linux/perf_event.h>

#include "source/open_stack.h"

/* In each of the kernel and the program. */
#define MAX_FRAMES 127

#ifdef __x86_64__
#define NR_GENERAL_REGS	DWARF_REG_RA
#else
#define NR_GENERAL_REGS	NR_DWARF_REGS
#endif

struct open_stack {
	struct user_state user;
	uint64_t callchain[2 * (1 + MAX_FRAMES)];
	uint32_t nr;
};

static void add_kernel_frames(struct open_stack *stack, const struct record *rec)
{
	size_t nr = MIN(record__len(rec, KERNEL_STACK) / sizeof(uint64_t), MAX_FRAMES);

	if (!nr)
		return;
	stack->callchain[stack->nr++] = PERF_CONTEXT_KERNEL;
	memcpy(stack->callchain + stack->nr, record__data(rec, KERNEL_STACK), nr * sizeof(uint64_t));
	stack->nr += nr;
}

static bool read_user_state(struct user_state *user, const struct record *rec)
{
	uint64_t regs[NR_GENERAL_REGS + 1];

	if (!record__has(rec, USER_STACK) || !record__has(rec, USER_REGS) ||
	    record__len(rec, USER_REGS) != sizeof(regs))
		return false;
	memcpy(regs, record__data(rec, USER_REGS), sizeof(regs));
	*user = (struct user_state){
		.known_regs = (1ULL << NR_DWARF_REGS) - 1,
		.pc = regs[NR_GENERAL_REGS],
		.stack = record__data(rec, USER_STACK),
		.stack_size = record__len(rec, USER_STACK),
	};
	memcpy(user->regs, regs, sizeof(user->regs));
	user->stack_is_whole = user->stack_size && user->stack_size < PERFLEDGER_MAX_STACK_COPY;
	return true;
}

/* Follows the frame pointers, as perf does for its samples. */
static void add_user_frames(struct open_stack *stack)
{
	const struct user_state *user = &stack->user;
	struct { uint64_t fp, return_address; } frame = { .fp = user->regs[DWARF_REG_FP] };

	stack->callchain[stack->nr++] = PERF_CONTEXT_USER;
	stack->callchain[stack->nr++] = user->pc;
	for (int i = 1; i < MAX_FRAMES; i++) {
		uint64_t offset = frame.fp - user->regs[DWARF_REG_SP];

		if (offset >= user->stack_size || user->stack_size - offset < sizeof(frame))
			break;
		memcpy(&frame, (const char *)user->stack + offset, sizeof(frame));
		stack->callchain[stack->nr++] = frame.return_address;
	}
}

void open_stack__decode(const struct record *rec, struct source_event *event)
{
	static struct open_stack stack;
	struct sample_event *sample = &event->sample;

	*sample = (struct sample_event){
		.profile = PROFILE_WAITS,
		.period = record__u64(rec, DURATION),
		.cgroup = record__u64(rec, CGROUP),
		.pid = record__u32(rec, PID),
		.tid = record__u32(rec, TID),
		.cpumode = PERF_RECORD_MISC_USER,
		.callchain = stack.callchain,
	};
	stack.nr = 0;
	add_kernel_frames(&stack, rec);
	if (stack.nr) {
		sample->cpumode = PERF_RECORD_MISC_KERNEL;
		sample->ip = stack.callchain[1] - 1;
	}
	if (read_user_state(&stack.user, rec)) {
		sample->user = &stack.user;
		sample->ip = stack.nr ? sample->ip : stack.user.pc;
		add_user_frames(&stack);
	}
	sample->nr_callchain = stack.nr;
}
