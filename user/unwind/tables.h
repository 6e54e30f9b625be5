/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the rule for an address in one binary. This parses untrusted bytes: see server.h. */
#ifndef PL_UNWIND_TABLES_H
#define PL_UNWIND_TABLES_H

#include <gelf.h>

#include "unwind/rule.h"

struct unwind_tables;

/* @elf is borrowed. Returns NULL if it is NULL, or is not for this architecture. */
struct unwind_tables *unwind_tables__new(Elf *elf);
void unwind_tables__free(struct unwind_tables *tables);

/* @offset is in the file. For a return address, it is that of the call's last byte. */
void unwind_tables__find_rule(struct unwind_tables *tables, uint64_t offset, bool is_return,
			      struct rule *rule);

#endif
