// SPDX-License-Identifier: GPL-2.0
/*
 * Dumps and snapshots run ahead of the queued records, and those may be lost. So
 * any record may be the first to name a thread, and a birth may come second.
 */
#include "collect/tasks.h"

#define NR_BUCKETS 32768

struct tasks {
	struct journal *journal;
	GHashTable *processes;	/* a set, by pid and exec id: the latest of each */
	GQueue dirty;
	GQueue ended;		/* oldest first */
	uint64_t last_id;
	uint64_t nr_used;
	struct task *buckets[NR_BUCKETS];
};

#define for_each_task(tasks, thread)					\
	for (size_t bucket = 0; bucket < NR_BUCKETS; bucket++)		\
		for ((thread) = (tasks)->buckets[bucket]; (thread); (thread) = (thread)->next)

/* Where the thread is, or would go. Every record asks, and a GHashTable costs ten times this. */
static struct task **find(struct tasks *tasks, const struct thread_key *key)
{
	struct task **link = &tasks->buckets[(key->tid + key->exec_id * 4099) % NR_BUCKETS];

	while (*link && ((*link)->key.tid != key->tid || (*link)->key.exec_id != key->exec_id ||
			 (*link)->key.start_time != key->start_time))
		link = &(*link)->next;
	return link;
}

static guint process_hash(gconstpointer data)
{
	const struct process *process = data;

	return process->pid + (process->exec_id << 22);
}

static gboolean process_equal(gconstpointer a, gconstpointer b)
{
	const struct process *x = a, *y = b;

	return x->pid == y->pid && x->exec_id == y->exec_id;
}

struct tasks *tasks__new(struct journal *journal)
{
	struct tasks *tasks = g_new0(struct tasks, 1);

	tasks->journal = journal;
	tasks->processes = g_hash_table_new(process_hash, process_equal);
	return tasks;
}

struct process *tasks__process(struct tasks *tasks, uint32_t pid, uint64_t exec_id)
{
	return g_hash_table_lookup(tasks->processes,
				   &(struct process){ .pid = pid, .exec_id = exec_id });
}

struct task *tasks__find(struct tasks *tasks, const struct thread_key *key)
{
	return *find(tasks, key);
}

static void touch(struct tasks *tasks, struct task *thread)
{
	if (thread->part != tasks->journal->part || thread->in_dirty.data)
		return;
	thread->in_dirty.data = thread;
	g_queue_push_tail_link(&tasks->dirty, &thread->in_dirty);
}

static void use(struct tasks *tasks, struct task *thread)
{
	if (thread->part == tasks->journal->part)
		return;
	tasks->nr_used += !thread->part;
	thread->part = tasks->journal->part;
	touch(tasks, thread);
}

uint64_t tasks__use(struct tasks *tasks, struct task *thread)
{
	use(tasks, thread->process->leader);
	use(tasks, thread);
	return thread->row.id;
}

uint64_t tasks__nr_used(const struct tasks *tasks)
{
	return tasks->nr_used;
}

static void write_row(struct tasks *tasks, struct task *thread)
{
	g_queue_unlink(&tasks->dirty, &thread->in_dirty);
	thread->in_dirty.data = NULL;
	writer__put_thread(tasks->journal->writer, &thread->row);
}

void tasks__flush(struct tasks *tasks)
{
	while (tasks->dirty.head)
		write_row(tasks, tasks->dirty.head->data);
}

static struct task *thread__new(struct tasks *tasks, struct process *process, uint32_t tid,
				  const struct record *rec)
{
	struct task *thread = g_new(struct task, 1);

	*thread = (struct task) {
		.row = { .id = ++tasks->last_id, .tid = tid, .pid = process->pid },
		.process = process,
	};
	memcpy(thread->comm, record__data(rec, COMM), record__len(rec, COMM));
	thread->row.comm = thread->comm;
	thread->row.process = process->leader ? process->leader->row.id : thread->row.id;
	return thread;
}

/* The leader has a row from the start, named after whichever thread we met first. */
static struct process *process__new(struct tasks *tasks, const struct record *rec)
{
	struct process *process = g_new0(struct process, 1);

	process->pid = record__u32(rec, PID);
	process->exec_id = record__u64(rec, EXEC_ID);
	process->leader = thread__new(tasks, process, process->pid, rec);
	g_hash_table_add(tasks->processes, process);
	return process;
}

/* A thread that execs swaps tids with its dying leader, which may yet run under the other's. */
static bool is_deposed_leader(const struct process *process, const struct thread_key *key)
{
	if (!process->leader->key.tid || process->leader->key.start_time != key->start_time)
		return false;
	for (const GList *link = process->threads.head; link; link = link->next)
		if (((struct task *)link->data)->key.tid == key->tid)
			return true;
	return false;
}

struct task *tasks__thread(struct tasks *tasks, const struct record *rec)
{
	struct thread_key key = {
		.start_time = record__u64(rec, START_TIME),
		.exec_id = record__u64(rec, EXEC_ID),
		.tid = record__u32(rec, TID),
	};
	struct task **link = find(tasks, &key), *thread = *link;
	bool leads = key.tid == record__u32(rec, PID);
	struct process *process;

	if (thread)
		return thread;

	/* If we have met a leader with this pid, and it was another, the pid was reused. */
	process = tasks__process(tasks, record__u32(rec, PID), key.exec_id);
	if (process && !leads && is_deposed_leader(process, &key))
		return process->leader;
	if (!process || (leads && (process->leader->key.tid || rec->type == PERFLEDGER_A_FORK)))
		process = process__new(tasks, rec);

	thread = leads ? process->leader : thread__new(tasks, process, key.tid, rec);
	memcpy(thread->comm, record__data(rec, COMM), record__len(rec, COMM));
	thread->key = key;
	thread->row.start = key.start_time;
	thread->seen = record__u64(rec, TIME);
	thread->in_process.data = thread;
	g_queue_push_tail_link(&process->threads, &thread->in_process);
	*link = thread;
	touch(tasks, thread);
	return thread;
}

static void set_comm(struct tasks *tasks, struct task *thread, const struct record *rec)
{
	if (record__u64(rec, TIME) < thread->seen)
		return;
	thread->seen = record__u64(rec, TIME);
	memcpy(thread->comm, record__data(rec, COMM), record__len(rec, COMM));
	touch(tasks, thread);
}

static void end(struct tasks *tasks, struct task *thread, uint64_t time)
{
	if (thread->row.end)
		return;
	thread->row.end = time;
	thread->in_ended.data = thread;
	g_queue_push_tail_link(&tasks->ended, &thread->in_ended);
	touch(tasks, thread);
}

struct task *tasks__found(struct tasks *tasks, const struct record *rec)
{
	struct task *thread = tasks__thread(tasks, rec);

	set_comm(tasks, thread, rec);
	if (!thread->process->parent_pid)
		thread->process->parent_pid = record__u32(rec, PARENT_PID);
	return thread;
}

static struct task *born(struct tasks *tasks, const struct record *rec, enum thread_origin origin,
			   const struct process *parent)
{
	struct task *thread = tasks__thread(tasks, rec);

	thread->row.origin = origin;
	/* A process that is not followed has no row, and no mappings to inherit. */
	if (parent && parent->followed)
		thread->row.parent = tasks__use(tasks, parent->leader);
	touch(tasks, thread);
	return thread;
}

struct task *tasks__fork(struct tasks *tasks, const struct record *rec, struct process **parent)
{
	*parent = NULL;
	if (record__u32(rec, TID) == record__u32(rec, PID))
		*parent = tasks__process(tasks, record__u32(rec, PARENT_PID),
					 record__u64(rec, EXEC_ID));
	return born(tasks, rec, THREAD_FORKED, *parent);
}

struct task *tasks__exec(struct tasks *tasks, const struct record *rec, struct process **parent)
{
	uint64_t time = record__u64(rec, TIME);
	struct task *thread;

	*parent = tasks__process(tasks, record__u32(rec, PID), record__u64(rec, EXEC_ID) - 1);
	if (*parent && (*parent)->leader->key.tid &&
	    (*parent)->leader->key.start_time != record__u64(rec, START_TIME))
		*parent = NULL;
	for (GList *link = *parent ? (*parent)->threads.head : NULL; link; link = link->next)
		end(tasks, link->data, time);

	thread = born(tasks, rec, THREAD_EXECED, *parent);
	thread->row.start = time;
	/* A snapshot in the midst of exec has the new program under the old name. */
	set_comm(tasks, thread, rec);
	return thread;
}

void tasks__rename(struct tasks *tasks, struct task *thread, const struct record *rec,
		   bool keep_history)
{
	uint64_t id = keep_history ? tasks__use(tasks, thread) : 0;

	if (id && thread->row.renamed) {
		writer__add_rename(tasks->journal->writer, id, record__u64(rec, TIME),
				   thread->comm);
	} else if (id) {
		thread->row.first_comm = memcpy(thread->first_comm, thread->comm, COMM_SIZE);
		thread->row.renamed = record__u64(rec, TIME);
		touch(tasks, thread);
	}
	set_comm(tasks, thread, rec);
}

void tasks__exit(struct tasks *tasks, const struct record *rec)
{
	struct task *thread = tasks__thread(tasks, rec);

	set_comm(tasks, thread, rec);
	end(tasks, thread, record__u64(rec, TIME));
}

void tasks__sweep(struct tasks *tasks, uint64_t time)
{
	struct task *thread;

	for_each_task(tasks, thread)
		if (thread->seen < time)
			end(tasks, thread, time);
}

static void thread__free(struct tasks *tasks, struct task *thread)
{
	struct task **link = find(tasks, &thread->key);

	/* A leader that we never met is in no bucket. */
	if (*link == thread)
		*link = thread->next;
	if (thread->in_dirty.data)
		write_row(tasks, thread);
	g_free(thread);
}

static void forget(struct tasks *tasks, struct task *thread)
{
	struct process *process = thread->process;

	g_queue_unlink(&process->threads, &thread->in_process);
	if (thread != process->leader)
		thread__free(tasks, thread);
	if (process->threads.length)
		return;

	if (g_hash_table_lookup(tasks->processes, process) == process)
		g_hash_table_remove(tasks->processes, process);
	thread__free(tasks, process->leader);
	g_free(process);
}

void tasks__retire(struct tasks *tasks, uint64_t time)
{
	struct task *thread;

	while ((thread = g_queue_peek_head(&tasks->ended)) && thread->row.end < time) {
		g_queue_unlink(&tasks->ended, &thread->in_ended);
		forget(tasks, thread);
	}
}

static gint by_age(gconstpointer a, gconstpointer b)
{
	uint64_t x = (*(struct process * const *)a)->leader->key.start_time;
	uint64_t y = (*(struct process * const *)b)->leader->key.start_time;

	return (x > y) - (x < y);
}

static bool is_live(const struct process *process)
{
	for (const GList *link = process->threads.head; link; link = link->next)
		if (!((struct task *)link->data)->row.end)
			return true;
	return false;
}

GPtrArray *tasks__live_processes(struct tasks *tasks)
{
	GPtrArray *live = g_ptr_array_new();
	struct process *process;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, tasks->processes);
	while (g_hash_table_iter_next(&iter, (gpointer *)&process, NULL))
		if (is_live(process))
			g_ptr_array_add(live, process);
	g_ptr_array_sort(live, by_age);
	return live;
}

void tasks__free(struct tasks *tasks)
{
	if (!tasks)
		return;

	for (size_t i = 0; i < NR_BUCKETS; i++) {
		while (tasks->buckets[i]) {
			struct process *process = tasks->buckets[i]->process;

			/* The last of them takes the process along. */
			process->leader->in_dirty.data = NULL;
			for (guint left = process->threads.length; left; left--) {
				struct task *thread = process->threads.head->data;

				thread->in_dirty.data = NULL;
				forget(tasks, thread);
			}
		}
	}
	g_hash_table_unref(tasks->processes);
	g_free(tasks);
}
