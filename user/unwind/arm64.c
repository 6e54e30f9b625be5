// SPDX-License-Identifier: GPL-2.0
#include "unwind/arch.h"

#ifdef __aarch64__

#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "symbols/image.h"

#define INSN_MOV_X8_SIGRETURN	0xd2801168
#define INSN_SVC		0xd4000001
#define INSN_PLT0_PUSH		0xa9bf7bf0	/* stp x16, x30, [sp, #-16]! */
#define INSN_BTI_C		0xd503245f
#define INSN_MOV_X0_X19		0xaa1303e0
#define INSN_MOV_X29_SP		0x910003fd
#define PROLOGUE_DISTANCE	(16 << 10)
/* In most fields, this number means zero and not the stack pointer. */
#define REG_ZERO		31

#define matches(insn, mask, value) (((insn) & (mask)) == (value))

/* Returns 0, which is no instruction, for an address outside the file. */
static uint32_t insn_at(Elf *elf, uint64_t addr)
{
	const uint8_t *code = image__bytes(elf, addr, 4);
	uint32_t insn = 0;

	if (code)
		memcpy(&insn, code, sizeof(insn));
	return insn;
}

static uint32_t field(uint32_t insn, unsigned int shift, unsigned int bits)
{
	return insn >> shift & ((1U << bits) - 1);
}

static int64_t signed_field(uint32_t insn, unsigned int shift, unsigned int bits)
{
	return (int32_t)(insn << (32 - shift - bits)) >> (32 - bits);
}

/* bl, or blr with or without authentication */
static bool is_call(uint32_t insn)
{
	return matches(insn, 0xfc000000, 0x94000000) || matches(insn, 0xfefff000, 0xd63f0000);
}

bool arch__follows_call(Elf *elf, uint64_t addr)
{
	return !(addr % 4) && is_call(insn_at(elf, addr - 4));
}

static bool starts_sigreturn(Elf *elf, uint64_t addr)
{
	return insn_at(elf, addr) == INSN_MOV_X8_SIGRETURN && insn_at(elf, addr + 4) == INSN_SVC;
}

bool arch__find_sigreturn(Elf *elf, uint64_t addr, struct rule *rule)
{
	/* A sample in the system call itself has the address after it. */
	if (!starts_sigreturn(elf, addr) && !starts_sigreturn(elf, addr - 4) &&
	    !starts_sigreturn(elf, addr - 8))
		return false;
	/* The kernel saved x0 to x30, sp and pc, in that order. */
	rule__add(rule, OP_REG, DWARF_REG_SP,
		  sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs));
	rule__add(rule, OP_SET_CFA, 0, 0);
	for (unsigned int reg = 0; reg <= RULE_REG_PC; reg++)
		rule__add(rule, OP_SAVED, reg, reg * sizeof(uint64_t));
	return true;
}

/* glibc's __startcontext begins with mov x0, x19; cbnz x0. */
bool arch__ends_coroutine(Elf *elf, uint64_t addr)
{
	return !arch__follows_call(elf, addr) && insn_at(elf, addr) == INSN_MOV_X0_X19 &&
	       matches(insn_at(elf, addr + 4), 0xff00001f, 0xb5000000);
}

/* Whether this stores x30 on the stack, with str or stp. */
static bool saves_link_register(uint32_t insn)
{
	if (field(insn, 5, 5) != DWARF_REG_SP)
		return false;
	if (matches(insn, 0xfe400000, 0xa8000000) && field(insn, 10, 5) == DWARF_REG_RA)
		return true;
	return field(insn, 0, 5) == DWARF_REG_RA &&
	       (matches(insn, 0xfe400000, 0xa8000000) || matches(insn, 0xfec00000, 0xf8000000));
}

/* A prologue that sets x29 does so after it has saved x30. */
bool arch__keeps_frame_pointer(Elf *elf, uint64_t addr)
{
	for (uint64_t back = 4; back <= PROLOGUE_DISTANCE; back += 4) {
		uint32_t insn = insn_at(elf, addr - back);

		/* add x29, sp, #constant */
		if (matches(insn, 0xffc003ff, INSN_MOV_X29_SP))
			return true;
		if (saves_link_register(insn))
			break;
	}
	return false;
}

bool arch__is_jump_stub(Elf *elf, uint64_t addr)
{
	if (insn_at(elf, addr) == INSN_BTI_C)
		addr += 4;
	return matches(insn_at(elf, addr), 0xfc000000, 0x14000000);
}

static void set(struct scan_path *path, unsigned int reg, struct scan_value value)
{
	if (reg != REG_ZERO)
		path->regs[reg] = value;
}

static void transfer(struct scan_path *path, bool is_load, bool is_word, unsigned int reg,
		     struct scan_value addr)
{
	if (is_load)
		set(path, reg, is_word ? scan_path__load(path, addr) : (struct scan_value){});
	else if (is_word && reg != REG_ZERO)
		scan_path__store(path, addr, path->regs[reg]);
}

static void transfer_pair(struct scan_path *path, uint32_t insn)
{
	unsigned int size = field(insn, 30, 2), base = field(insn, 5, 5), mode = field(insn, 23, 2);
	bool is_vector = field(insn, 26, 1), is_load = field(insn, 22, 1);
	int64_t offset = signed_field(insn, 15, 7) * (4 << (is_vector ? size : size / 2));
	struct scan_value moved = scan_value__add(path->regs[base], offset);
	struct scan_value addr = mode == 1 ? path->regs[base] : moved;

	if (mode & 1)
		path->regs[base] = moved;
	if (is_vector)
		return;
	transfer(path, is_load, size == 2, field(insn, 0, 5), addr);
	transfer(path, is_load, size == 2, field(insn, 10, 5), scan_value__add(addr, 8));
}

static void transfer_one(struct scan_path *path, uint32_t insn)
{
	unsigned int size = field(insn, 30, 2), base = field(insn, 5, 5), mode = field(insn, 10, 2);
	struct scan_value addr = {};

	if (field(insn, 24, 1)) {
		addr = scan_value__add(path->regs[base], field(insn, 10, 12) << size);
	} else if (!field(insn, 21, 1)) {
		struct scan_value moved = scan_value__add(path->regs[base], signed_field(insn, 12, 9));

		addr = mode == 1 ? path->regs[base] : moved;
		if (mode & 1)
			path->regs[base] = moved;
	}
	if (!field(insn, 26, 1))
		transfer(path, field(insn, 22, 2), size == 3, field(insn, 0, 5), addr);
}

static void compute(struct scan_path *path, uint32_t insn)
{
	unsigned int to = field(insn, 0, 5);

	if (matches(insn, 0x3a000000, 0x28000000)) {
		transfer_pair(path, insn);
	} else if (matches(insn, 0x3a000000, 0x38000000)) {
		transfer_one(path, insn);
	} else if (matches(insn, 0xbf800000, 0x91000000)) {
		/* add or sub with a constant, which includes mov to or from sp */
		int64_t amount = field(insn, 10, 12) << 12 * field(insn, 22, 1);

		path->regs[to] = scan_value__add(path->regs[field(insn, 5, 5)],
						 field(insn, 30, 1) ? -amount : amount);
	} else if (matches(insn, 0xffe0ffe0, 0xaa0003e0) && field(insn, 16, 5) != REG_ZERO) {
		set(path, to, path->regs[field(insn, 16, 5)]);
	} else if (matches(insn, 0x3fe00000, 0x0b200000) || matches(insn, 0x7f800000, 0x12000000)) {
		/* add or sub with a register, or and with a constant: these can write sp */
		path->regs[to].kind = VALUE_UNKNOWN;
	} else if (matches(insn, 0x1c000000, 0x10000000) ||
		   (matches(insn, 0x0e000000, 0x0a000000) && !matches(insn, 0x1fe00000, 0x1a400000))) {
		/* any other integer operation, but for conditional comparisons */
		set(path, to, (struct scan_value){});
	}
}

/* PLT stubs and tail calls jump through x16 or x17. The first PLT entry has pushed two words. */
static enum scan_flow jump_indirectly(Elf *elf, struct scan_path *path, uint64_t addr, uint32_t insn)
{
	if (field(insn, 6, 4) != 16 / 2)
		return FLOW_STOP;
	if (insn_at(elf, addr - 16) == INSN_PLT0_PUSH)
		path->regs[DWARF_REG_SP] = scan_value__add(path->regs[DWARF_REG_SP], 16);
	return FLOW_RETURN;
}

enum scan_flow arch__execute(Elf *elf, struct scan_path *path, uint64_t *target)
{
	uint64_t addr = path->addr;
	uint32_t insn = insn_at(elf, addr);

	path->addr += 4;
	if (is_call(insn))
		return FLOW_CALL;
	if (matches(insn, 0xfc000000, 0x14000000)) {
		*target = addr + 4 * signed_field(insn, 0, 26);
		return FLOW_JUMP;
	}
	/* b.cond, cbz and cbnz */
	if (matches(insn, 0xff000000, 0x54000000) || matches(insn, 0x7e000000, 0x34000000)) {
		*target = addr + 4 * signed_field(insn, 5, 19);
		return FLOW_BRANCH;
	}
	/* tbz and tbnz */
	if (matches(insn, 0x7e000000, 0x36000000)) {
		*target = addr + 4 * signed_field(insn, 5, 14);
		return FLOW_BRANCH;
	}
	/* ret, retaa and retab */
	if (insn == 0xd65f03c0 || matches(insn, 0xfffffbff, 0xd65f0bff))
		return FLOW_RETURN;
	if (matches(insn, 0xfffffc1f, 0xd61f0000))
		return jump_indirectly(elf, path, addr, insn);
	/* Any other jump through a register, brk, and undefined instructions */
	if (matches(insn, 0xfe000000, 0xd6000000) || matches(insn, 0xffe00000, 0xd4200000) ||
	    !(insn >> 16))
		return FLOW_STOP;
	compute(path, insn);
	return FLOW_NEXT;
}

#endif
