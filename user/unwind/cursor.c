// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "unwind/cursor.h"

/* An address this far past the sampled stack pointer is taken to be on another stack. */
#define MAX_STACK_SIZE		(64 << 20)
/* The kernel's frames need room in the same callchain. */
#define MAX_USER_FRAMES		(STACK_DEPTH_MAX - 1024)

const struct rule jit_rule = { .flags = RULE_NOT_READ | RULE_JIT };
const struct rule unmapped_rule = { .end = STACK_FAILED_UNMAPPED };
const struct rule no_binary_rule = { .end = STACK_FAILED_NO_BINARY, .flags = RULE_NOT_READ };
const struct rule unreadable_tables_rule = { .end = STACK_FAILED_BAD_RULES, .flags = RULE_NOT_READ };

/* A value, or the reason why it is missing. Whatever is computed from it is missing too. */
struct operand {
	uint64_t value;
	enum stack_end missing;
};

static struct operand get(const struct frame_regs *regs, unsigned int reg, int64_t offset)
{
	return (struct operand){ regs->value[reg] + offset, regs->missing[reg] };
}

static void set(struct frame_regs *regs, unsigned int reg, struct operand operand)
{
	regs->value[reg] = operand.value;
	regs->missing[reg] = operand.missing;
}

static struct operand load(const struct user_state *user, struct operand addr)
{
	uint64_t at = addr.value - user->regs[DWARF_REG_SP], word;

	if (addr.missing)
		return addr;
	if (at >= MAX_STACK_SIZE || at + sizeof(word) > user->stack_size)
		return (struct operand){ 0, at < MAX_STACK_SIZE && !user->stack_is_whole ?
					    STACK_CUT_SIZE : STACK_CUT_UNREADABLE };
	memcpy(&word, (const char *)user->stack + at, sizeof(word));
	return (struct operand){ .value = word };
}

static uint64_t strip_pointer_authentication(uint64_t addr)
{
#ifdef __aarch64__
	register uint64_t lr asm("x30") = addr;

	/* This is xpaclri, which does nothing on a CPU without the feature. */
	asm("hint #7" : "+r" (lr));
	addr = lr;
#endif
	return addr;
}

static uint64_t calculate(enum rule_opcode code, uint64_t a, uint64_t b)
{
	switch (code) {
	case OP_ADD:
		return a + b;
	case OP_SUB:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_AND:
		return a & b;
	case OP_SHL:
		return b < 64 ? a << b : 0;
	default:
		return (int64_t)a >= (int64_t)b;
	}
}

/*
 * Compilers do not describe the pops of an epilogue, so a rule can name a slot that is no longer
 * in the frame. The register then has the caller's value already.
 */
static void restore(const struct cursor *cursor, const struct rule *rule, struct frame_regs *caller,
		    unsigned int reg, struct operand slot)
{
	const uint64_t *regs = cursor->regs.value;

	if (!cursor->is_return && reg != RULE_REG_PC && !(rule->flags & RULE_SWITCHES_STACK) &&
	    !slot.missing && (slot.value < regs[DWARF_REG_SP] || slot.value >= regs[RULE_REG_CFA]))
		return;
	set(caller, reg, load(&cursor->user, slot));
}

static void apply(struct cursor *cursor, const struct rule *rule, struct frame_regs *caller)
{
	static const struct operand unknown = { .missing = STACK_FAILED_NO_RULES };
	struct operand stack[RULE_STACK_MAX + 1] = {}, *top = stack;
	struct frame_regs *regs = &cursor->regs;

	set(regs, RULE_REG_CFA, unknown);
	*caller = *regs;
	set(caller, RULE_REG_PC, unknown);
	/* The caller's own call overwrote its link register. */
	set(caller, DWARF_REG_RA, unknown);

	for (const struct rule_op *op = rule->ops; op < rule->ops + rule->nr_ops; op++) {
		switch (op->code) {
		case OP_CONST:
			*++top = (struct operand){ .value = op->value };
			break;
		case OP_REG:
			*++top = get(regs, op->reg, op->value);
			break;
		case OP_LOAD:
			*top = load(&cursor->user, *top);
			break;
		case OP_SET_CFA:
			set(regs, RULE_REG_CFA, *top);
			set(caller, DWARF_REG_SP, *top--);
			break;
		case OP_SET:
			set(caller, op->reg, *top--);
			break;
		case OP_SAVED_AT:
			restore(cursor, rule, caller, op->reg, *top--);
			break;
		case OP_SAVED:
			restore(cursor, rule, caller, op->reg, get(regs, RULE_REG_CFA, op->value));
			break;
		case OP_FORGET:
			set(caller, op->reg, unknown);
			break;
		default:
			top--;
			top->value = calculate(op->code, top->value, top[1].value);
			top->missing = top->missing ?: top[1].missing;
		}
	}
	caller->value[RULE_REG_PC] = strip_pointer_authentication(caller->value[RULE_REG_PC]);
}

static enum stack_end rule_was_wrong(unsigned int flags)
{
	return flags & RULE_GUESSED ? STACK_FAILED_NO_RULES : STACK_FAILED_BAD_RULES;
}

/*
 * The kernel followed frame pointers further than the copy reaches. Its chain is of use only if it
 * passes through this frame, which is found out by repeating its walk within the copy.
 */
static bool join_chain(struct cursor *cursor)
{
	struct operand fp = { .value = cursor->user.regs[DWARF_REG_FP] };

	if (cursor->regs.missing[DWARF_REG_FP])
		return false;
	for (unsigned int i = 1; i < cursor->chain.nr && !fp.missing; i++) {
		struct operand ip = load(&cursor->user, (struct operand){ .value = fp.value + 8 });

		if (fp.value == cursor->regs.value[DWARF_REG_FP]) {
			cursor->chain_at = i;
			return true;
		}
		if (ip.missing || strip_pointer_authentication(ip.value) != cursor->chain.ips[i])
			break;
		fp = load(&cursor->user, fp);
	}
	return false;
}

static enum stack_end step_by_chain(struct cursor *cursor, const struct rule *rule)
{
	if (!(rule->flags & RULE_FRAME_POINTER))
		return cursor->past_copy;
	if (cursor->chain_at == cursor->chain.nr)
		return !(rule->flags & RULE_GO) ? cursor->past_copy :
		       cursor->chain.is_cut ? STACK_CUT_DEPTH : STACK_COMPLETE;
	cursor->regs.value[RULE_REG_PC] = cursor->chain.ips[cursor->chain_at++];
	cursor->is_return = true;
	cursor->callee_flags = rule->flags;
	return STACK_UNKNOWN;
}

/* Go's runtime moves between stacks. In other code, such a jump shows that this is no frame pointer. */
static bool has_wild_frame_pointer(const struct cursor *cursor, const struct rule *rule)
{
	return (rule->flags & (RULE_FRAME_POINTER | RULE_GUESSED | RULE_GO)) ==
	       (RULE_FRAME_POINTER | RULE_GUESSED) &&
	       cursor->regs.value[DWARF_REG_FP] - cursor->lowest_sp >= MAX_STACK_SIZE;
}

static enum stack_end step(struct cursor *cursor, const struct rule *rule)
{
	struct frame_regs *regs = &cursor->regs, caller;
	enum stack_end missing;
	uint64_t cfa;

	if (cursor->chain_at)
		return step_by_chain(cursor, rule);
	if ((rule->flags & RULE_GO) && (rule->flags & RULE_FRAME_POINTER) &&
	    !regs->missing[DWARF_REG_FP] && !regs->value[DWARF_REG_FP])
		return STACK_COMPLETE;
	if (has_wild_frame_pointer(cursor, rule))
		return STACK_FAILED_NO_RULES;
	if (regs->missing[DWARF_REG_SP] && (rule->flags & RULE_FRAME_POINTER))
		set(regs, DWARF_REG_SP, get(regs, DWARF_REG_FP, rule->fp_to_sp));

	apply(cursor, rule, &caller);
	missing = caller.missing[RULE_REG_PC];
	if ((missing == STACK_CUT_SIZE || missing == STACK_CUT_UNREADABLE) &&
	    (rule->flags & RULE_FRAME_POINTER) && join_chain(cursor)) {
		cursor->past_copy = missing;
		return step_by_chain(cursor, rule);
	}
	if (missing)
		return missing;

	/* A frame that has made a call takes up room, so the walk cannot go round in circles. */
	cfa = regs->value[RULE_REG_CFA];
	if (rule->flags & RULE_SWITCHES_STACK)
		cfa = caller.value[DWARF_REG_SP];
	else if (regs->missing[RULE_REG_CFA] || cfa < cursor->lowest_sp + cursor->is_return)
		return rule_was_wrong(rule->flags);

	*regs = caller;
	cursor->lowest_sp = cfa;
	cursor->is_return = !(rule->flags & RULE_SIGNAL_FRAME);
	cursor->callee_flags = rule->flags;
	return STACK_UNKNOWN;
}

#ifdef __x86_64__
#define SMALL_FRAME_RULE(size) {			\
	.flags = RULE_GUESSED,				\
	.nr_ops = 3,					\
	.ops = {					\
		{ OP_REG, DWARF_REG_SP, size },		\
		{ OP_SET_CFA, 0, 0 },			\
		{ OP_SAVED, RULE_REG_PC, -8 },		\
	},						\
}

/* The return address is at the stack pointer, or one word above it. */
static const struct rule no_frame_rule = SMALL_FRAME_RULE(8), one_word_rule = SMALL_FRAME_RULE(16);

/* Generated code is taken to keep a frame pointer, with two exceptions that can be recognised. */
static const struct rule *choose_jit_rule(struct cursor *cursor, find_rule_fn *find_rule, void *arg)
{
	struct operand sp = get(&cursor->regs, DWARF_REG_SP, 0), word = load(&cursor->user, sp);
	uint64_t fp = cursor->regs.value[DWARF_REG_FP];
	const struct rule *caller;

	if (cursor->chain_at || fp == sp.value ||
	    (cursor->is_return && !(cursor->callee_flags & RULE_PYTHON)))
		return &frame_pointer_rule;

	/* The prologue has pushed the frame pointer, and has yet to set it. */
	if (!cursor->is_return && !word.missing && word.value == fp && fp > sp.value && !(sp.value % 16))
		return &one_word_rule;

	/* Python's trampolines only align the stack, and only the interpreter calls them. */
	word = load(&cursor->user, (struct operand){ sp.value | 8, sp.missing });
	caller = word.missing ? &unmapped_rule : find_rule(arg, word.value, true);
	if (!caller)
		return NULL;
	if ((caller->flags & RULE_PYTHON) && (caller->flags & RULE_RETURN_SITE))
		return sp.value % 16 ? &no_frame_rule : &one_word_rule;
	return &frame_pointer_rule;
}
#else
static const struct rule *choose_jit_rule(struct cursor *cursor, find_rule_fn *find_rule, void *arg)
{
	return &frame_pointer_rule;
}
#endif

/* Returns why the frame cannot be the true caller of the previous one, or STACK_UNKNOWN. */
static enum stack_end check_frame(const struct cursor *cursor, const struct rule *rule)
{
	const struct frame_regs *regs = &cursor->regs;
	bool guessed = cursor->callee_flags & RULE_GUESSED;

	if (!cursor->depth)
		return STACK_UNKNOWN;
	/* Some runtimes start a thread or a coroutine with both of these cleared. */
	if (!guessed && !regs->value[RULE_REG_PC] && !regs->value[DWARF_REG_FP] &&
	    !regs->missing[DWARF_REG_FP])
		return STACK_COMPLETE;
	if (rule->end == STACK_FAILED_UNMAPPED)
		return guessed ? STACK_FAILED_NO_RULES : STACK_FAILED_UNMAPPED;
	if (!cursor->is_return || (rule->flags & (RULE_RETURN_SITE | RULE_JIT)))
		return STACK_UNKNOWN;
	if (rule->flags & RULE_NOT_READ)
		return guessed ? rule->end : STACK_UNKNOWN;
	return rule_was_wrong(cursor->callee_flags);
}

enum stack_end cursor__unwind(struct cursor *cursor, find_rule_fn *find_rule, void *arg, GArray *ips)
{
	enum stack_end end = STACK_UNKNOWN;

	while (!end) {
		uint64_t ip = cursor->regs.value[RULE_REG_PC];
		const struct rule *rule = find_rule(arg, ip, cursor->is_return);

		if (!rule)
			break;
		end = check_frame(cursor, rule);
		if (end)
			break;
		if (cursor->depth == MAX_USER_FRAMES)
			return STACK_CUT_DEPTH;
		if (rule->flags & RULE_JIT)
			rule = choose_jit_rule(cursor, find_rule, arg);
		if (!rule)
			break;

		/* Where no call precedes the address, the address itself names the frame. */
		ip += cursor->depth && (!cursor->is_return || (rule->flags & RULE_SIGNAL_FRAME));
		g_array_append_val(ips, ip);
		cursor->depth++;
		end = rule->end ?: step(cursor, rule);
	}
	return end;
}

void cursor__init(struct cursor *cursor, const struct user_state *user, const struct fp_chain *chain)
{
	*cursor = (struct cursor){
		.user = *user,
		.chain = *chain,
		.lowest_sp = user->regs[DWARF_REG_SP],
	};
	for (unsigned int reg = 0; reg < NR_DWARF_REGS; reg++)
		set(&cursor->regs, reg, (struct operand){
			user->regs[reg],
			user->known_regs >> reg & 1 ? STACK_UNKNOWN : STACK_FAILED_NO_RULES,
		});
	cursor->regs.value[RULE_REG_PC] = user->pc;
}
