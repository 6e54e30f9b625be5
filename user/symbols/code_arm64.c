// SPDX-License-Identifier: GPL-2.0
/*
 * On arm64 an address takes two instructions. ADRP puts its page in a register, and a later ADD,
 * load or store supplies the low 12 bits. To tell those bits from ordinary constants, a data-flow
 * analysis finds the registers that may hold a page at each instruction.
 */
#include "symbols/arm64.h"
#include "symbols/code_hash.h"

#define CALLER_SAVED	0x4007ffffU	/* x0 to x18, and x30 */
#define SP		31

#define REG(insn, shift)	(1U << a64__field(insn, shift, 5))
#define FIELD_MASK(shift, bits)	(((1U << (bits)) - 1) << (shift))

#define IS_B(insn)		(((insn) & 0xfc000000) == 0x14000000)
#define IS_BR(insn)		(((insn) & 0xfee00000) == 0xd6000000)
#define IS_RET(insn)		(((insn) & 0xffe00000) == 0xd6400000)
#define IS_CALL(insn)		(((insn) & 0xfc000000) == 0x94000000 || \
				 ((insn) & 0xfee00000) == 0xd6200000)
#define IS_ADR(insn)		(((insn) & 0x9f000000) == 0x10000000)
#define IS_MOV(insn)		(((insn) & 0xffe0ffe0) == 0xaa0003e0)
#define IS_ADD_IMM(insn)	(((insn) & 0xffc00000) == 0x91000000)
#define IS_MEMORY_IMM(insn)	(((insn) & 0x3b000000) == 0x39000000)
#define IS_LITERAL(insn)	(((insn) & 0x3b000000) == 0x18000000)
#define IS_ARITHMETIC(insn)	(((insn) & 0x1c000000) == 0x10000000 || \
				 ((insn) & 0x0e000000) == 0x0a000000)
#define IS_LOAD(insn)		(((insn) & 0x3e000000) == 0x38000000 && ((insn) & 0x00c00000))
#define IS_LOAD_PAIR(insn)	(((insn) & 0x3e400000) == 0x28400000)

struct relative {
	uint32_t mask;		/* of the operand; 0 if there is none */
	int64_t distance;
};

static struct relative relative_operand(uint32_t insn)
{
	int shift = 5, bits;

	if (IS_ADR(insn))
		return (struct relative){ 0x60ffffe0, a64__adr_distance(insn) };
	if ((insn & 0x7c000000) == 0x14000000)			/* B, BL */
		shift = 0, bits = 26;
	else if ((insn & 0xff000000) == 0x54000000 ||		/* B.cond */
		 (insn & 0x7e000000) == 0x34000000 || IS_LITERAL(insn))	/* CBZ, CBNZ */
		bits = 19;
	else if ((insn & 0x7e000000) == 0x36000000)		/* TBZ, TBNZ */
		bits = 14;
	else
		return (struct relative){};
	return (struct relative){ FIELD_MASK(shift, bits), a64__signed_field(insn, shift, bits) * 4 };
}

static uint32_t pages_after(uint32_t insn, uint32_t pages)
{
	if (a64__is_adrp(insn) || (IS_MOV(insn) && (pages & REG(insn, 16))))
		return (pages | REG(insn, 0)) & ~(1U << SP);
	if (IS_CALL(insn))
		return pages & ~CALLER_SAVED;
	if (IS_LOAD_PAIR(insn))
		return pages & ~REG(insn, 0) & ~REG(insn, 10);
	if (IS_ARITHMETIC(insn) || IS_LOAD(insn))
		return pages & ~REG(insn, 0);
	return pages;
}

static bool merge(uint32_t *into, uint32_t pages)
{
	bool grows = pages & ~*into;

	*into |= pages;
	return grows;
}

/*
 * One pass of the analysis. Returns whether another is needed. The targets of indirect jumps are
 * unknown, so their state is collected in @table, and applied after every unconditional jump.
 */
static bool spread_pages(struct code *code, uint32_t *pages, uint32_t *table)
{
	bool grew = false;

	for (uint64_t i = 0; i < code->size / A64_SIZE; i++) {
		uint32_t insn = a64__fetch(code->bytes + i * A64_SIZE);
		uint32_t after = pages_after(insn, pages[i]);
		struct relative operand = relative_operand(insn);
		uint64_t target = i * A64_SIZE + operand.distance;

		if (operand.mask && target < code->size && !IS_ADR(insn) && !IS_LITERAL(insn))
			grew |= merge(&pages[target / A64_SIZE], after);
		if (IS_BR(insn))
			grew |= merge(table, after);
		merge(&pages[i + 1], IS_B(insn) || IS_BR(insn) || IS_RET(insn) ? *table : after);
	}
	return grew;
}

void code__clear_arm64(struct code *code)
{
	g_autofree uint32_t *pages = g_new0(uint32_t, code->size / A64_SIZE + 1);
	uint32_t table = 0;

	while (spread_pages(code, pages, &table))
		;
	for (uint64_t at = 0; at + A64_SIZE <= code->size; at += A64_SIZE) {
		uint32_t insn = a64__fetch(code->bytes + at);
		struct relative operand = relative_operand(insn);

		if (operand.mask) {
			insn &= ~operand.mask;
			code__refer(code, code->start + at + operand.distance);
		} else if (a64__is_adrp(insn)) {
			insn &= 0x9f00001f;
		} else if ((IS_ADD_IMM(insn) || IS_MEMORY_IMM(insn)) &&
			   (pages[at / A64_SIZE] & REG(insn, 5))) {
			insn &= ~FIELD_MASK(10, 12);
		}
		insn = htole32(insn);
		memcpy(code->bytes + at, &insn, sizeof(insn));
	}
}
