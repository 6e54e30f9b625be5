// SPDX-License-Identifier: GPL-2.0
#include "unwind/arch.h"

#ifdef __x86_64__

#include <Zydis/Zydis.h>
#include <string.h>
#include <ucontext.h>

#include "base/library.h"
#include "symbols/image.h"

#define FRAME_SETUP		"\x55\x48\x89\xe5"	/* push %rbp; mov %rsp, %rbp */
#define PROLOGUE_DISTANCE	(16 << 10)

#define zydis(name) library_symbol(LIBRARY_ZYDIS, Zydis##name)

#define has_code(elf, addr, text) ({						\
	const uint8_t *found = image__bytes(elf, addr, sizeof(text) - 1);	\
										\
	found && !memcmp(found, text, sizeof(text) - 1);			\
})

/* The length of an instruction with one opcode byte, from its ModRM and SIB bytes. */
static unsigned int length_with_modrm(const uint8_t *code, unsigned int room)
{
	unsigned int mod = code[1] >> 6, rm = code[1] & 7;
	bool has_sib = mod != 3 && rm == 4;
	unsigned int base = has_sib && room > 2 ? code[2] & 7 : rm;

	return 2 + has_sib + (mod == 1 ? 1 : mod == 2 || (!mod && base == 5) ? 4 : 0);
}

bool arch__follows_call(Elf *elf, uint64_t addr)
{
	const uint8_t *end = image__bytes(elf, addr - 7, 7);

	if (!end)
		return false;
	end += 7;
	for (int len = 2; len <= 7; len++)
		if (end[-len] == 0xff && (end[1 - len] & 0x38) == 0x10 &&
		    length_with_modrm(end - len, len) == (unsigned int)len)
			return true;
	return end[-5] == 0xe8;
}

/* mov $__NR_rt_sigreturn, %rax; syscall. Only glibc describes it in its unwind table. */
#define SIGRETURN "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"

bool arch__find_sigreturn(Elf *elf, uint64_t addr, struct rule *rule)
{
	static const uint8_t slots[] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
		REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};

	/* A sample in the system call itself has the address after it. */
	if (!has_code(elf, addr, SIGRETURN) && !has_code(elf, addr - 7, SIGRETURN) &&
	    !has_code(elf, addr - 9, SIGRETURN))
		return false;
	rule__add(rule, OP_REG, DWARF_REG_SP, offsetof(ucontext_t, uc_mcontext.gregs));
	rule__add(rule, OP_SET_CFA, 0, 0);
	for (unsigned int reg = 0; reg < G_N_ELEMENTS(slots); reg++)
		rule__add(rule, OP_SAVED, reg, slots[reg] * sizeof(greg_t));
	rule__add(rule, OP_SAVED, RULE_REG_PC, REG_RIP * sizeof(greg_t));
	return true;
}

/* glibc's __start_context begins with mov %rbx, %rsp; mov (%rsp), %rdi. */
bool arch__ends_coroutine(Elf *elf, uint64_t addr)
{
	if (has_code(elf, addr, "\xf3\x0f\x1e\xfa"))	/* endbr64 */
		addr += 4;
	return has_code(elf, addr, "\x48\x89\xdc\x48\x8b\x3c\x24");
}

static bool has_frame_setup(Elf *elf, uint64_t addr, uint64_t len)
{
	const uint8_t *code = image__bytes(elf, addr, len);

	return code && memmem(code, len, FRAME_SETUP, strlen(FRAME_SETUP));
}

/* The shorter distances are for an address near either end of the code. */
bool arch__keeps_frame_pointer(Elf *elf, uint64_t addr)
{
	for (uint64_t len = PROLOGUE_DISTANCE; len >= 64; len /= 4)
		if (has_frame_setup(elf, addr - len, len) || has_frame_setup(elf, addr, len))
			return true;
	return false;
}

/* No x86 stub is known to lie in the unwind table of another function. */
bool arch__is_jump_stub(Elf *elf, uint64_t addr)
{
	return false;
}

/* Returns where the path keeps the general register that @reg is a part of, or NULL. */
static struct scan_value *reg_of(struct scan_path *path, ZydisRegister reg)
{
	static const uint8_t dwarf[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	reg = zydis(RegisterGetLargestEnclosing)(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15)
		return NULL;
	return &path->regs[dwarf[reg - ZYDIS_REGISTER_RAX]];
}

static struct scan_value address_of(struct scan_path *path, const ZydisDecodedOperand *operand)
{
	const struct scan_value *base = reg_of(path, operand->mem.base);

	if (!base || operand->mem.index != ZYDIS_REGISTER_NONE)
		return (struct scan_value){};
	return scan_value__add(*base, operand->mem.disp.value);
}

static struct scan_value get(struct scan_path *path, const ZydisDecodedOperand *operand)
{
	const struct scan_value *reg = NULL;

	if (operand->size == 64 && operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return scan_path__load(path, address_of(path, operand));
	if (operand->size == 64 && operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		reg = reg_of(path, operand->reg.value);
	return reg ? *reg : (struct scan_value){};
}

static void set(struct scan_path *path, const ZydisDecodedOperand *operand, struct scan_value value)
{
	struct scan_value *reg = NULL;

	if (operand->size != 64)
		value.kind = VALUE_UNKNOWN;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		scan_path__store(path, address_of(path, operand), value);
	else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		reg = reg_of(path, operand->reg.value);
	if (reg)
		*reg = value;
}

static void move_sp(struct scan_path *path, int64_t by)
{
	path->regs[DWARF_REG_SP] = scan_value__add(path->regs[DWARF_REG_SP], by);
}

static struct scan_value pop(struct scan_path *path)
{
	struct scan_value value = scan_path__load(path, path->regs[DWARF_REG_SP]);

	move_sp(path, 8);
	return value;
}

static void compute(struct scan_path *path, const ZydisDecodedInstruction *insn,
		    const ZydisDecodedOperand *operands)
{
	struct scan_value value;

	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		value = get(path, operands);
		move_sp(path, -8);
		scan_path__store(path, path->regs[DWARF_REG_SP], value);
		return;
	case ZYDIS_MNEMONIC_POP:
		set(path, operands, pop(path));
		return;
	case ZYDIS_MNEMONIC_LEAVE:
		path->regs[DWARF_REG_SP] = path->regs[DWARF_REG_FP];
		path->regs[DWARF_REG_FP] = pop(path);
		return;
	case ZYDIS_MNEMONIC_MOV:
		set(path, operands, get(path, &operands[1]));
		return;
	case ZYDIS_MNEMONIC_LEA:
		set(path, operands, address_of(path, &operands[1]));
		return;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			break;
		set(path, operands, scan_value__add(get(path, operands), operands[1].imm.value.s *
						    (insn->mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1)));
		return;
	default:
		break;
	}
	for (unsigned int i = 0; i < insn->operand_count; i++)
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			set(path, &operands[i], (struct scan_value){});
}

/* A jump through the GOT is a tail call. The first PLT entry makes one with two words pushed. */
static enum scan_flow jump_indirectly(Elf *elf, struct scan_path *path, uint64_t addr,
				      const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base != ZYDIS_REGISTER_RIP)
		return FLOW_STOP;
	if (has_code(elf, addr - 6, "\xff\x35"))
		move_sp(path, 16);
	path->regs[DWARF_REG_RA] = pop(path);
	return FLOW_RETURN;
}

static bool decode(Elf *elf, uint64_t addr, ZydisDecodedInstruction *insn,
		   ZydisDecodedOperand *operands)
{
	size_t len = ZYDIS_MAX_INSTRUCTION_LENGTH;
	const uint8_t *code;
	ZydisDecoder decoder;

	while (!(code = image__bytes(elf, addr, len)) && len > 1)
		len--;
	if (!code || library__load(LIBRARY_ZYDIS, NULL))
		return false;
	zydis(DecoderInit)(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(zydis(DecoderDecodeFull)(&decoder, code, len, insn, operands));
}

enum scan_flow arch__execute(Elf *elf, struct scan_path *path, uint64_t *target)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;
	uint64_t addr = path->addr;

	if (!decode(elf, addr, &insn, operands))
		return FLOW_STOP;
	path->addr += insn.length;
	*target = path->addr + insn.raw.imm[0].value.u;

	switch (insn.meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		path->regs[DWARF_REG_RA] = pop(path);
		return FLOW_RETURN;
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return insn.raw.imm[0].is_relative ? FLOW_JUMP :
						     jump_indirectly(elf, path, addr, operands);
	case ZYDIS_CATEGORY_INTERRUPT:
		return FLOW_STOP;
	default:
		if (insn.mnemonic == ZYDIS_MNEMONIC_HLT || insn.mnemonic == ZYDIS_MNEMONIC_UD2)
			return FLOW_STOP;
		compute(path, &insn, operands);
		return FLOW_NEXT;
	}
}

#endif
