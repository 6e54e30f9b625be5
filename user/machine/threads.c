// SPDX-License-Identifier: GPL-2.0
/*
 * Dumps run ahead of the queued events, and queued events may be lost. So any event may be the
 * first to name a thread, and its birth may come later or never.
 */
#include <string.h>

#include "base/pool.h"
#include "machine/threads.h"

#define NR_BUCKETS 32768

/* Every event looks up a thread, and a GHashTable would cost ten times as much as these chains. */
struct threads {
	STAILQ_HEAD(, thread) ended;	/* oldest first */
	struct machine_listener *listener;
	struct pool thread_pool, process_pool;
	uint64_t last_id;
	struct thread **by_tid;	/* NULL until the first thread is indexed */
	struct thread *by_key[NR_BUCKETS];
	struct process *processes[NR_BUCKETS];	/* by pid and exec id: the latest of each */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is declared here */
#define for_each_thread(threads, thread)				\
	for (size_t bucket = 0; bucket < NR_BUCKETS; bucket++)		\
		for (struct thread *thread = (threads)->by_key[bucket]; thread; \
		     thread = thread->next_by_key)
/* NOLINTEND(bugprone-macro-parentheses) */

static size_t bucket_of(uint32_t tid, uint64_t exec_id)
{
	return (tid + exec_id * 4099) % NR_BUCKETS;
}

/* These two return the link that points to the thread, or the NULL link that ends its chain. */
static inline struct thread **key_link(struct threads *threads, const struct thread_key *key)
{
	struct thread **link = &threads->by_key[bucket_of(key->tid, key->exec_id)];

	while (*link && ((*link)->key.tid != key->tid || (*link)->key.exec_id != key->exec_id ||
			 (*link)->key.start_time != key->start_time))
		link = &(*link)->next_by_key;
	return link;
}

static struct thread **tid_link(struct threads *threads, uint32_t tid)
{
	struct thread **link = &threads->by_tid[tid % NR_BUCKETS];

	while (*link && (*link)->tid != tid)
		link = &(*link)->next_by_tid;
	return link;
}

void threads__index_tid(struct threads *threads, struct thread *thread)
{
	struct thread **link;

	if (!threads->by_tid)
		threads->by_tid = g_new0(struct thread *, NR_BUCKETS);
	link = tid_link(threads, thread->tid);
	thread->next_by_tid = *link ? (*link)->next_by_tid : NULL;
	*link = thread;
}

struct thread *threads__find_by_tid(struct threads *threads, uint32_t tid)
{
	return threads->by_tid ? *tid_link(threads, tid) : NULL;
}

static inline struct process **process_link(struct threads *threads, uint32_t pid, uint64_t exec_id)
{
	struct process **link = &threads->processes[bucket_of(pid, exec_id)];

	while (*link && ((*link)->pid != pid || (*link)->exec_id != exec_id))
		link = &(*link)->next;
	return link;
}

struct process *threads__find_process(struct threads *threads, uint32_t pid, uint64_t exec_id)
{
	return *process_link(threads, pid, exec_id);
}

static void changed(struct threads *threads, struct thread *thread)
{
	threads->listener->thread_changed(threads->listener, thread);
}

static struct thread *thread__init(struct threads *threads, struct thread *thread,
				   struct process *process, uint32_t tid, const char *comm)
{
	thread->process = process;
	thread->id = ++threads->last_id;
	thread->tid = tid;
	memcpy(thread->comm, comm, COMM_SIZE);
	return thread;
}

/*
 * A process has a leader from the start, named after whichever of its threads we met first. The
 * two share one allocation.
 */
static struct process *process__new(struct threads *threads, const struct thread_info *info)
{
	struct process **link = process_link(threads, info->pid, info->key.exec_id);
	struct process *process = pool__get(&threads->process_pool);

	process->pid = info->pid;
	process->wait_status = -1;
	process->exec_id = info->key.exec_id;
	process->leader = thread__init(threads, (struct thread *)(process + 1), process, info->pid,
				       info->comm);
	TAILQ_INIT(&process->threads);
	process->next = *link ? (*link)->next : NULL;
	*link = process;
	return process;
}

/*
 * A thread that execs swaps tids with its dying leader. If the leader is preempted just then, its
 * last events come with its own start time and the other thread's tid.
 */
static bool is_dying_leader(const struct process *process, const struct thread_key *key)
{
	const struct thread *thread;

	if (!process->leader->key.tid || process->leader->key.start_time != key->start_time)
		return false;
	TAILQ_FOREACH(thread, &process->threads, in_process)
		if (thread->tid == key->tid)
			return true;
	return false;
}

static struct thread *add_thread(struct threads *threads, struct thread **link,
				 const struct thread_info *info, uint64_t time, bool is_fork)
{
	struct process *process = *process_link(threads, info->pid, info->key.exec_id);
	bool leads = info->key.tid == info->pid;
	struct thread *thread;

	if (process && !leads && is_dying_leader(process, &info->key))
		return process->leader;
	/* If we have already met another leader with this pid, the pid has been reused. */
	if (!process || (leads && (process->leader->key.tid || is_fork)))
		process = process__new(threads, info);

	thread = leads ? process->leader : thread__init(threads, pool__get(&threads->thread_pool),
							process, info->key.tid, info->comm);
	thread->key = info->key;
	thread->start = info->key.start_time;
	thread->seen = time;
	TAILQ_INSERT_TAIL(&process->threads, thread, in_process);
	*link = thread;
	process->nr_live++;
	process->end = 0;
	if (leads) {
		memcpy(thread->comm, info->comm, COMM_SIZE);
		changed(threads, thread);
	}
	return thread;
}

static inline struct thread *findnew(struct threads *threads, const struct thread_info *info,
				     uint64_t time, bool is_fork)
{
	struct thread **link = key_link(threads, &info->key);

	return *link ?: add_thread(threads, link, info, time, is_fork);
}

struct thread *threads__findnew(struct threads *threads, const struct thread_info *info,
				uint64_t time)
{
	return findnew(threads, info, time, false);
}

/* A queued event must not undo the newer name that a dump gave. */
static void set_comm(struct thread *thread, const struct source_event *event)
{
	if (event->time < thread->seen)
		return;
	thread->seen = event->time;
	memcpy(thread->comm, event->task.thread.comm, COMM_SIZE);
}

static void end(struct threads *threads, struct thread *thread, uint64_t time)
{
	if (thread->end)
		return;
	thread->end = time;
	STAILQ_INSERT_TAIL(&threads->ended, thread, in_ended);
	if (!--thread->process->nr_live) {
		thread->process->end = time;
		changed(threads, thread->process->leader);
	}
}

struct thread *threads__task(struct threads *threads, const struct source_event *event)
{
	struct thread *thread = threads__findnew(threads, &event->task.thread, event->time);

	set_comm(thread, event);
	if (!thread->process->parent_pid)
		thread->process->parent_pid = event->task.parent_pid;
	changed(threads, thread);
	return thread;
}

static void set_origin(struct threads *threads, struct thread *thread, enum thread_origin origin,
		       const struct process *parent)
{
	thread->origin = origin;
	/* A parent that is not followed is not recorded, and has no mappings to pass on. */
	if (parent && parent->followed)
		thread->parent_id = parent->leader->id;
	changed(threads, thread);
}

struct thread *threads__fork(struct threads *threads, const struct source_event *event,
			     struct process **parent)
{
	const struct thread_info *info = &event->task.thread;
	struct thread *thread;

	*parent = NULL;
	if (info->key.tid == info->pid)
		*parent = threads__find_process(threads, event->task.parent_pid, info->key.exec_id);
	thread = findnew(threads, info, event->time, true);
	if (*parent && (*parent)->argv && !thread->process->argv)
		thread->process->argv = g_rc_box_acquire((*parent)->argv);
	set_origin(threads, thread, THREAD_FORKED, *parent);
	return thread;
}

struct thread *threads__exec(struct threads *threads, const struct source_event *event,
			     struct process **parent)
{
	const struct thread_info *info = &event->task.thread;
	struct thread *thread;

	*parent = threads__find_process(threads, info->pid, info->key.exec_id - 1);
	if (*parent && (*parent)->leader->key.tid &&
	    (*parent)->leader->key.start_time != info->key.start_time)
		*parent = NULL;
	if (*parent) {
		TAILQ_FOREACH(thread, &(*parent)->threads, in_process) {
			end(threads, thread, event->time);
			changed(threads, thread);
		}
	}

	thread = threads__findnew(threads, info, event->time);
	thread->start = event->time;
	/* A snapshot in the middle of exec shows the new program under the old name. */
	set_comm(thread, event);
	set_origin(threads, thread, THREAD_EXECED, *parent);
	return thread;
}

void threads__rename(struct threads *threads, struct thread *thread, const struct source_event *event)
{
	if (thread->process->followed && !thread->renamed) {
		memcpy(thread->first_comm, thread->comm, COMM_SIZE);
		thread->renamed = event->time;
	}
	set_comm(thread, event);
	changed(threads, thread);
}

struct thread *threads__exit(struct threads *threads, const struct source_event *event)
{
	struct thread *thread = findnew(threads, &event->task.thread, event->time, false);

	set_comm(thread, event);
	if (event->task.has_status) {
		thread->process->wait_status = event->task.wait_status;
		changed(threads, thread->process->leader);
	}
	end(threads, thread, event->time);
	changed(threads, thread);
	return thread;
}

void threads__set_argv(struct threads *threads, const struct source_event *event)
{
	const struct argv_event *from = &event->argv;
	struct process *process = threads__find_process(threads, from->pid, from->exec_id);
	struct argv *argv;

	/* A dump has what the program has made of its arguments since its exec. */
	if (!process || (process->argv && event->synthesized))
		return;

	argv = g_rc_box_alloc(sizeof(*argv) + from->len);
	*argv = (struct argv){ .len = from->len, .nr_cut = from->size - MIN(from->size, from->len) };
	if (from->len)
		memcpy(argv->bytes, from->bytes, from->len);
	g_clear_pointer(&process->argv, g_rc_box_release);
	process->argv = argv;
	changed(threads, process->leader);
}

void threads__link_found(struct threads *threads)
{
	g_autoptr(GPtrArray) live = threads__live_processes(threads);
	g_autoptr(GHashTable) older = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < live->len; i++) {
		struct process *process = live->pdata[i];
		struct process *parent = g_hash_table_lookup(older,
							     GUINT_TO_POINTER(process->parent_pid));

		if (parent && !process->parent_is_known && !process->leader->parent_id) {
			process->parent_exec_id = parent->exec_id;
			process->parent_is_known = true;
			changed(threads, process->leader);
		}
		g_hash_table_insert(older, GUINT_TO_POINTER(process->pid), process);
	}
}

struct process *threads__found_parent(struct threads *threads, const struct process *process)
{
	struct process *parent;

	if (!process->parent_is_known)
		return NULL;
	parent = threads__find_process(threads, process->parent_pid, process->parent_exec_id);
	/* A younger one has only reused the pid. */
	return parent && parent->leader->key.start_time <= process->leader->key.start_time ?
	       parent : NULL;
}

void threads__sweep(struct threads *threads, uint64_t time)
{
	for_each_thread(threads, thread) {
		if (thread->seen < time && !thread->end) {
			end(threads, thread, time);
			changed(threads, thread);
		}
	}
}

void threads__drop_maps(struct threads *threads)
{
	for_each_thread(threads, thread)
		g_clear_pointer(&thread->process->maps, maps__put);
}

static void retire_thread(struct threads *threads, struct thread *thread)
{
	struct thread **link = key_link(threads, &thread->key);

	/* A leader that no event has named is in no chain. */
	if (*link == thread)
		*link = thread->next_by_key;
	link = threads->by_tid ? tid_link(threads, thread->tid) : NULL;
	if (link && *link == thread)
		*link = thread->next_by_tid;
	if (threads->listener)
		threads->listener->thread_retired(threads->listener, thread);
}

/* The leader and the process are freed with the last of their threads. */
static void remove_thread(struct threads *threads, struct thread *thread)
{
	struct process *process = thread->process, **link;

	TAILQ_REMOVE(&process->threads, thread, in_process);
	if (thread != process->leader) {
		retire_thread(threads, thread);
		pool__put(&threads->thread_pool, thread);
	}
	if (!TAILQ_EMPTY(&process->threads))
		return;

	link = process_link(threads, process->pid, process->exec_id);
	if (*link == process)
		*link = process->next;
	retire_thread(threads, process->leader);
	maps__put(process->maps);
	if (process->jit)
		process->jit->has_exited = true;
	dso__put(process->jit);
	g_clear_pointer(&process->argv, g_rc_box_release);
	pool__put(&threads->process_pool, process);
}

void threads__retire(struct threads *threads, uint64_t time)
{
	struct thread *thread;

	while ((thread = STAILQ_FIRST(&threads->ended)) && thread->end < time) {
		STAILQ_REMOVE_HEAD(&threads->ended, in_ended);
		remove_thread(threads, thread);
	}
}

static gint by_age(gconstpointer a, gconstpointer b)
{
	uint64_t x = (*(struct process * const *)a)->leader->key.start_time;
	uint64_t y = (*(struct process * const *)b)->leader->key.start_time;

	return (x > y) - (x < y);
}

GPtrArray *threads__live_processes(struct threads *threads)
{
	GPtrArray *live = g_ptr_array_new();

	for (size_t i = 0; i < NR_BUCKETS; i++)
		for (struct process *process = threads->processes[i]; process; process = process->next)
			if (process__is_live(process))
				g_ptr_array_add(live, process);
	g_ptr_array_sort(live, by_age);
	return live;
}

struct threads *threads__new(struct machine_listener *listener)
{
	struct threads *threads = g_new0(struct threads, 1);

	threads->listener = listener;
	STAILQ_INIT(&threads->ended);
	threads->thread_pool.size = sizeof(struct thread) + listener->nr_thread_values * sizeof(uint64_t);
	threads->process_pool.size = sizeof(struct process) + threads->thread_pool.size;
	return threads;
}

void threads__free(struct threads *threads)
{
	threads->listener = NULL;
	g_clear_pointer(&threads->by_tid, g_free);
	for (size_t i = 0; i < NR_BUCKETS; i++) {
		while (threads->by_key[i]) {
			struct thread *thread = TAILQ_FIRST(&threads->by_key[i]->process->threads), *next;

			for (; thread; thread = next) {
				next = TAILQ_NEXT(thread, in_process);
				remove_thread(threads, thread);
			}
		}
	}
	pool__clear(&threads->thread_pool);
	pool__clear(&threads->process_pool);
	g_free(threads);
}

uint64_t threads__last_id(const struct threads *threads)
{
	return threads->last_id;
}

uint64_t threads__new_id(struct threads *threads)
{
	return ++threads->last_id;
}
