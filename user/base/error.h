/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_ERROR_H
#define PL_BASE_ERROR_H

#include <glib.h>

/*
 * A function that can fail takes a GError ** last and returns -1 or NULL.
 * The message is one line for the user: the cause, then the fix.
 */
void error__set(GError **err, const char *fmt, ...) G_GNUC_PRINTF(2, 3);

#define fail(err, ...)		(error__set(err, __VA_ARGS__), -1)
#define fail_null(err, ...)	(error__set(err, __VA_ARGS__), NULL)

#endif
