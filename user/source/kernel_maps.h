/* SPDX-License-Identifier: GPL-2.0 */
/* Synthesizes EVENT_KERNEL_MAP from /proc, since the kernel and its modules never call mmap. */
#ifndef PL_SOURCE_KERNEL_MAPS_H
#define PL_SOURCE_KERNEL_MAPS_H

#include "source/source.h"

struct kernel_maps;

struct kernel_maps *kernel_maps__new(struct source *source);
void kernel_maps__free(struct kernel_maps *maps);

/* Delivers the modules that were loaded since the last call, or the kernel and @all of them. */
void kernel_maps__poll(struct kernel_maps *maps, bool all);

#endif
