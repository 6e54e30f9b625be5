/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library with its debug files: from offsets in the file to symbols and lines. */
#ifndef PL_SYMBOLS_BINARY_H
#define PL_SYMBOLS_BINARY_H

#include "symbols/image.h"

struct binary;

/*
 * Takes ownership of @image, a copy of the file that was mapped. If @image is NULL, it searches for
 * a file with build id @id, and returns NULL if there is none. @path helps to find that file and
 * debug files. If @id is empty, no other file is opened.
 */
struct binary *binary__new(Elf *image, const struct build_id *id, const char *path);
void binary__free(struct binary *binary);

/* Whether only its dynamic symbols are known. */
bool binary__is_stripped(const struct binary *binary);

void binary__find(struct binary *binary, uint64_t offset, struct addr_info *info);

#endif
