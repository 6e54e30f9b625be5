/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library with its debug files: from offsets in the file to symbols and lines. */
#ifndef PL_SYMBOLS_BINARY_H
#define PL_SYMBOLS_BINARY_H

#include "symbols/debug_files.h"

struct binary;

/*
 * Takes ownership of @image, a copy of the file that was mapped. If @image is NULL, it searches for
 * that file or its debug file, and returns NULL if there is neither. If @search is NULL, it reads
 * no other file and no DWARF.
 */
struct binary *binary__new(Elf *image, const struct debug_search *search);
void binary__free(struct binary *binary);

/* Whether only its dynamic symbols are known. */
bool binary__is_stripped(const struct binary *binary);

/* Without the file itself, offsets cannot be converted to addresses. */
bool binary__has_image(const struct binary *binary);

void binary__find_offset(struct binary *binary, uint64_t offset, struct addr_info *info);
void binary__find_address(struct binary *binary, uint64_t addr, struct addr_info *info);

#endif
