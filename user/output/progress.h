/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_OUTPUT_PROGRESS_H
#define PL_OUTPUT_PROGRESS_H

#include <glib.h>
#include <stdint.h>

/*
 * Keeps one line of ASCII on stderr, if that is a terminal and we are in its foreground. It never
 * waits for the terminal. A notice() erases the line first.
 */
void status_line__show(const char *fmt, ...) G_GNUC_PRINTF(1, 2);
void status_line__clear(void);

/* Shows "@what: 42%" during a long read, until @done is @total. */
void progress__show(uint64_t done, uint64_t total, void *what);

#endif
