/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rule says how to get the caller's registers from those of a frame at one address. It is plain
 * data: a helper process derives it from a binary, and the collector keeps it and applies it to
 * each sample. It is a program for a stack machine without branches, so it always ends.
 */
#ifndef PL_UNWIND_RULE_H
#define PL_UNWIND_RULE_H

#include <stddef.h>
#include <stdint.h>

#include "base/kinds.h"
#include "base/regs.h"

/* The canonical frame address (CFA) is the caller's stack pointer, unless a rule sets that too. */
enum { RULE_REG_PC = NR_DWARF_REGS, RULE_REG_CFA, NR_RULE_REGS };

#define RULE_OPS_MAX	128
#define RULE_STACK_MAX	8

enum rule_opcode {
	OP_CONST,	/* pushes the value */
	OP_REG,		/* pushes the frame's register, plus the value */
	OP_LOAD,	/* replaces an address with the word there */

	/* These replace the two topmost entries with the result. */
	OP_ADD, OP_SUB, OP_MUL, OP_AND, OP_SHL, OP_GE,

	OP_SET_CFA,	/* pops the CFA */
	OP_SET,		/* pops the caller's register */
	OP_SAVED_AT,	/* pops the address where the caller's register was saved */
	OP_SAVED,	/* the caller's register was saved at the CFA plus the value */
	OP_FORGET,	/* the caller's register cannot be recovered */
	NR_RULE_OPCODES
};

struct rule_op {
	uint16_t code, reg;
	int32_t value;
};

enum rule_flags {
	RULE_RETURN_SITE	= 1 << 0,	/* a function may return to this address */
	RULE_SIGNAL_FRAME	= 1 << 1,	/* the caller was interrupted, and made no call */
	RULE_SWITCHES_STACK	= 1 << 2,	/* the caller's stack pointer is not the CFA */
	RULE_FRAME_POINTER	= 1 << 3,	/* the frame pointer points to this frame's record */
	RULE_GUESSED		= 1 << 4,	/* it does not come from an unwind table */
	RULE_NOT_READ		= 1 << 5,	/* the code is unknown, as is RULE_RETURN_SITE */
	RULE_JIT		= 1 << 6,	/* generated code; the cursor chooses its rule */
	RULE_GO			= 1 << 7,
	RULE_PYTHON		= 1 << 8,	/* the binary is Python's interpreter */
};

struct rule {
	uint8_t end;		/* the enum stack_end of a stack that stops here, or STACK_UNKNOWN */
	uint8_t nr_ops;
	uint16_t flags;
	int32_t fp_to_sp;	/* with RULE_FRAME_POINTER: the stack pointer, less the frame pointer */
	struct rule_op ops[];
};

static inline size_t rule__size(const struct rule *rule)
{
	return sizeof(*rule) + rule->nr_ops * sizeof(*rule->ops);
}

/* Returns an empty rule with room for RULE_OPS_MAX operations. Free it with g_free(). */
struct rule *rule__new(void);

/* Replaces @rule, which came from rule__new(). */
void rule__assign(struct rule *rule, const struct rule *from);

/* An operation that does not fit, or whose value does not, makes the rule invalid. */
void rule__add(struct rule *rule, enum rule_opcode code, unsigned int reg, int64_t value);

/* Whether it is safe to apply. @size is how many bytes may be read at @rule. */
bool rule__is_valid(const struct rule *rule, size_t size);

/* Follows the frame pointer to a record of the caller's frame pointer and the return address. */
extern const struct rule frame_pointer_rule;

#endif
