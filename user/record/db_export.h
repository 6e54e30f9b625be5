/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes the machine's threads, cgroups and files as rows. A part gets only those that it refers
 * to, and gets each again when it changes. An object's db_part is the last part that has it.
 */
#ifndef PL_RECORD_DB_EXPORT_H
#define PL_RECORD_DB_EXPORT_H

#include "machine/machine.h"
#include "record/outfile.h"

struct db_export {
	struct machine_listener listener;
	uint64_t nr_threads;	/* in all parts */

	/* private */
	struct machine *machine;
	struct outfile *outfile;
	GQueue dirty;		/* threads to write */
};

/* Sets all functions of the listener but file_done(). */
void db_export__init(struct db_export *db, struct machine *machine, struct outfile *outfile);

/* Each makes sure that the current part has the row, with a leader's or the ancestors' rows. */
uint64_t db_export__thread(struct db_export *db, struct thread *thread);
uint64_t db_export__file(struct db_export *db, struct dso *dso);
void db_export__cgroup(struct db_export *db, uint64_t id);

/* Threads are written here or when they are retired, so a short thread is written only once. */
void db_export__flush(struct db_export *db);

#endif
