/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: the state behind recording.h. */
#ifndef PL_STORE_READER_H
#define PL_STORE_READER_H

#include "store/input_file.h"

/* The tables whose rows belong to intervals are called timed. They start at TABLE_COUNTS. */
#define NR_TIMED_TABLES (TABLE_IDLE_THREADS - TABLE_COUNTS + 1)

struct stored_interval {
	struct interval time;
	int64_t start_offset, end_offset;	/* the wall clock minus @time; 0 if unknown */
	int64_t last_row[NR_TIMED_TABLES];
	int64_t last_new_thread;	/* the highest id so far of a thread whose row has counts */
	uint32_t nr_new_threads;	/* how many such rows have counts of this interval */
	unsigned int input;
};

struct read_progress {
	uint64_t done, total;		/* rows */
};

struct recording {
	char *name;
	GPtrArray *inputs;		/* struct input_file, oldest first */
	GArray *intervals;
	GStringChunk *strings;
	unsigned int removed_parts, unread_parts;

	/* These cover all parts, also those that were closed as being outside the range. */
	uint64_t start, end;
	struct clock_interval clock;

	GHashTable *cgroups;
	GPtrArray *described_cgroups;
	struct cached_thread *threads;
	unsigned int generation;	/* cached threads of an older one are stale */
	unsigned int current_input;	/* being scanned, so searched first for a thread */
	GHashTable *files;
	bool hides_arguments;
	struct idle_cursor *idle;

	void (*on_progress)(uint64_t done, uint64_t total, void *arg);
	void *progress_arg;
	struct read_progress expected;
};

#define input_at(rec, i)		((struct input_file *)(rec)->inputs->pdata[i])
#define interval_at(rec, i)	(&g_array_index((rec)->intervals, struct stored_interval, i))

struct recording *recording__new(void);
int recording__load_intervals(struct recording *rec, GError **err);
int recording__load_cgroups(struct recording *rec, GError **err);

/* Calls @fn for the rows that one of the timed tables has in @span. */
int recording__scan_timed(struct recording *rec, struct span span, enum table_id table,
			  row_fn_t fn, void *arg, GError **err);

/* Gives counts for the intervals that threads slept through, one row for each run of them. */
int recording__each_idle_count(struct recording *rec, struct span span,
			       int (*fn)(const struct counts_row *row, void *arg, GError **err),
			       void *arg, GError **err);
void idle_cursor__free(struct idle_cursor *cursor);

#endif
