/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: what the files that implement recording.h share. */
#ifndef PL_STORE_READER_H
#define PL_STORE_READER_H

#include "store/part.h"

/* The tables whose rows belong to intervals, as an offset from TABLE_COUNTS. */
#define NR_TIMED_TABLES (TABLE_SAMPLES - TABLE_COUNTS + 1)

struct stored_interval {
	struct interval time;
	int64_t last_row[NR_TIMED_TABLES];
	unsigned int part;
};

struct read_progress {
	uint64_t done, total;		/* rows */
};

struct recording {
	char *name;
	GPtrArray *parts;		/* in the order of time */
	GArray *intervals;
	GStringChunk *strings;

	GHashTable *cgroups;
	GPtrArray *described_cgroups;
	struct cached_thread *threads;
	unsigned int generation;	/* of the threads that are cached */
	unsigned int current_part;	/* the likeliest to describe a thread */
	GHashTable *files;

	void (*on_progress)(uint64_t done, uint64_t total, void *arg);
	void *progress_arg;
	struct read_progress expected;
};

#define part_at(rec, i)		((struct part *)(rec)->parts->pdata[i])
#define interval_at(rec, i)	(&g_array_index((rec)->intervals, struct stored_interval, i))

int recording__load_cgroups(struct recording *rec, GError **err);

/* Calls @fn for the rows that one of the timed tables has in @span. */
int recording__scan_timed(struct recording *rec, struct span span, enum table_id table,
			  int (*fn)(struct part *part, sqlite3_stmt *row, void *arg, GError **err),
			  void *arg, GError **err);

#endif
