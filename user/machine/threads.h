/* SPDX-License-Identifier: GPL-2.0 */
/* The threads and processes that exist, and those that ended a moment ago. */
#ifndef PL_MACHINE_THREADS_H
#define PL_MACHINE_THREADS_H

#include <sys/queue.h>

#include "machine/listener.h"
#include "machine/maps.h"
#include "source/event.h"

/* One thread running one program. */
struct thread {
	struct thread_key key;	/* zero for a leader that no event has named yet */
	struct process *process;
	uint64_t id;		/* from 1, and never reused */
	uint64_t parent_id;	/* of the followed process that forked it, or that it was before exec */
	uint32_t tid;
	enum thread_origin origin;
	uint64_t start, end;
	uint64_t cgroup;	/* as of its latest event; kept only while sampling */
	char comm[COMM_SIZE];

	/* When it was first renamed while followed, and its name until then. */
	uint64_t renamed;
	char first_comm[COMM_SIZE];

	/* private */
	TAILQ_ENTRY(thread) in_process;
	STAILQ_ENTRY(thread) in_ended;
	struct thread *next_by_key, *next_by_tid;
	uint64_t seen;		/* the time of its latest event */

	/* For the listener; they start as zero. */
	TAILQ_ENTRY(thread) db_link;
	unsigned int db_part;
	bool db_is_dirty;
	uint64_t db_interval, db_cgroup;
	uint64_t db_values[];	/* as many as the listener's nr_thread_values */
};

/* A program's arguments. Processes that were forked from it share them, as a GRcBox. */
struct argv {
	/* For the listener; they start as zero. */
	uint64_t db_process;
	unsigned int db_part;

	uint32_t len, nr_cut;	/* the bytes below, and those that were left out after them */
	char bytes[];		/* each argument ends in NUL, unless it is cut */
};

/* One address space: exec starts a new process. */
struct process {
	uint64_t exec_id;
	uint32_t pid;
	uint32_t parent_pid;	/* known only from a dump */
	struct thread *leader;	/* lives as long as the process, and its id stands for the process */
	struct argv *argv;	/* NULL if they are unknown */
	uint64_t end;		/* of its last thread; 0 while any is live */
	int wait_status;	/* -1 unless it is known to have exited or been killed */
	bool followed;
	bool db_has_row;	/* for the listener */

	/* From a dump, the rest of its parent's key, if parent_is_known. */
	bool parent_is_known;
	uint64_t parent_exec_id;

	/* These are kept only while sampling. */
	struct maps *maps;
	bool has_maps;		/* it has got its mappings from an exec, a fork or a dump */
	struct dso *jit;	/* its anonymous code, once it has mapped or run any */

	/* private */
	TAILQ_HEAD(, thread) threads;
	struct process *next;	/* in its bucket */
	unsigned int nr_live;
};

/* Whether any of its threads has yet to end. */
static inline bool process__is_live(const struct process *process)
{
	return process->nr_live;
}

struct threads;

struct threads *threads__new(struct machine_listener *listener);

/* Does not call the listener. */
void threads__free(struct threads *threads);

/* Creates the thread if its birth was missed. @time is the event's, or 0. */
struct thread *threads__findnew(struct threads *threads, const struct thread_info *info,
				uint64_t time);

/* No thread has a higher id yet. */
uint64_t threads__last_id(const struct threads *threads);

/* An id that no thread has or will have. */
uint64_t threads__new_id(struct threads *threads);

/* The latest process with that pid and exec id, or NULL. */
struct process *threads__find_process(struct threads *threads, uint32_t pid, uint64_t exec_id);

/*
 * Each takes the event of its name, and returns the thread. *@parent is the process that forked
 * or execed. It is NULL for a new thread of an existing process, and if that process is unknown.
 */
struct thread *threads__task(struct threads *threads, const struct source_event *event);
struct thread *threads__fork(struct threads *threads, const struct source_event *event,
			     struct process **parent);
struct thread *threads__exec(struct threads *threads, const struct source_event *event,
			     struct process **parent);
struct thread *threads__exit(struct threads *threads, const struct source_event *event);

/* For an EVENT_ARGV. */
void threads__set_argv(struct threads *threads, const struct source_event *event);

/* After a dump of the tasks, finds the parents of the processes whose births were not seen. */
void threads__link_found(struct threads *threads);

/* The parent that threads__link_found() gave @process, or NULL if that has gone since. */
struct process *threads__found_parent(struct threads *threads, const struct process *process);

/* For an EVENT_COMM of @thread. */
void threads__rename(struct threads *threads, struct thread *thread, const struct source_event *event);

/*
 * A sample names its thread by tid alone. The index by tid changes only when it is told to, so it
 * can follow the queued events and show each sample the thread that had the tid at its time.
 */
void threads__index_tid(struct threads *threads, struct thread *thread);
struct thread *threads__find_by_tid(struct threads *threads, uint32_t tid);

/* The processes with a live thread, oldest first. Free the array with g_ptr_array_unref(). */
GPtrArray *threads__live_processes(struct threads *threads);

/* Empties the maps of every process. */
void threads__drop_maps(struct threads *threads);

/* After a dump that began at @time, ends the threads that it left out: their exits were lost. */
void threads__sweep(struct threads *threads, uint64_t time);

/* Frees the threads that ended before @time, and the processes that have no others. */
void threads__retire(struct threads *threads, uint64_t time);

#endif
