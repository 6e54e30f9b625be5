/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_SYSFS_H
#define PL_BASE_SYSFS_H

#include <glib.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* Returns a small text file's contents, stripped of outer white space, or NULL on failure. */
char *sysfs__read(const char *path_fmt, ...) G_GNUC_PRINTF(1, 2);

/* Returns the sorted names in a directory. The array is empty if the directory is unreadable. */
GPtrArray *sysfs__list(const char *path_fmt, ...) G_GNUC_PRINTF(1, 2);

/* The last number on the line of @key in the text of /proc/PID/status, or NULL. -1 if none. */
long proc_status__field(const char *status, const char *key);

#endif
