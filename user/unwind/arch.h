/* SPDX-License-Identifier: GPL-2.0 */
/* What the unwinder knows about machine code. x86.c or arm64.c implements it. */
#ifndef PL_UNWIND_ARCH_H
#define PL_UNWIND_ARCH_H

#include "unwind/scan.h"

#if defined(__x86_64__)
#define ARCH_ELF_MACHINE	EM_X86_64
#define ARCH_PRESERVED_REGS	0xf048U			/* rbx, rbp, r12 to r15 */
#define ARCH_CALL_PUSHES	8			/* bytes */
#define ARCH_FRAME_SETUP	"\x55\x48\x89\xe5"	/* push %rbp; mov %rsp, %rbp */
#elif defined(__aarch64__)
#define ARCH_ELF_MACHINE	EM_AARCH64
#define ARCH_PRESERVED_REGS	0x3ff80000U		/* x19 to x29 */
#define ARCH_CALL_PUSHES	0
#define ARCH_FRAME_SETUP	"\xfd\x03\x00\x91"	/* mov x29, sp */
#endif

bool arch__follows_call(Elf *elf, uint64_t addr);

/* Fills the empty @rule if @addr is in the code that a signal handler returns to. */
bool arch__find_sigreturn(Elf *elf, uint64_t addr, struct rule *rule);

/* Whether this is the code that a function started by makecontext() returns to. */
bool arch__ends_coroutine(Elf *elf, uint64_t addr);

/* Applies the instruction at path->addr, and advances that. Sets @target for a jump or a branch. */
enum scan_flow arch__execute(Elf *elf, struct scan_path *path, uint64_t *target);

#endif
