/* SPDX-License-Identifier: GPL-2.0 */
/* Private to store/: inserts the rows of batches into the tables of a recording. */
#ifndef PL_STORE_INSERTER_H
#define PL_STORE_INSERTER_H

#include "store/batch.h"

struct inserter;

/* Free it before closing @db. */
struct inserter *inserter__new(sqlite3 *db, const struct counter_set *counters);
void inserter__free(struct inserter *inserter);

/* These two return SQLite's result code. A row replaces an earlier one with its key. */
int inserter__insert(struct inserter *inserter, const struct batch *batch);

/* Call it after a COMMIT. It frees the memory that SQLite held on to during the transaction. */
int inserter__committed(struct inserter *inserter);

#endif
