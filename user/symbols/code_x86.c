// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <string.h>

#include "base/library.h"
#include "symbols/code_hash.h"

#define zydis(name) library_symbol(LIBRARY_ZYDIS, Zydis##name)

static void clear(struct code *code, uint64_t at, unsigned int bits, uint64_t target)
{
	memset(code->bytes + at, 0, bits / 8);
	code__refer(code, target);
}

/* Only position-dependent code has absolute addresses in its instructions. */
static bool is_address(struct code *code, bool fixed, unsigned int bits, uint64_t value)
{
	return fixed && bits >= 32 && image__holds(code->elf, value);
}

static void clear_operands(struct code *code, uint64_t at, const ZydisDecodedInstruction *insn,
			   bool fixed)
{
	const ZydisDecodedInstructionRaw *raw = &insn->raw;
	uint64_t next = code->start + at + insn->length;

	if (insn->machine_mode == ZYDIS_MACHINE_MODE_LONG_64 && raw->disp.size &&
	    (insn->attributes & ZYDIS_ATTRIB_HAS_MODRM) && !raw->modrm.mod && raw->modrm.rm == 5)
		clear(code, at + raw->disp.offset, raw->disp.size, next + raw->disp.value);
	else if (is_address(code, fixed, raw->disp.size, raw->disp.value))
		clear(code, at + raw->disp.offset, raw->disp.size, raw->disp.value);

	if (raw->imm[0].is_relative)
		clear(code, at + raw->imm[0].offset, raw->imm[0].size, next + raw->imm[0].value.s);
	else if (is_address(code, fixed, raw->imm[0].size, raw->imm[0].value.u))
		clear(code, at + raw->imm[0].offset, raw->imm[0].size, raw->imm[0].value.u);
}

bool code__clear_x86(struct code *code, const GElf_Ehdr *header)
{
	typeof(ZydisDecoderDecodeInstruction) *decode;
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;

	if (library__load(LIBRARY_ZYDIS, NULL))
		return false;
	decode = zydis(DecoderDecodeInstruction);
	if (header->e_machine == EM_X86_64)
		zydis(DecoderInit)(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else
		zydis(DecoderInit)(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);

	for (uint64_t at = 0; at < code->size; at += insn.length) {
		if (ZYAN_FAILED(decode(&decoder, NULL, code->bytes + at, code->size - at, &insn)))
			break;
		clear_operands(code, at, &insn, header->e_type == ET_EXEC);
	}
	return true;
}
