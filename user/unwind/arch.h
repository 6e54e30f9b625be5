/* SPDX-License-Identifier: GPL-2.0 */
/* What the unwinder knows about machine code. x86.c or arm64.c implements it. */
#ifndef PL_UNWIND_ARCH_H
#define PL_UNWIND_ARCH_H

#include "unwind/scan.h"

#if defined(__x86_64__)
#define ARCH_ELF_MACHINE	EM_X86_64
#define ARCH_PRESERVED_REGS	0xf048U			/* rbx, rbp, r12 to r15 */
#define ARCH_CALL_PUSHES	8			/* bytes */
#elif defined(__aarch64__)
#define ARCH_ELF_MACHINE	EM_AARCH64
#define ARCH_PRESERVED_REGS	0x3ff80000U		/* x19 to x29 */
#define ARCH_CALL_PUSHES	0
#endif

bool arch__follows_call(Elf *elf, uint64_t addr);

/* Fills the empty @rule if @addr is in the code that a signal handler returns to. */
bool arch__find_sigreturn(Elf *elf, uint64_t addr, struct rule *rule);

/* Whether this is the code that a function started by makecontext() returns to. */
bool arch__ends_coroutine(Elf *elf, uint64_t addr);

/* Guesses from nearby prologues whether the function around @addr has set the frame pointer. */
bool arch__keeps_frame_pointer(Elf *elf, uint64_t addr);

/* Whether the code at @addr does nothing but jump to another function. */
bool arch__is_jump_stub(Elf *elf, uint64_t addr);

/* Applies the instruction at path->addr, and advances that. Sets @target for a jump or a branch. */
enum scan_flow arch__execute(Elf *elf, struct scan_path *path, uint64_t *target);

#endif
