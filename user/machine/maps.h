/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The executable mappings of a process. A forked child shares its parent's until either of them
 * maps something, so fork followed by exec copies nothing. NULL is valid, and has no mappings.
 */
#ifndef PL_MACHINE_MAPS_H
#define PL_MACHINE_MAPS_H

#include "base/ranges.h"
#include "machine/dso.h"

struct maps;

struct maps *maps__get(struct maps *maps);
void maps__put(struct maps *maps);

/* Replaces *@maps with a private copy if it is shared. @dso is NULL for generated code. */
void maps__insert(struct maps **maps, uint64_t addr, uint64_t len, uint64_t offset, struct dso *dso);

/* NULL if nothing is mapped at @addr. The range's object is the dso. */
const struct range *maps__find(const struct maps *maps, uint64_t addr);

#endif
