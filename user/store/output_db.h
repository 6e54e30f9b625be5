/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: the SQLite connection of a writer. One thread at a time may use it. */
#ifndef PL_STORE_OUTPUT_DB_H
#define PL_STORE_OUTPUT_DB_H

#include "store/batch.h"

struct input_file;
struct output_db;

struct output_db *output_db__new(const char *path, const struct counter_set *counters,
				 bool has_samples, GError **err);
int output_db__publish(struct output_db *out, GError **err);
int output_db__write(struct output_db *out, const struct batch *batch, GError **err);

/* Makes everything written so far durable, and stores the recording's size in @size. */
int output_db__commit(struct output_db *out, uint64_t *size, GError **err);

/* As writer__check_path(). It is safe while another thread writes. */
int output_db__check_path(const struct output_db *out, GError **err);

/* Assigns the rows that were added after the last interval ended to that interval. */
int output_db__assign_late_rows(struct output_db *out, GError **err);

/*
 * Adds each row of @original whose key is not there yet, and publishes the file. If that is where
 * @original is, it is replaced in one step. Only output_db__free() may follow.
 */
int output_db__become_copy(struct output_db *out, struct input_file *original, GError **err);

/* Returns a reader that also sees uncommitted rows. It is valid until the next call on @out. */
struct recording *output_db__recording(struct output_db *out, GError **err);

/* Discards uncommitted rows, and merges the write-ahead log into the main file if it can. */
void output_db__free(struct output_db *out);

#endif
