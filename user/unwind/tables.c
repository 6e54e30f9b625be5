// SPDX-License-Identifier: GPL-2.0
#include "symbols/gopclntab.h"
#include "unwind/arch.h"
#include "unwind/cfi.h"
#include "unwind/tables.h"

/* The code at an entry point calls a function or two, and has no caller. */
#define ENTRY_CODE_SIZE		128

struct unwind_tables {
	Elf *elf;
	Dwarf_CFI *eh_frame;
	bool has_debug_frame;	/* and it is yet to be opened */
	Dwarf *dwarf;
	uint64_t entry;		/* 0 if there is none, or it has an unwind table */
	struct gopclntab *go_functions;	/* or NULL */
	bool is_go, is_python;
};

static bool has_section(Elf *elf, const char *name)
{
	GElf_Shdr header;

	return image__section(elf, name, &header);
}

static bool is_python(Elf *elf)
{
	static const char name[] = "_PyEval_EvalFrameDefault";
	GElf_Shdr header;
	Elf_Data *names = elf_rawdata(image__section(elf, ".dynstr", &header), NULL);

	return names && names->d_buf && memmem(names->d_buf, names->d_size, name, sizeof(name));
}

struct unwind_tables *unwind_tables__new(Elf *elf)
{
	g_autofree struct rule *rule = rule__new();
	struct unwind_tables *tables;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_machine != ARCH_ELF_MACHINE ||
	    gelf_getclass(elf) != ELFCLASS64)
		return NULL;
	tables = g_new0(struct unwind_tables, 1);
	tables->elf = elf;
	tables->eh_frame = dwarf_getcfi_elf(elf);
	tables->is_go = has_section(elf, ".go.buildinfo") || has_section(elf, ".gopclntab");
	tables->go_functions = gopclntab__new(elf);
	tables->is_python = is_python(elf);
	/* Go's table leaves out the frame pointer, which is needed to get from stack to stack. */
	tables->has_debug_frame = !tables->is_go && has_section(elf, ".debug_frame");
	if (!cfi__find_rule(tables->eh_frame, header.e_entry, rule))
		tables->entry = header.e_entry;
	return tables;
}

void unwind_tables__free(struct unwind_tables *tables)
{
	if (!tables)
		return;
	dwarf_cfi_end(tables->eh_frame);
	dwarf_end(tables->dwarf);
	g_free(tables->go_functions);
	g_free(tables);
}

/* Opening it decompresses all debug sections, so that waits until .eh_frame lacks an address. */
static Dwarf_CFI *debug_frame(struct unwind_tables *tables)
{
	if (tables->has_debug_frame)
		tables->dwarf = dwarf_begin_elf(tables->elf, DWARF_C_READ, NULL);
	tables->has_debug_frame = false;
	return dwarf_getcfi(tables->dwarf);
}

static void guess_rule(struct unwind_tables *tables, uint64_t pc, bool is_return, struct rule *rule)
{
	enum scan_result result = SCAN_IN_BODY;

	/* Go preempts a function by making up a call, wherever that function is. */
	if (tables->is_go && !arch__follows_call(tables->elf, pc))
		is_return = false;
	/* Every Go function that makes a call has a frame pointer, and not all of them return. */
	if (!tables->is_go || !is_return)
		result = scan__find_rule(tables->elf, pc, is_return, rule);

	if (result != SCAN_FOUND) {
		if (tables->entry && pc - tables->entry < ENTRY_CODE_SIZE && !tables->is_go)
			rule->end = STACK_COMPLETE;
		else if (result == SCAN_IN_BODY &&
			 (tables->is_go || arch__keeps_frame_pointer(tables->elf, pc)))
			rule__assign(rule, &frame_pointer_rule);
		else
			rule->end = STACK_FAILED_NO_RULES;
	}
	/* Go's runtime makes up return addresses, to start and to preempt goroutines. */
	if (tables->is_go)
		rule->flags |= RULE_GO | RULE_RETURN_SITE;
}

static bool find_table_rule(struct unwind_tables *tables, uint64_t addr, bool is_return,
			    struct rule *rule)
{
	if (!cfi__find_rule(tables->eh_frame, addr, rule) &&
	    !cfi__find_rule(debug_frame(tables), addr, rule))
		return false;
	/* On arm64, glibc calls main() through a stub that its table counts as part of _start. */
	if (rule->end != STACK_COMPLETE || is_return || !arch__is_jump_stub(tables->elf, addr))
		return true;
	*rule = (struct rule){};
	return false;
}

/* Each of the Go runtime's threads starts here, with whatever frame pointer its parent had. */
static bool starts_go_thread(const struct unwind_tables *tables, uint64_t addr)
{
	return tables->go_functions &&
	       !g_strcmp0(gopclntab__find_name(tables->go_functions, addr), "runtime.mstart");
}

void unwind_tables__find_rule(struct unwind_tables *tables, uint64_t offset, bool is_return,
			      struct rule *rule)
{
	uint64_t addr, pc;

	*rule = (struct rule){};
	if (!image__address(tables->elf, offset, &addr)) {
		rule->end = STACK_FAILED_NO_RULES;
		return;
	}
	pc = addr + is_return;

	if (is_return && (arch__ends_coroutine(tables->elf, pc) || starts_go_thread(tables, addr)))
		*rule = (struct rule){ .end = STACK_COMPLETE, .flags = RULE_RETURN_SITE };
	else if (arch__find_sigreturn(tables->elf, pc, rule))
		rule->flags = RULE_SIGNAL_FRAME | RULE_SWITCHES_STACK;
	else if (!find_table_rule(tables, addr, is_return, rule))
		guess_rule(tables, pc, is_return, rule);

	if ((rule->flags & RULE_SIGNAL_FRAME) || (is_return && arch__follows_call(tables->elf, pc)))
		rule->flags |= RULE_RETURN_SITE;
	if (tables->is_python)
		rule->flags |= RULE_PYTHON;
}
