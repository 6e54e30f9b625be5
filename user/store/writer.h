/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes a recording. Rows are copied into batches, which a separate thread inserts, so a slow
 * disk does not block the collector until a bounded backlog is full. A write error is returned by
 * the next writer__commit() or writer__close(). Intervals committed before the error are kept.
 */
#ifndef PL_STORE_WRITER_H
#define PL_STORE_WRITER_H

#include <glib.h>

#include "store/rows.h"

#define DEFAULT_RECORDING "perfledger.db"

struct recording;
struct writer;

/*
 * Creates a recording under a temporary name, and leaves any file at @path alone. If @path is
 * NULL, the recording is anonymous and can only be read through writer__on_commit().
 * @has_samples only tunes the size of the file.
 */
struct writer *writer__new(const char *path, const struct counter *counters,
			   unsigned int nr_counters, bool has_samples, GError **err);

/* Renames the recording to its path. A file that was there becomes PATH.old. */
int writer__publish(struct writer *writer, GError **err);

/*
 * The writer's thread calls @fn after each interval, with the interval's number, from 1.
 * writer__close() calls it once more, with @last set and the same number. Set it before
 * adding any row.
 */
void writer__on_commit(struct writer *writer,
		       void (*fn)(struct recording *rec, uint64_t interval, bool last, void *arg),
		       void *arg);

/* The number of the interval that the next commit ends. */
uint64_t writer__interval(const struct writer *writer);

/* The put functions replace an earlier row with the same key. */
void writer__put_meta(struct writer *writer, const char *key, const char *value);
void writer__put_thread(struct writer *writer, const struct thread_row *row);
void writer__put_program(struct writer *writer, const struct program_row *row);
void writer__put_cgroup(struct writer *writer, const struct cgroup_row *row);
void writer__put_file(struct writer *writer, const struct file_row *row);
void writer__put_binary(struct writer *writer, const struct binary_row *row);
void writer__put_location(struct writer *writer, const struct location_row *row);

void writer__add_rename(struct writer *writer, uint64_t thread, uint64_t time,
			const char *old_comm);
void writer__add_mapping(struct writer *writer, const struct mapping_row *row);

/* Frames form a tree. A frame's caller has a lower id, or is 0 for the outermost. */
void writer__add_frame(struct writer *writer, uint64_t id, uint64_t caller, uint64_t location);
void writer__add_symbol(struct writer *writer, const struct symbol_row *row);
void writer__add_inlined_call(struct writer *writer, const struct inlined_call_row *row);
void writer__add_source(struct writer *writer, uint64_t id, const char *path);

/*
 * These belong to the interval that the next commit ends. @values are as
 * store/counters.h describes them. @thread is 0 in a recording
 * of cgroups only; @cpu is -1 for a loss that is not tied to one CPU.
 */
void writer__add_counts(struct writer *writer, uint64_t thread, uint64_t cgroup,
			const uint64_t *values);
void writer__add_balance(struct writer *writer, enum balance_kind kind, const uint64_t *values);
void writer__add_cpu_counts(struct writer *writer, int cpu, uint64_t thread, uint64_t cgroup,
			    const uint64_t *values);
void writer__add_cpu_balance(struct writer *writer, int cpu, unsigned int kind,
			     const uint64_t *values);
void writer__add_loss(struct writer *writer, enum loss_kind kind, int cpu, uint64_t amount);
void writer__add_cause(struct writer *writer, const struct cause_row *row);
/* The thread spends this interval in @state, and all later ones until it is given another. */
void writer__add_idle_thread(struct writer *writer, uint64_t thread, uint64_t cgroup,
			     enum wait_state state);
void writer__add_samples(struct writer *writer, const struct sample_row *row);

/*
 * Fails if the published file was removed, renamed or replaced. writer__close() does not check
 * that, because a part that is no longer the newest may be moved away, or removed by --keep.
 */
int writer__check_path(struct writer *writer, GError **err);

/* The wall clock minus CLOCK_MONOTONIC, for the intervals that end from now on. */
void writer__set_clock_offset(struct writer *writer, int64_t offset);

/* Ends an interval, queues it to be made durable, and calls writer__check_path(). */
int writer__commit(struct writer *writer, uint64_t start, uint64_t end, GError **err);

/* Bytes in the recording as of the last commit that has finished. */
uint64_t writer__size(struct writer *writer);

/*
 * Writes what was added since the last commit, marks the recording complete and
 * frees @writer. Such counts, losses and samples go to the last interval.
 * A recording with a path that was never published is removed.
 */
int writer__close(struct writer *writer, GError **err);

#endif
