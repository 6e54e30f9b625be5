// SPDX-License-Identifier: GPL-2.0
/*
 * The unwinder, with the input as a binary, as a reply of its helper, and as a stack. Any user can
 * run a program with damaged unwind tables, and can put anything on its stack.
 */
#include <string.h>

#include "fuzz.h"
#include "symbols/image.h"
#include "unwind/cursor.h"
#include "unwind/tables.h"

#define NR_STARTS	48
#define STACK_WORDS	64
#define STACK_AT	0x7f0000000000

struct input {
	const uint8_t *data;
	size_t size;
	struct unwind_tables *tables;
	struct rule *rule;
};

static const struct rule *rule_of_binary(void *arg, uint64_t pc, bool is_return)
{
	struct input *input = arg;

	if (pc >= input->size)
		return pc < STACK_AT ? &jit_rule : &unmapped_rule;
	unwind_tables__find_rule(input->tables, pc - is_return, is_return, input->rule);
	g_assert(rule__is_valid(input->rule, rule__size(input->rule)));
	return input->rule;
}

static const struct rule *same_rule(void *arg, uint64_t pc, bool is_return)
{
	return ((struct input *)arg)->rule;
}

/* Its words point into the binary and into the stack itself, so that walks get somewhere. */
static void unwind(struct input *input, find_rule_fn *find_rule, uint64_t pc)
{
	g_autoptr(GArray) ips = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autofree uint64_t *stack = g_new(uint64_t, STACK_WORDS);
	struct user_state user = {
		.known_regs = UINT64_MAX,
		.pc = pc,
		.stack = stack,
		.stack_size = STACK_WORDS * sizeof(*stack),
	};
	struct cursor cursor;

	for (size_t i = 0; i < STACK_WORDS; i++) {
		uint8_t byte = input->data[(pc + i) % input->size];

		stack[i] = byte & 1 ? STACK_AT + 4 * (byte - 1) : pc + byte / 2;
	}
	for (int reg = 0; reg < NR_DWARF_REGS; reg++)
		user.regs[reg] = stack[reg];
	user.regs[DWARF_REG_SP] = STACK_AT;

	cursor__init(&cursor, &user, &(struct fp_chain){ stack, STACK_WORDS, false });
	g_assert(cursor__unwind(&cursor, find_rule, input, ips) != STACK_UNKNOWN);
	g_assert(ips->len >= 1 && ips->len <= STACK_DEPTH_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree void *bytes = g_memdup2(data, size);
	g_autofree struct rule *rule = rule__new();
	struct input input = { data, size, .rule = bytes };
	Elf *elf;

	if (rule__is_valid(bytes, size))
		unwind(&input, same_rule, 0);

	elf = image__from_memory(bytes, size);
	input.tables = unwind_tables__new(elf);
	input.rule = rule;
	for (size_t i = 0; input.tables && i < NR_STARTS; i++)
		unwind(&input, rule_of_binary, size * i / NR_STARTS);
	unwind_tables__free(input.tables);
	elf_end(elf);
	return 0;
}
