// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "unwind/arch.h"

#define MAX_INSTRUCTIONS 2048

struct scan {
	Elf *elf;
	GQueue paths;		/* those with the fewest calls first */
	GHashTable *visited;
	bool in_body;
	bool has_no_record;	/* it returns without ever having touched the frame pointer */
};

static struct scan_value initial(unsigned int reg)
{
	return (struct scan_value){ VALUE_SUM, reg, 0 };
}

static bool same(struct scan_value a, struct scan_value b)
{
	return a.kind && a.kind == b.kind && a.reg == b.reg && a.offset == b.offset;
}

static bool is_preserved(unsigned int reg)
{
	return ARCH_PRESERVED_REGS >> reg & 1;
}

struct scan_value scan_value__add(struct scan_value value, int64_t offset)
{
	if (offset && (value.kind != VALUE_SUM ||
		       __builtin_add_overflow(value.offset, offset, &value.offset)))
		value.kind = VALUE_UNKNOWN;
	return value;
}

struct scan_value scan_path__load(const struct scan_path *path, struct scan_value addr)
{
	for (unsigned int i = path->nr_spills; i--;)
		if (same(path->spills[i].slot, addr))
			return path->spills[i].value;
	addr.kind = addr.kind == VALUE_SUM ? VALUE_LOADED : VALUE_UNKNOWN;
	return addr;
}

/* Only what a prologue saves matters at the return, so other stores are not tracked. */
void scan_path__store(struct scan_path *path, struct scan_value addr, struct scan_value value)
{
	if (addr.kind != VALUE_SUM || addr.reg != DWARF_REG_SP || !value.kind ||
	    (value.kind == VALUE_SUM && !is_preserved(value.reg) && value.reg != DWARF_REG_RA))
		return;
	if (path->nr_spills == SCAN_SPILLS_MAX)
		return;
	path->spills[path->nr_spills].slot = addr;
	path->spills[path->nr_spills++].value = value;
}

static void pass_call(struct scan_path *path)
{
	path->sp_at_call = path->regs[DWARF_REG_SP];
	for (unsigned int reg = 0; reg < NR_DWARF_REGS; reg++)
		if (reg != DWARF_REG_SP && !is_preserved(reg))
			path->regs[reg].kind = VALUE_UNKNOWN;
}

/*
 * A call that never returns can be a function's last instruction, and the path then runs into the
 * next function. That one returns with the stack pointer of the call, which no true caller does.
 */
static bool is_credible_return(const struct scan_path *path)
{
	struct scan_value sp = path->regs[DWARF_REG_SP];

	return sp.kind == VALUE_SUM && (sp.reg != DWARF_REG_SP || sp.offset >= 0) &&
	       path->regs[DWARF_REG_RA].kind &&
	       !same(scan_value__add(sp, -ARCH_CALL_PUSHES), path->sp_at_call);
}

/* If so, the path began before the prologue. */
static bool has_saved_return_address(const struct scan_path *path)
{
	for (unsigned int i = 0; i < path->nr_spills; i++)
		if (same(path->spills[i].value, initial(DWARF_REG_RA)))
			return true;
	return false;
}

/* Follows @path up to its next call, and queues the ways that branch off. True if it returns. */
static bool follow(struct scan *scan, struct scan_path *path)
{
	struct scan_path *fork;
	uint64_t target = 0;

	while (g_hash_table_size(scan->visited) < MAX_INSTRUCTIONS &&
	       g_hash_table_add(scan->visited, GSIZE_TO_POINTER(path->addr))) {
		switch (arch__execute(scan->elf, path, &target)) {
		case FLOW_NEXT:
			break;
		case FLOW_JUMP:
			path->addr = target;
			break;
		case FLOW_BRANCH:
			fork = g_memdup2(path, sizeof(*path));
			fork->addr = target;
			g_queue_push_head(&scan->paths, fork);
			break;
		case FLOW_CALL:
			scan->in_body |= same(path->regs[DWARF_REG_FP], initial(DWARF_REG_FP)) &&
					 !has_saved_return_address(path);
			pass_call(path);
			g_queue_push_tail(&scan->paths, g_memdup2(path, sizeof(*path)));
			return false;
		case FLOW_RETURN:
			scan->has_no_record |= !path->regs[DWARF_REG_SP].kind &&
					       same(path->regs[DWARF_REG_FP], initial(DWARF_REG_FP));
			return is_credible_return(path);
		case FLOW_STOP:
			return false;
		}
	}
	return false;
}

static void add_value(struct rule *rule, unsigned int reg, struct scan_value value)
{
	if (!value.kind) {
		rule__add(rule, OP_FORGET, reg, 0);
		return;
	}
	rule__add(rule, OP_REG, value.reg, value.offset);
	if (value.kind == VALUE_LOADED)
		rule__add(rule, OP_LOAD, 0, 0);
	rule__add(rule, OP_SET, reg, 0);
}

static void make_rule(const struct scan_path *path, struct rule *rule)
{
	const struct scan_value *regs = path->regs;
	struct scan_value record = { VALUE_LOADED, DWARF_REG_FP, 0 };

	rule->flags |= RULE_GUESSED;
	if (same(regs[DWARF_REG_FP], record))
		rule->flags |= RULE_FRAME_POINTER;
	rule__add(rule, OP_REG, regs[DWARF_REG_SP].reg, regs[DWARF_REG_SP].offset);
	rule__add(rule, OP_SET_CFA, 0, 0);
	add_value(rule, RULE_REG_PC, regs[DWARF_REG_RA]);
	for (unsigned int reg = 0; reg < NR_DWARF_REGS; reg++)
		if (is_preserved(reg) && !same(regs[reg], initial(reg)))
			add_value(rule, reg, regs[reg]);
}

enum scan_result scan__find_rule(Elf *elf, uint64_t addr, bool is_return, struct rule *rule)
{
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
	struct scan scan = { .elf = elf, .visited = visited, .in_body = is_return };
	struct scan_path *path = g_new0(struct scan_path, 1);
	bool found = false;

	path->addr = addr;
	for (unsigned int reg = 0; reg < NR_DWARF_REGS; reg++)
		path->regs[reg] = initial(reg);
	if (is_return)
		pass_call(path);

	for (; path; path = g_queue_pop_head(&scan.paths)) {
		if (!found && follow(&scan, path)) {
			make_rule(path, rule);
			found = true;
		}
		g_free(path);
	}
	return found ? SCAN_FOUND : scan.in_body && !scan.has_no_record ? SCAN_IN_BODY : SCAN_FAILED;
}
