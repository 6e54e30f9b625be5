/* SPDX-License-Identifier: GPL-2.0 */
/* Converts names, which are arbitrary bytes, to safe text. Free each result with g_free(). */
#ifndef PL_BASE_TEXT_H
#define PL_BASE_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* Returns valid UTF-8: each invalid byte becomes \xNN, and the rest is unchanged. */
char *text__to_utf8(const char *bytes);

/* Whether @c is a control character (C0, DEL, C1), a line separator or a bidirectional mark. */
bool text__is_control(gunichar c);

/* As text__to_utf8(), and safe on a terminal: controls become \n, \t, \xNN or \uNNNN. */
char *text__printable(const char *bytes);

/* Lower-case hex. */
char *text__hex(const void *bytes, size_t len);

#endif
