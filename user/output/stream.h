/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_OUTPUT_STREAM_H
#define PL_OUTPUT_STREAM_H

#include <glib.h>
#include <stdio.h>

/* Fails if this or any earlier write to @out did. */
int stream__flush(FILE *out, GError **err);

/* One line, with whatever names it holds made safe for a terminal. */
void stream__line(FILE *out, const char *fmt, ...) G_GNUC_PRINTF(2, 3);

/* A message for the user, on stderr. */
#define notice(fmt, ...) stream__line(stderr, "perfledger: " fmt, ##__VA_ARGS__)

#endif
