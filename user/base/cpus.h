/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_CPUS_H
#define PL_BASE_CPUS_H

#include <glib.h>
#include <stdbool.h>

/* Far above any kernel's NR_CPUS. */
#define CPUS_MAX 65536

/* A set of CPUs is a GArray of int, ascending and without repeats. Free with g_array_unref(). */

/* Parses a list such as "0-3,8". An empty list is an empty set. */
GArray *cpus__parse(const char *list, GError **err);
/* For an option: replaces *@cpus, which may be NULL, and refuses an empty list. */
int cpus__set(GArray **cpus, const char *list, GError **err);
GArray *cpus__read(const char *path, GError **err);
GArray *cpus__online(GError **err);
GArray *cpus__possible(GError **err);
GArray *cpus__present(GError **err);

/* Writes a set in the form that cpus__parse() takes. */
char *cpus__format(const GArray *cpus);

bool cpus__has(const GArray *cpus, int cpu);

#define cpus__at(cpus, i) g_array_index(cpus, int, i)

#endif
