/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes a recording. Rows are copied into batches that a thread of the
 * writer's own inserts, so that a slow disk does not hold up the collector
 * until a bounded backlog is full. A failure to write is returned by the next
 * writer__commit() or writer__close(); what was committed before it stays.
 */
#ifndef PL_STORE_WRITER_H
#define PL_STORE_WRITER_H

#include <glib.h>

#include "store/rows.h"

#define DEFAULT_RECORDING "perfledger.db"

struct recording;
struct writer;

/*
 * Prepares a recording beside @path, leaving any file at @path alone. With a
 * NULL @path it never has a name, and can only be read through the callback.
 */
struct writer *writer__new(const char *path, const struct counter *counters,
			   unsigned int nr_counters, GError **err);

/* Gives it its name. A file that was there becomes PATH.old. */
int writer__publish(struct writer *writer, GError **err);

/*
 * Has the writer's thread call @fn after each commit, with the number of the
 * interval that it ended, from 1. writer__close() calls it once more, with
 * @last set and the same number. Call this before adding anything.
 */
void writer__on_commit(struct writer *writer,
		       void (*fn)(struct recording *rec, uint64_t interval, bool last, void *arg),
		       void *arg);

/* These four replace an earlier row with the same key. */
void writer__put_meta(struct writer *writer, const char *key, const char *value);
void writer__put_thread(struct writer *writer, const struct thread_row *row);
void writer__put_cgroup(struct writer *writer, const struct cgroup_row *row);
void writer__put_file(struct writer *writer, const struct file_row *row);

void writer__add_rename(struct writer *writer, uint64_t thread, uint64_t time,
			const char *old_comm);
void writer__add_mapping(struct writer *writer, const struct mapping_row *row);

/*
 * These belong to the interval that the next commit ends. @values is the time
 * on a CPU, then one raw count for each counter. @thread is none in a recording
 * of cgroups only; @cpu is -1 for a loss that is no CPU's.
 */
void writer__add_counts(struct writer *writer, uint64_t thread, uint64_t cgroup,
			const uint64_t *values);
void writer__add_balance(struct writer *writer, enum balance_kind kind, const uint64_t *values);
void writer__add_loss(struct writer *writer, enum loss_kind kind, int cpu, uint64_t amount);

/*
 * Fails if the published file was removed, renamed or replaced. writer__close() does not check
 * that, because a part that is no longer the newest may be moved away, or removed by --keep.
 */
int writer__check_path(struct writer *writer, GError **err);

/* Ends an interval, makes all that was added so far durable, and calls writer__check_path(). */
int writer__commit(struct writer *writer, uint64_t start, uint64_t end, GError **err);

/* Bytes in the recording as of the last commit that has finished. */
uint64_t writer__size(struct writer *writer);

/*
 * Writes what was added since the last commit, marks the recording complete and
 * frees @writer. Late counts and losses join the last interval.
 * A recording with a path that was never published is removed.
 */
int writer__close(struct writer *writer, GError **err);

#endif
