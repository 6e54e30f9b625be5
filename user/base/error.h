/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_BASE_ERROR_H
#define PL_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/*
 * A function that can fail takes a GError ** last and returns -1 or NULL.
 * The message is one line for the user: the cause, then the fix.
 */
void error__set(GError **err, const char *fmt, ...) G_GNUC_PRINTF(2, 3);

#define fail(err, ...)		(error__set(err, __VA_ARGS__), -1)
#define fail_null(err, ...)	(error__set(err, __VA_ARGS__), NULL)

/* The code of an error in the command line, which exits with 2 instead of 1. */
#define ERROR_USAGE 2

/* Marks an error that is already set as one in the command line. Returns -1. */
int error__blame_usage(GError **err);
bool error__is_usage(const GError *err);

#define fail_usage(err, ...)	(error__set(err, __VA_ARGS__), error__blame_usage(err), -1)

#endif
