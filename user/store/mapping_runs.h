/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to store/. A program's start makes a run of mappings that differ from those of its last
 * start only in time and address. So a run is stored as one row. The row has the first mapping in
 * full, and the others in its column "more", as a JSON array of [delay, page, segment]: the
 * nanoseconds since the first, the address divided by MAPPING_PAGE, and a row of "segments".
 */
#ifndef PL_STORE_MAPPING_RUNS_H
#define PL_STORE_MAPPING_RUNS_H

#include "store/batch.h"
#include "store/input_file.h"

#define MAPPING_PAGE 4096

struct mapping_run;

struct mapping_run *mapping_run__new(void);

/* Adds to the run, or else ends it and starts another. Free the run with g_free(). */
void mapping_run__add(struct mapping_run *run, const struct mapping_row *row, struct batch *batch);

/* Adds the run's row to @batch, if there is a run. */
void mapping_run__end(struct mapping_run *run, struct batch *batch);

/* Calls @fn for each mapping of one file, in the order in which they were added. */
int mapping_runs__read(struct input_file *input,
		       int (*fn)(const struct mapping_row *row, void *arg, GError **err), void *arg,
		       GError **err);

#endif
