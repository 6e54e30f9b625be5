/* SPDX-License-Identifier: GPL-2.0 */
/* Mappings of the kernel and its modules, which pass no mmap. */
#ifndef PL_COLLECT_KERNEL_H
#define PL_COLLECT_KERNEL_H

#include "collect/files.h"

struct kernel_maps;

struct kernel_maps *kernel_maps__new(struct journal *journal, struct files *files);
void kernel_maps__free(struct kernel_maps *maps);

/* Writes those that the present part lacks, as mapped at @time. Returns whether any was. */
bool kernel_maps__update(struct kernel_maps *maps, uint64_t time);

#endif
