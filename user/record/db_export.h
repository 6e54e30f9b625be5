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
	TAILQ_HEAD(, thread) dirty;	/* threads to write */
	struct machine *machine;
	struct outfile *outfile;
	uint64_t last_old_thread;	/* threads with a higher id are new in this interval */
};

/* Sets all functions of the listener but file_done(). */
void db_export__init(struct db_export *db, struct machine *machine, struct outfile *outfile);

/* Threads that are met from now on are new in the interval. db_export__flush() does this too. */
void db_export__start(struct db_export *db);

/* Private to the inline functions below. */
void db_export__use_thread(struct db_export *db, struct thread *thread);
void db_export__write_file(struct db_export *db, struct dso *dso);

/* Each makes sure that the current part has the row, with a leader's or the ancestors' rows. */
void db_export__cgroup(struct db_export *db, uint64_t id);

static inline uint64_t db_export__thread(struct db_export *db, struct thread *thread)
{
	if (thread->db_part != db->outfile->part)
		db_export__use_thread(db, thread);
	return thread->id;
}

static inline uint64_t db_export__file(struct db_export *db, struct dso *dso)
{
	if (dso->db_part != db->outfile->part)
		db_export__write_file(db, dso);
	return dso->file_id;
}

/*
 * A thread's counts in the interval and cgroup of its birth go in its own row, unless the listener's
 * nr_thread_values is 0. Returns where to add them, or NULL. Call db_export__thread() first.
 */
static inline uint64_t *db_export__first_counts(struct db_export *db, struct thread *thread,
						uint64_t cgroup)
{
	if (thread->id <= db->last_old_thread || !db->listener.nr_thread_values)
		return NULL;
	if (!thread->db_interval) {
		thread->db_interval = writer__interval(db->outfile->writer);
		thread->db_cgroup = cgroup;
	}
	return thread->db_cgroup == cgroup ? thread->db_values : NULL;
}

/* Ends an interval. Threads are written here or when they are retired, so a short one only once. */
void db_export__flush(struct db_export *db);

#endif
