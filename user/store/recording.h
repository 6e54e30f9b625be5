/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a recording: one file, or several rotated ones, also from runs that followed one another.
 * Times and ids are shifted so that those of different runs do not clash. It sees the files as they
 * were when it opened them, and never changes them. All strings are valid UTF-8.
 */
#ifndef PL_STORE_RECORDING_H
#define PL_STORE_RECORDING_H

#include "base/time_range.h"
#include "store/counters.h"

struct recording;

/*
 * @paths is NULL-terminated, in any order. With none it opens DEFAULT_RECORDING. A directory, or
 * the output that was given with --rotate, stands for its rotated files.
 */
struct recording *recording__open(char *const *paths, GError **err);

/* The same, but it may leave out rotated files that have nothing in @range. */
struct recording *recording__open_range(char *const *paths, const struct time_range *range,
					GError **err);

/* The files that @paths stand for at present. Free the result with g_strfreev(). */
char **recording__list_files(char *const *paths);

void recording__close(struct recording *rec);

#define __close_recording __attribute__((cleanup(recording__cleanup)))
static inline void recording__cleanup(struct recording **rec)
{
	recording__close(*rec);
}

/* The name to use in messages. */
const char *recording__name(const struct recording *rec);

/* Returns the value from the latest file that has @key, or NULL if none has it. */
const char *recording__meta(const struct recording *rec, const char *key);
bool recording__meta_is(const struct recording *rec, const char *key, const char *value);

/* Adds up a number that each file has for itself. */
uint64_t recording__meta_sum(const struct recording *rec, const char *key);

/* From now on, no program has arguments, and neither has the "command" in meta. */
void recording__hide_arguments(struct recording *rec);

const struct counter_set *recording__counters(const struct recording *rec);

/* The time that reports show as second 0. */
uint64_t recording__start(const struct recording *rec);

/*
 * What the wall clock showed at @time, in nanoseconds since the epoch; 0 if that is not recorded.
 * A step of the clock takes effect at the end of the interval in which it happened.
 */
int64_t recording__clock(const struct recording *rec, uint64_t time);

struct recording_state {
	bool ended_abruptly;		/* some file was never closed */
	bool still_writing;
	uint64_t missing_parts;		/* between the files that were given */
	unsigned int removed_parts;	/* named, but gone before they could be opened */
	unsigned int unread_parts;	/* outside the range of time */
};

struct recording_state recording__state(const struct recording *rec);

/* @fn is called periodically during a long read, and with done == total when it ends. */
void recording__on_progress(struct recording *rec,
			    void (*fn)(uint64_t done, uint64_t total, void *arg), void *arg);

/* Intervals are indexed from 0 across all files. Users, and the writer, count them from 1. */
struct span {
	size_t first, end;		/* @end is the first one after it */
};

struct interval {
	uint64_t start, end;
};

struct span recording__whole(const struct recording *rec);
struct interval recording__interval(const struct recording *rec, size_t index);

/* An interval's ends, as recording__clock() gives them. */
struct clock_interval recording__interval_clock(const struct recording *rec, size_t index);

/* By how much the wall clock was set forward during an interval; negative for back. */
int64_t recording__clock_step(const struct recording *rec, size_t index);

/* Whether an interval is from another run than the interval before it. */
bool recording__follows_restart(const struct recording *rec, size_t index);

/* An interval's start or end for a message: "2.000 s (2026-12-26 14:03:20.000)". Use g_free(). */
char *recording__describe_start(const struct recording *rec, size_t index);
char *recording__describe_end(const struct recording *rec, size_t index);

/* The intervals that overlap @range. It fails if the recording has intervals, but none of those. */
int recording__find_span(const struct recording *rec, const struct time_range *range,
			 struct span *span, GError **err);

/* The intervals that overlap a range, given in nanoseconds from the start. There may be none. */
struct span recording__span(const struct recording *rec, uint64_t from, uint64_t to);

/* Makes the progress callback treat the coming reads of @span's counts as a single read. */
void recording__expect_counts(struct recording *rec, struct span span);

/* The sum of the intervals' lengths. */
uint64_t recording__duration(const struct recording *rec, struct span span);

/* It lives as long as its recording. A cgroup whose row is missing has only its id set. */
struct cgroup {
	uint64_t id;
	const struct cgroup *parent;
	const char *path;
	uint64_t created, removed;
};

/* Every struct cgroup that has a row, by ascending id. */
const GPtrArray *recording__cgroups(const struct recording *rec);
const struct cgroup *recording__cgroup(struct recording *rec, uint64_t id);

/* Names are interned, so they can be compared by address. They live as long as the recording. */
struct thread {
	uint64_t id, process;
	uint32_t tid, pid;
	const char *comm;		/* NULL, with tid 0, if its row is missing */
};

int recording__thread(struct recording *rec, uint64_t id, struct thread *thread, GError **err);

enum name_kind { NAMES_OF_THREADS, NAMES_OF_SYMBOLS, NAMES_OF_BINARIES };

/*
 * Calls @fn, possibly more than once, for each comm, each symbol's name and linkage name, or each
 * binary's path. @name is valid only during the call.
 */
int recording__each_name(struct recording *rec, enum name_kind kind,
			 void (*fn)(const char *name, void *arg), void *arg, GError **err);

/* The recording__each_*() functions below stop and return -1 as soon as @fn fails. */
struct counts_row {
	uint64_t thread, cgroup;
	const uint64_t *values;
	int cpu;			/* or NO_CPU */
};

int recording__each_count(struct recording *rec, struct span span,
			  int (*fn)(const struct counts_row *row, void *arg, GError **err),
			  void *arg, GError **err);

/* A row's by_name is interned, and lives as long as the recording. */
int recording__each_cause(struct recording *rec, struct span span,
			  int (*fn)(const struct cause_row *row, void *arg, GError **err), void *arg,
			  GError **err);

/* Adds to @sums, which has nr_values for each kind of balance. */
int recording__sum_balances(struct recording *rec, struct span span, uint64_t *sums, GError **err);

struct cpu_balance_row {
	int cpu;
	unsigned int kind;		/* enum balance_kind, or BALANCE_FOLLOWED */
	const uint64_t *values;
};

int recording__each_cpu_balance(struct recording *rec, struct span span,
				int (*fn)(const struct cpu_balance_row *row, void *arg, GError **err),
				void *arg, GError **err);

struct loss_row {
	size_t interval;
	enum loss_kind kind;
	int cpu;
	uint64_t amount;
};

int recording__each_loss(struct recording *rec, struct span span,
			 int (*fn)(const struct loss_row *row, void *arg, GError **err), void *arg,
			 GError **err);

/* Maps each id, a uint64_t *, to its struct file_row. Lives as long as the recording. */
GHashTable *recording__files(struct recording *rec, GError **err);

/* In the order written. Each rotated file repeats the mappings that were live at its start. */
int recording__each_mapping(struct recording *rec,
			    int (*fn)(const struct mapping_row *row, void *arg, GError **err),
			    void *arg, GError **err);

#endif
