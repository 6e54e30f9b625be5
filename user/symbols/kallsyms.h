/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's symbols, with those of its modules and BPF programs. */
#ifndef PL_SYMBOLS_KALLSYMS_H
#define PL_SYMBOLS_KALLSYMS_H

#include <stdbool.h>

#include "symbols/place.h"

struct kallsyms;

/* @proc is where procfs is mounted. NULL if its kallsyms is missing or hides the addresses. */
struct kallsyms *kallsyms__new(const char *proc);
void kallsyms__free(struct kallsyms *kallsyms);

/* Code may have been loaded or unloaded since the last look-up. */
void kallsyms__age(struct kallsyms *kallsyms);

/* The place's addresses count from _stext or the start of the module, so a reboot keeps them. */
void kallsyms__find(struct kallsyms *kallsyms, uint64_t addr, struct place *place);

#endif
