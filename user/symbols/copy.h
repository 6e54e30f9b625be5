/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_SYMBOLS_COPY_H
#define PL_SYMBOLS_COPY_H

#include <stdint.h>

/*
 * Copies the first @size bytes of a file to @at in @to, and leaves holes for
 * the sections that say nothing of symbols, code or lines. Returns 0 or -errno.
 */
int image__copy(int from, uint64_t size, int to, uint64_t at, void (*progress)(void));

#endif
