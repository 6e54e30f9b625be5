/* SPDX-License-Identifier: GPL-2.0 */
/* Names are arbitrary bytes. These keep them text. Free each result with g_free(). */
#ifndef PL_BASE_TEXT_H
#define PL_BASE_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* Valid UTF-8: each invalid byte becomes \xNN, and all else is unchanged. */
char *text__to_utf8(const char *bytes);

/* A control character (C0, DEL, C1), a line separator, or one that reorders text. */
bool text__is_control(gunichar c);

/* As text__to_utf8(), and safe on a terminal: controls become \n, \t, \xNN or \uNNNN. */
char *text__printable(const char *bytes);

/* Lower-case hex. */
char *text__hex(const void *bytes, size_t len);

#endif
