/* SPDX-License-Identifier: GPL-2.0 */
/* Turns DWARF call frame information (CFI), as libdw decodes it, into rules. */
#ifndef PL_UNWIND_CFI_H
#define PL_UNWIND_CFI_H

#include <elfutils/libdw.h>

#include "unwind/rule.h"

/* Fills the empty @rule. Returns false if @cfi is NULL, or has nothing for @addr. */
bool cfi__find_rule(Dwarf_CFI *cfi, uint64_t addr, struct rule *rule);

#endif
