/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_SYSFS_H
#define PL_BASE_SYSFS_H

#include <glib.h>

/* A small text file without the white space around it. NULL if it cannot be read. */
char *sysfs__read(const char *path_fmt, ...) G_GNUC_PRINTF(1, 2);

/* The sorted names in a directory. Empty if it cannot be read. */
GPtrArray *sysfs__list(const char *path_fmt, ...) G_GNUC_PRINTF(1, 2);

#endif
