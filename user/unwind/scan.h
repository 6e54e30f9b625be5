/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Derives a rule for code that has no unwind table, such as PLT stubs, start-up files, assembly and
 * Go. It executes the code symbolically from the address to a return. What the registers hold there,
 * in terms of what they held at the start, is the rule.
 */
#ifndef PL_UNWIND_SCAN_H
#define PL_UNWIND_SCAN_H

#include <gelf.h>

#include "unwind/rule.h"

enum scan_result {
	SCAN_FOUND,
	SCAN_IN_BODY,	/* no return was found, but the function is past its prologue */
	SCAN_FAILED,
};

/* Fills the empty @rule if it returns SCAN_FOUND. */
enum scan_result scan__find_rule(Elf *elf, uint64_t addr, bool is_return, struct rule *rule);

/* The rest is for the architectures. */

#define SCAN_SPILLS_MAX 14

enum value_kind { VALUE_UNKNOWN, VALUE_SUM, VALUE_LOADED };

/* What a register held at the start plus an offset, or the word that was at that address. */
struct scan_value {
	uint8_t kind, reg;
	int32_t offset;
};

/* One way through the code. */
struct scan_path {
	uint64_t addr;			/* of the next instruction */
	struct scan_value regs[NR_DWARF_REGS];
	struct scan_value sp_at_call;	/* at the last call on the way */
	unsigned int nr_spills;
	struct { struct scan_value slot, value; } spills[SCAN_SPILLS_MAX];
};

/* Where an instruction leads. */
enum scan_flow {
	FLOW_NEXT,
	FLOW_JUMP,
	FLOW_BRANCH,	/* to the target, or to the next instruction */
	FLOW_CALL,
	FLOW_RETURN,	/* or a tail call to another binary; DWARF_REG_RA holds the return address */
	FLOW_STOP,	/* a trap, a computed jump, or no instruction */
};

struct scan_value scan_value__add(struct scan_value value, int64_t offset);
struct scan_value scan_path__load(const struct scan_path *path, struct scan_value addr);
void scan_path__store(struct scan_path *path, struct scan_value addr, struct scan_value value);

#endif
