/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_OUTPUT_PROGRESS_H
#define PL_OUTPUT_PROGRESS_H

#include <stdint.h>

/*
 * Keeps "@what: 42%" on stderr, if that is a terminal and there are rows enough to wait for, and
 * erases it when @done is @total.
 */
void progress__show(uint64_t done, uint64_t total, void *what);

#endif
