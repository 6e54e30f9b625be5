/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a sample's tid stands for, and what its process has mapped. Dumps and snapshots take the
 * tracker ahead of the queued records; this follows the queue, so it is as the next sample saw it.
 */
#ifndef PL_SAMPLES_ROSTER_H
#define PL_SAMPLES_ROSTER_H

#include "collect/tracker.h"
#include "samples/binaries.h"

struct sampled_process {
	uint64_t id;
	struct space *space;
	struct sampled_binary *generated;	/* once a sample has needed it */
	bool is_mapped;		/* @space has been whole since an exec, a fork or a dump */
	GHashTable *index;	/* private */
};

struct sampled_thread {
	struct thread_key key;
	uint64_t cgroup;	/* as of its latest record */
	struct sampled_process *process;
};

struct roster;

struct roster *roster__new(struct tasks *tasks, struct binaries *binaries);
void roster__free(struct roster *roster);

/* Takes any record, after the tracker has. */
void roster__update(struct roster *roster, const struct record *rec, bool from_dump);

/* NULL if no record has named it. */
const struct sampled_thread *roster__find(struct roster *roster, uint32_t tid);

/* After lost records, any address may mean something else. */
void roster__forget_maps(struct roster *roster);

/* Forgets the threads that the tracker has. */
void roster__retire(struct roster *roster);

#endif
