// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "samples/roster.h"

struct roster {
	struct tasks *tasks;
	struct binaries *binaries;
	GHashTable *threads;	/* by tid; each holds a reference to its process */
	GHashTable *processes;	/* by id */
};

static void release_process(void *data)
{
	struct sampled_process *process = data;

	g_hash_table_remove(process->index, &process->id);
	sampled_binary__put(process->generated);
	space__free(process->space);
}

static void free_thread(void *thread)
{
	g_rc_box_release_full(((struct sampled_thread *)thread)->process, release_process);
	g_free(thread);
}

struct roster *roster__new(struct tasks *tasks, struct binaries *binaries)
{
	struct roster *roster = g_new(struct roster, 1);

	roster->tasks = tasks;
	roster->binaries = binaries;
	roster->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
	roster->processes = g_hash_table_new(g_int64_hash, g_int64_equal);
	return roster;
}

void roster__free(struct roster *roster)
{
	g_hash_table_unref(roster->threads);
	g_hash_table_unref(roster->processes);
	g_free(roster);
}

const struct sampled_thread *roster__find(struct roster *roster, uint32_t tid)
{
	return g_hash_table_lookup(roster->threads, GUINT_TO_POINTER(tid));
}

static struct sampled_process *find_process(struct roster *roster, const struct process *process)
{
	return process ? g_hash_table_lookup(roster->processes, &process->leader->row.id) : NULL;
}

static struct sampled_process *get_process(struct roster *roster, const struct process *of)
{
	struct sampled_process *process = find_process(roster, of);

	if (process)
		return g_rc_box_acquire(process);
	process = g_rc_box_new(struct sampled_process);
	*process = (struct sampled_process){
		.id = of->leader->row.id,
		.space = space__new(NULL),
		.index = roster->processes,
	};
	g_hash_table_insert(roster->processes, &process->id, process);
	return process;
}

static struct sampled_process *enrol(struct roster *roster, const struct record *rec)
{
	struct task *task = tasks__thread(roster->tasks, rec);
	struct sampled_thread *thread = g_new(struct sampled_thread, 1);

	thread->key = task->key;
	thread->cgroup = record__u64(rec, CGROUP);
	thread->process = get_process(roster, task->process);
	g_hash_table_insert(roster->threads, GUINT_TO_POINTER(task->key.tid), thread);
	return thread->process;
}

static void on_fork(struct roster *roster, const struct record *rec)
{
	struct sampled_process *child = enrol(roster, rec), *parent;

	if (record__u32(rec, TID) != record__u32(rec, PID))
		return;
	parent = find_process(roster, tasks__process(roster->tasks, record__u32(rec, PARENT_PID),
						     record__u64(rec, EXEC_ID)));
	if (parent && parent != child && !child->is_mapped) {
		space__free(child->space);
		child->space = space__new(parent->space);
		child->is_mapped = parent->is_mapped;
	}
}

static void on_exec(struct roster *roster, const struct record *rec)
{
	enrol(roster, rec)->is_mapped = tasks__thread(roster->tasks, rec)->process->followed;
}

static void on_counts(struct roster *roster, const struct record *rec)
{
	struct sampled_thread *thread = g_hash_table_lookup(roster->threads,
							    GUINT_TO_POINTER(record__u32(rec, TID)));

	if (thread)
		thread->cgroup = record__u64(rec, CGROUP);
	else
		enrol(roster, rec);
}

static void on_mmap(struct roster *roster, const struct record *rec, bool from_dump)
{
	struct process *tracked = tasks__process(roster->tasks, record__u32(rec, PID),
						 record__u64(rec, EXEC_ID));
	struct sampled_process *process = find_process(roster, tracked);
	uint64_t addr = record__u64(rec, ADDR), len = record__u64(rec, LEN);

	if (!process || !tracked->followed || !(record__u32(rec, PROT) & PROT_EXEC))
		return;
	process->is_mapped |= from_dump;
	/* If a dump differs from what is known, the queue has yet to say since when. */
	if (from_dump && space__covers(process->space, addr) &&
	    space__covers(process->space, addr + len - 1))
		return;
	space__map(process->space, addr, len, record__u64(rec, OFFSET),
		   binaries__of_mapping(roster->binaries, rec));
}

void roster__update(struct roster *roster, const struct record *rec, bool from_dump)
{
	switch (rec->type) {
	case PERFLEDGER_A_TASK:
		enrol(roster, rec);
		break;
	case PERFLEDGER_A_FORK:
		on_fork(roster, rec);
		break;
	case PERFLEDGER_A_EXEC:
		on_exec(roster, rec);
		break;
	case PERFLEDGER_A_THREAD_COUNTS:
		on_counts(roster, rec);
		break;
	case PERFLEDGER_A_MMAP:
		on_mmap(roster, rec, from_dump);
		break;
	default:
		break;
	}
}

static void forget_space(void *id, void *data, void *unused)
{
	struct sampled_process *process = data;

	space__free(process->space);
	process->space = space__new(NULL);
}

void roster__forget_maps(struct roster *roster)
{
	g_hash_table_foreach(roster->processes, forget_space, NULL);
}

static gboolean is_retired(void *tid, void *thread, void *tasks)
{
	return !tasks__find(tasks, &((struct sampled_thread *)thread)->key);
}

void roster__retire(struct roster *roster)
{
	g_hash_table_foreach_remove(roster->threads, is_retired, roster->tasks);
}
