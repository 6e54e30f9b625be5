/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Walks a copy of a user stack from the sampled frame outwards. A wrong caller is worse than none,
 * so a frame is added only after its address has been checked against the code that is there.
 */
#ifndef PL_UNWIND_CURSOR_H
#define PL_UNWIND_CURSOR_H

#include <glib.h>

#include "unwind/rule.h"

/* Returns the rule for an address, or NULL if that is not known yet. */
typedef const struct rule *find_rule_fn(void *arg, uint64_t pc, bool is_return);

/* For addresses without a binary's rule: generated code, no mapping, or a file that is not read. */
extern const struct rule jit_rule, unmapped_rule, no_binary_rule, unreadable_tables_rule;

/* The user part of the kernel's own callchain: the sampled address, then return addresses. */
struct fp_chain {
	const uint64_t *ips;
	unsigned int nr;
	bool is_cut;		/* by kernel.perf_event_max_stack */
};

struct frame_regs {
	uint64_t value[NR_RULE_REGS];
	uint8_t missing[NR_RULE_REGS];	/* why there is no value, as an enum stack_end; else 0 */
};

struct cursor {
	/* Whoever keeps a cursor past the sample's event must copy what these point to. */
	struct user_state user;
	struct fp_chain chain;

	/* private */
	struct frame_regs regs;
	unsigned int depth;
	bool is_return;			/* the frame made a call, and was not interrupted */
	unsigned int callee_flags;	/* of the rule that led here */
	uint64_t lowest_sp;		/* the frame is at or above this */
	unsigned int chain_at;		/* once past the copy: the chain's next entry; else 0 */
	enum stack_end past_copy;	/* and why the copy did not reach there */
};

void cursor__init(struct cursor *cursor, const struct user_state *user, const struct fp_chain *chain);

/*
 * Appends to @ips in perf's convention: the first address is exact, and each of the others is one
 * past an address in the calling instruction. Returns how the stack ends, or STACK_UNKNOWN if it
 * needs a rule that is not known yet. In that case, call it again later.
 */
enum stack_end cursor__unwind(struct cursor *cursor, find_rule_fn *find_rule, void *arg, GArray *ips);

#endif
