// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <string.h>

#include "unwind/rule.h"

#ifdef __aarch64__
/* The record can be anywhere in its frame, so it does not give the caller's stack pointer. */
#define NR_FRAME_POINTER_OPS 5
#else
#define NR_FRAME_POINTER_OPS 4
#endif

const struct rule frame_pointer_rule = {
	.flags = RULE_FRAME_POINTER | RULE_GUESSED,
	.nr_ops = NR_FRAME_POINTER_OPS,
	.ops = {
		{ OP_REG, DWARF_REG_FP, 16 },
		{ OP_SET_CFA, 0, 0 },
		{ OP_SAVED, DWARF_REG_FP, -16 },
		{ OP_SAVED, RULE_REG_PC, -8 },
		{ OP_FORGET, DWARF_REG_SP, 0 },
	},
};

struct rule *rule__new(void)
{
	return g_malloc0(sizeof(struct rule) + RULE_OPS_MAX * sizeof(struct rule_op));
}

void rule__assign(struct rule *rule, const struct rule *from)
{
	memcpy(rule, from, rule__size(from));
}

void rule__add(struct rule *rule, enum rule_opcode code, unsigned int reg, int64_t value)
{
	if (rule->nr_ops == RULE_OPS_MAX) {
		rule->ops[0].code = NR_RULE_OPCODES;
		return;
	}
	if (reg >= NR_RULE_REGS || value != (int32_t)value)
		code = NR_RULE_OPCODES;
	rule->ops[rule->nr_ops++] = (struct rule_op){ code, reg, value };
}

bool rule__is_valid(const struct rule *rule, size_t size)
{
	static const struct { int8_t pops, pushes; } effects[NR_RULE_OPCODES] = {
		[OP_CONST ... OP_REG] = { 0, 1 },
		[OP_LOAD] = { 1, 1 },
		[OP_ADD ... OP_GE] = { 2, 1 },
		[OP_SET_CFA ... OP_SAVED_AT] = { 1, 0 },
	};
	int depth = 0;

	if (size < sizeof(*rule) || size < rule__size(rule) || rule->nr_ops > RULE_OPS_MAX ||
	    rule->end >= NR_STACK_ENDS)
		return false;
	for (const struct rule_op *op = rule->ops; op < rule->ops + rule->nr_ops; op++) {
		if (op->code >= NR_RULE_OPCODES || op->reg >= NR_RULE_REGS ||
		    depth < effects[op->code].pops)
			return false;
		depth += effects[op->code].pushes - effects[op->code].pops;
		if (depth > RULE_STACK_MAX)
			return false;
	}
	return true;
}
