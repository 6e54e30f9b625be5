// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdlib.h>

#include "unwind/cfi.h"

static unsigned int rule_reg(uint64_t dwarf_reg)
{
#ifdef __x86_64__
	/* The rules of PLT stubs read the instruction pointer from this column. */
	if (dwarf_reg == DWARF_REG_RA)
		return RULE_REG_PC;
#endif
	return dwarf_reg < NR_DWARF_REGS ? dwarf_reg : NR_RULE_REGS;
}

/* These are the operations that compilers, linkers and hand-written assembly are known to use. */
static void add_op(struct rule *rule, const Dwarf_Op *op)
{
	static const struct { uint8_t atom, code; } plain[] = {
		{ DW_OP_deref, OP_LOAD }, { DW_OP_plus, OP_ADD }, { DW_OP_minus, OP_SUB },
		{ DW_OP_mul, OP_MUL }, { DW_OP_and, OP_AND }, { DW_OP_shl, OP_SHL },
		{ DW_OP_ge, OP_GE },
	};
	enum rule_opcode code = NR_RULE_OPCODES;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		rule__add(rule, OP_CONST, 0, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		rule__add(rule, OP_CONST, 0, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		rule__add(rule, OP_REG, rule_reg(op->atom - DW_OP_breg0), op->number);
		break;
	case DW_OP_bregx:
		rule__add(rule, OP_REG, rule_reg(op->number), op->number2);
		break;
	case DW_OP_regx:
		rule__add(rule, OP_REG, rule_reg(op->number), 0);
		break;
	case DW_OP_call_frame_cfa:
		rule__add(rule, OP_REG, RULE_REG_CFA, 0);
		break;
	case DW_OP_plus_uconst:
		rule__add(rule, OP_CONST, 0, op->number);
		rule__add(rule, OP_ADD, 0, 0);
		break;
	default:
		for (size_t i = 0; i < sizeof(plain) / sizeof(*plain); i++)
			if (plain[i].atom == op->atom)
				code = plain[i].code;
		rule__add(rule, code, 0, 0);
	}
}

/* libdw pushes the CFA before each expression. Most do not use it, and would leave it behind. */
static bool ignores_cfa(const Dwarf_Op *ops, size_t nr)
{
	return nr > 1 && ops[0].atom == DW_OP_call_frame_cfa &&
	       ops[1].atom >= DW_OP_breg0 && ops[1].atom <= DW_OP_breg31;
}

static bool is_at_cfa(const Dwarf_Op *ops, size_t nr)
{
	return ops[0].atom == DW_OP_call_frame_cfa &&
	       (nr == 1 || (nr == 2 && ops[1].atom == DW_OP_plus_uconst));
}

static void add_location(struct rule *rule, unsigned int reg, const Dwarf_Op *ops, size_t nr)
{
	bool is_value = ops[nr - 1].atom == DW_OP_stack_value;

	if (is_at_cfa(ops, nr)) {
		rule__add(rule, OP_SAVED, reg, nr == 1 ? 0 : ops[1].number);
		return;
	}
	for (size_t i = ignores_cfa(ops, nr); i < nr - is_value; i++)
		add_op(rule, &ops[i]);
	rule__add(rule, is_value || ops[0].atom == DW_OP_regx ? OP_SET : OP_SAVED_AT, reg, 0);
}

/*
 * A register without a location keeps its value. That includes the ones that libdw calls undefined,
 * since its defaults for x86-64 count rbx among those.
 */
static void add_register(struct rule *rule, Dwarf_Frame *frame, unsigned int reg)
{
	unsigned int before = rule->nr_ops;
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr) || !nr)
		return;
	if (reg == DWARF_REG_SP) {
		if (ops[nr - 1].atom == DW_OP_stack_value && nr == 2 && is_at_cfa(ops, 1))
			return;
		rule->flags |= RULE_SWITCHES_STACK;
	}
	add_location(rule, reg, ops, nr);
	if (rule__is_valid(rule, SIZE_MAX))
		return;
	/* Few frames need any register but the stack pointer, so the rest of the rule is kept. */
	rule->nr_ops = before;
	rule__add(rule, OP_FORGET, reg, 0);
}

static const struct rule_op *find_saved(const struct rule *rule, unsigned int reg)
{
	for (const struct rule_op *op = rule->ops; op < rule->ops + rule->nr_ops; op++)
		if (op->code == OP_SAVED && op->reg == reg)
			return op;
	return NULL;
}

/* On arm64 the CFA stays relative to the stack pointer even when the frame pointer is set. */
static void note_frame_record(struct rule *rule)
{
	const struct rule_op *fp = find_saved(rule, DWARF_REG_FP), *cfa = rule->ops;
	const struct rule_op *pc = find_saved(rule, RULE_REG_PC);
	int64_t record;

	if (!fp || !pc || pc->value - 8L != fp->value || cfa->code != OP_REG ||
	    cfa[1].code != OP_SET_CFA)
		return;
	record = (int64_t)cfa->value + fp->value;
	if (cfa->reg == DWARF_REG_FP && !record)
		rule->flags |= RULE_FRAME_POINTER;
#ifdef __aarch64__
	if (cfa->reg == DWARF_REG_SP) {
		rule->flags |= RULE_FRAME_POINTER;
		rule->fp_to_sp = -record;
	}
#endif
}

static enum stack_end convert(Dwarf_Frame *frame, struct rule *rule)
{
	bool is_signal;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op room[3], *ops, *cfa;
	size_t nr, nr_cfa;

	if (column < 0 || column >= NR_DWARF_REGS ||
	    dwarf_frame_register(frame, column, room, &ops, &nr))
		return STACK_FAILED_BAD_RULES;
	/* An undefined return address marks the outermost frame. */
	if (!nr && ops)
		return STACK_COMPLETE;
	if (dwarf_frame_cfa(frame, &cfa, &nr_cfa) || !nr_cfa)
		return STACK_FAILED_BAD_RULES;

	for (size_t i = 0; i < nr_cfa; i++)
		add_op(rule, &cfa[i]);
	rule__add(rule, OP_SET_CFA, 0, 0);
	if (nr) {
		add_location(rule, RULE_REG_PC, ops, nr);
	} else {
		rule__add(rule, OP_REG, column, 0);
		rule__add(rule, OP_SET, RULE_REG_PC, 0);
	}
	if (!rule__is_valid(rule, SIZE_MAX))
		return STACK_FAILED_BAD_RULES;

	for (int reg = 0; reg < NR_DWARF_REGS; reg++)
		if (reg != column)
			add_register(rule, frame, reg);
	if (is_signal)
		rule->flags |= RULE_SIGNAL_FRAME | RULE_SWITCHES_STACK;
	note_frame_record(rule);
	return rule__is_valid(rule, SIZE_MAX) ? STACK_UNKNOWN : STACK_FAILED_BAD_RULES;
}

bool cfi__find_rule(Dwarf_CFI *cfi, uint64_t addr, struct rule *rule)
{
	enum stack_end end;
	Dwarf_Frame *frame;

	if (!cfi || dwarf_cfi_addrframe(cfi, addr, &frame))
		return false;
	end = convert(frame, rule);
	if (end)
		*rule = (struct rule){ .end = end };
	free(frame);
	return true;
}
