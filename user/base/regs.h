/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of this architecture, by the numbers that DWARF's unwind tables give them. */
#ifndef PL_BASE_REGS_H
#define PL_BASE_REGS_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, and a column for the return address. */
#define NR_DWARF_REGS	17
#define DWARF_REG_FP	6
#define DWARF_REG_SP	7
#define DWARF_REG_RA	16
#elif defined(__aarch64__)
/* x0 to x30, and sp. */
#define NR_DWARF_REGS	32
#define DWARF_REG_FP	29
#define DWARF_REG_RA	30
#define DWARF_REG_SP	31
#endif

/* The registers and the top of the stack that a thread had in user space. */
struct user_state {
	uint64_t regs[NR_DWARF_REGS];	/* by DWARF number */
	uint64_t known_regs;		/* a bit for each register that is set */
	uint64_t pc;
	bool is_32_bit;
	bool stack_is_whole;		/* the copy ended at unreadable memory, not at its size limit */
	uint32_t stack_size;
	const void *stack;		/* it starts at the stack pointer */
};

#endif
