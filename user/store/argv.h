/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: a program's arguments are stored as a JSON array, which SQL can take apart. */
#ifndef PL_STORE_ARGV_H
#define PL_STORE_ARGV_H

#include <glib.h>

/* Replaces the text of @json. Each argument in @bytes ends in NUL, but the last may be cut. */
void argv__to_json(GString *json, const char *bytes, size_t len);

/* Returns valid UTF-8, or NULL unless @json is an array of strings. Free it with g_strfreev(). */
char **argv__from_json(const char *json);

#endif
