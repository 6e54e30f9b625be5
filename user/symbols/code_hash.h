/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hashes a function's code, so that diff can tell a function that moved from one that changed.
 * Operands that hold addresses change when code moves, so they are cleared before hashing, and the
 * name of the function that each points to is hashed instead. If two hashes are equal, the
 * functions have the same instruction at each offset.
 *
 * Instructions that cannot be decoded are hashed unchanged, which can only give a false "changed".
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

/* Hashes what a cleared operand pointed to: an offset in this function, or a name. */
void code__refer(struct code *code, uint64_t target);

/* Returns false if the disassembler, Zydis, is missing. */
bool code__clear_x86(struct code *code, const GElf_Ehdr *header);
void code__clear_arm64(struct code *code);

#endif
