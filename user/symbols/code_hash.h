/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells a function that only moved from one that changed. Moving it, or what it
 * refers to, changes the operands that hold addresses, so the hash leaves those
 * out, and takes in the name of each function that they point at instead. With
 * equal hashes, the same instruction stands at each offset.
 *
 * Code that is not understood is hashed as it is, and so errs towards "changed".
 */
#ifndef PL_SYMBOLS_CODE_HASH_H
#define PL_SYMBOLS_CODE_HASH_H

#include "symbols/image.h"

/* Returns 0 if the file lacks the function's bytes, or if x86 code cannot be disassembled. */
uint64_t code_hash(Elf *elf, const struct symtab *symtab, const struct symbol *function);

/* Private to the hash and its instruction sets. */
struct code {
	Elf *elf;
	const struct symtab *symtab;
	uint64_t start, size;
	uint8_t *bytes;		/* a copy, in which to clear operands */
	GChecksum *sum;
};

static inline bool code__holds(const struct code *code, uint64_t addr)
{
	return addr - code->start < code->size;
}

/* Stands in for an operand that was cleared. */
void code__refer(struct code *code, uint64_t target);

/* Returns false if the disassembler, Zydis, is missing. */
bool code__clear_x86(struct code *code, const GElf_Ehdr *header);
void code__clear_arm64(struct code *code);

#endif
