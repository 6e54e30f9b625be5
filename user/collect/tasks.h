/* SPDX-License-Identifier: GPL-2.0 */
/* The threads and processes that exist, and those that did a moment ago. */
#ifndef PL_COLLECT_TASKS_H
#define PL_COLLECT_TASKS_H

#include "collect/journal.h"
#include "collect/record.h"

struct thread_key {
	uint64_t start_time;
	uint64_t exec_id;
	uint32_t tid;
};

/* One thread running one program. */
struct task {
	struct thread_key key;
	struct thread_row row;
	char comm[COMM_SIZE];
	struct process *process;

	/* private */
	char first_comm[COMM_SIZE];
	uint64_t seen;		/* the time of its latest record */
	unsigned int part;	/* the last one that refers to it */
	struct task *next;	/* in its bucket */
	GList in_process, in_dirty, in_ended;
};

/* One address space: exec starts a new process. */
struct process {
	uint64_t exec_id;
	uint32_t pid;
	uint32_t parent_pid;
	struct task *leader;	/* lives as long as the process; its row stands for it */
	bool followed;

	/* private */
	GQueue threads;
};

struct tasks;

struct tasks *tasks__new(struct journal *journal);
void tasks__free(struct tasks *tasks);

/* The thread that a record names. If we missed its birth, it is made up from the record. */
struct task *tasks__thread(struct tasks *tasks, const struct record *rec);

/* Each takes the record of its name. @parent is NULL for a mere thread, or if it is unknown. */
struct task *tasks__found(struct tasks *tasks, const struct record *rec);
struct task *tasks__fork(struct tasks *tasks, const struct record *rec, struct process **parent);
struct task *tasks__exec(struct tasks *tasks, const struct record *rec, struct process **parent);
void tasks__rename(struct tasks *tasks, struct task *thread, const struct record *rec,
		   bool keep_history);
void tasks__exit(struct tasks *tasks, const struct record *rec);

/* NULL once it has been retired. */
struct task *tasks__find(struct tasks *tasks, const struct thread_key *key);

/* The latest process with that pid and exec id, or NULL. */
struct process *tasks__process(struct tasks *tasks, uint32_t pid, uint64_t exec_id);

/* Those with a live thread, oldest first. Free the array with g_ptr_array_unref(). */
GPtrArray *tasks__live_processes(struct tasks *tasks);

/* Sees to it that the recording will have this thread and its leader. Returns its row's id. */
uint64_t tasks__use(struct tasks *tasks, struct task *thread);

/* Writes the rows that are new or have changed. */
void tasks__flush(struct tasks *tasks);

/* After a dump that began at @time: what it left out has ended without our hearing of it. */
void tasks__sweep(struct tasks *tasks, uint64_t time);

/* Forgets the threads that ended before @time, and processes that have no others. */
void tasks__retire(struct tasks *tasks, uint64_t time);

/* How many threads have been used. */
uint64_t tasks__nr_used(const struct tasks *tasks);

#endif
