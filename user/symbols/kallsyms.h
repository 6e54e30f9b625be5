/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's symbols, with those of its modules and BPF programs. */
#ifndef PL_SYMBOLS_KALLSYMS_H
#define PL_SYMBOLS_KALLSYMS_H

#include <stdbool.h>

#include "symbols/symtab.h"

struct kallsyms;

/* @proc is where procfs is mounted. NULL if its kallsyms is missing or hides the addresses. */
struct kallsyms *kallsyms__new(const char *proc);
void kallsyms__free(struct kallsyms *kallsyms);

/*
 * Makes the next lookup outside the core kernel check for modules that were loaded or unloaded.
 * Only the caller can know that BPF programs or trampolines came or went: @generated_changed.
 */
void kallsyms__mark_stale(struct kallsyms *kallsyms, bool generated_changed);

/* Addresses in @info are relative to _stext or to the module, so that KASLR does not change them. */
void kallsyms__find(struct kallsyms *kallsyms, uint64_t addr, struct addr_info *info);

#endif
