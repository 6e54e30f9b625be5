/* SPDX-License-Identifier: GPL-2.0 */
/* Reserves the argument of -o for one collector, whichever files it goes on to write. */
#ifndef PL_STORE_OUTPUT_LOCK_H
#define PL_STORE_OUTPUT_LOCK_H

#include <glib.h>
#include <stdbool.h>

struct output_lock;

/*
 * Fails if another collector has @output. Set @is_series if the files will be named by
 * output__tagged_path(), for which "run" and "run.db" are the same output.
 */
struct output_lock *output_lock__take(const char *output, bool is_series, GError **err);
void output_lock__release(struct output_lock *lock);

#endif
