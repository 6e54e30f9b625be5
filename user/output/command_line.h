/* SPDX-License-Identifier: GPL-2.0 */
/* A program's arguments as one line. Free the results with g_free(). */
#ifndef PL_OUTPUT_COMMAND_LINE_H
#define PL_OUTPUT_COMMAND_LINE_H

#include <stdbool.h>
#include <stddef.h>

/* Stands for arguments that were left out. */
#define COMMAND_LINE_GAP "..."

/* Quotes them as for a shell. If @is_cut, the line ends in " [cut]". */
char *command_line__quote(char *const *argv, bool is_cut);

/*
 * The same in about @width characters, to go after @comm, so without a first argument that only
 * repeats it. Options are left out before the names of files, and "..." marks each gap.
 */
char *command_line__shorten(char *const *argv, bool is_cut, const char *comm, size_t width);

#endif
