/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: the database under a writer. One thread at a time may use it. */
#ifndef PL_STORE_SINK_H
#define PL_STORE_SINK_H

#include "store/batch.h"

struct sink;

struct sink *sink__new(const char *path, const struct counter_set *counters, GError **err);
int sink__publish(struct sink *sink, GError **err);
int sink__write(struct sink *sink, const struct batch *batch, GError **err);

/* Makes all that was written durable, and gives the size of the recording. */
int sink__commit(struct sink *sink, uint64_t *size, GError **err);

/* As writer__check_path(). It is safe while another thread writes. */
int sink__check_path(const struct sink *sink, GError **err);

/* Gives the rows that came after the last interval to that interval. */
int sink__adopt_late_rows(struct sink *sink, GError **err);

/* Sees what was written, committed or not. Valid until the next call on @sink. */
struct recording *sink__recording(struct sink *sink, GError **err);

/* Drops what was not committed, and leaves a single file if it can. */
void sink__free(struct sink *sink);

#endif
