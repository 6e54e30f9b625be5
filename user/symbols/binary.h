/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library with its debug files: from offsets in the file to symbols and lines. */
#ifndef PL_SYMBOLS_BINARY_H
#define PL_SYMBOLS_BINARY_H

#include "symbols/image.h"
#include "symbols/place.h"

struct binary;

/*
 * Takes @image, which is the file as it was mapped. Without one, it looks for a
 * file with build id @id, and returns NULL if there is none. @path is a hint.
 * With an empty @id it reads no other file.
 */
struct binary *binary__new(Elf *image, const struct build_id *id, const char *path);
void binary__free(struct binary *binary);

/* Whether it has no names but those that it exports. */
bool binary__is_stripped(const struct binary *binary);

void binary__find(struct binary *binary, uint64_t offset, struct place *place);

#endif
