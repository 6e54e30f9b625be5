/* SPDX-License-Identifier: GPL-2.0 */
/* The user registers in perf's samples, which perf numbers differently from DWARF. */
#ifndef PL_SOURCE_USER_REGS_H
#define PL_SOURCE_USER_REGS_H

#include <asm/perf_regs.h>

#include "base/regs.h"

#if defined(__x86_64__)
#define USER_REGS_MASK	(((1ULL << (PERF_REG_X86_IP + 1)) - 1) | 0xffULL << PERF_REG_X86_R8)
#elif defined(__aarch64__)
#define USER_REGS_MASK	((1ULL << (PERF_REG_ARM64_PC + 1)) - 1)
#endif

/* Reads the registers of USER_REGS_MASK, and returns what follows them. */
static inline const uint64_t *user_regs__parse(const uint64_t *field, struct user_state *user)
{
#if defined(__x86_64__)
	/* ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15 */
	static const uint8_t dwarf[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15 };

	for (unsigned int i = 0; i < NR_DWARF_REGS; i++)
		user->regs[dwarf[i]] = *field++;
	user->pc = user->regs[DWARF_REG_RA];
#elif defined(__aarch64__)
	for (unsigned int i = 0; i < NR_DWARF_REGS; i++)
		user->regs[i] = *field++;
	user->pc = *field++;
#endif
	user->known_regs = (1ULL << NR_DWARF_REGS) - 1;
	return field;
}

#endif
