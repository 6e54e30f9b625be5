// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "collect/tracker.h"

#define SESSION_MAPS (PERFLEDGER_SESSION_EXEC_MAPS | PERFLEDGER_SESSION_DATA_MAPS)

/*
 * A program is charged for a moment after the record of the exec that ends it,
 * and a cgroup can be removed while its last task is still on its way out.
 */
#define THREAD_GRACE_NS	(250 * NSEC_PER_MSEC)
#define CGROUP_GRACE_NS	(2 * NSEC_PER_SEC)

void tracker__init(struct tracker *tracker, struct journal *journal, const struct target *target,
		   uint32_t flags, unsigned int nr_counters)
{
	bool by_cgroup = target->scope == SCOPE_ALL || target->scope == SCOPE_CGROUP;

	*tracker = (struct tracker) {
		.tasks = tasks__new(journal),
		.cgroups = cgroups__new(journal, target->cgroups, by_cgroup),
		.files = files__new(journal),
		.books = books__new(journal, nr_counters),
		.chores.detached_cpus = g_array_new(FALSE, FALSE, sizeof(int)),
		.chores.unmapped_pids = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.journal = journal,
		.target = target,
		.flags = flags,
	};
}

void tracker__release(struct tracker *tracker)
{
	g_clear_pointer(&tracker->chores.detached_cpus, g_array_unref);
	g_clear_pointer(&tracker->chores.unmapped_pids, g_array_unref);
	books__free(tracker->books);
	files__free(tracker->files);
	cgroups__free(tracker->cgroups);
	tasks__free(tracker->tasks);
}

static void ask_for_maps(struct tracker *tracker, const struct process *process)
{
	if (tracker->flags & SESSION_MAPS)
		g_array_append_val(tracker->chores.unmapped_pids, process->pid);
}

/* For a process whose mappings so far have passed us by. */
static void follow_late(struct tracker *tracker, struct process *process)
{
	if (process->followed)
		return;
	process->followed = true;
	ask_for_maps(tracker, process);
}

static bool follows_by_descent(const struct tracker *tracker)
{
	return tracker->target->scope == SCOPE_COMMAND || tracker->target->scope == SCOPE_PID;
}

bool tracker__keeps(struct tracker *tracker, struct process *process, uint64_t cgroup)
{
	if (follows_by_descent(tracker))
		return process && process->followed;
	if (!cgroups__is_followed(tracker->cgroups, cgroup))
		return false;
	if (process)
		follow_late(tracker, process);
	return true;
}

static bool is_kept(struct tracker *tracker, struct process *process, const struct record *rec)
{
	return tracker__keeps(tracker, process, record__u64(rec, CGROUP));
}

static void on_task(struct tracker *tracker, const struct record *rec)
{
	struct process *process = tasks__found(tracker->tasks, rec)->process;

	/* Later on, the pid may be another process's. */
	if (!tracker->start && tracker->target->scope == SCOPE_PID &&
	    target__has_pid(tracker->target, process->pid))
		follow_late(tracker, process);
	is_kept(tracker, process, rec);
}

static bool child_is_followed(struct tracker *tracker, const struct process *parent,
			      const struct record *rec)
{
	if (follows_by_descent(tracker))
		return parent && parent->followed;
	return cgroups__is_followed(tracker->cgroups, record__u64(rec, CGROUP));
}

static void on_fork(struct tracker *tracker, const struct record *rec)
{
	struct process *parent;
	struct task *thread = tasks__fork(tracker->tasks, rec, &parent);
	struct process *process = thread->process;

	if (thread != process->leader || !child_is_followed(tracker, parent, rec))
		return;
	if (parent && parent->followed)
		process->followed = true;
	else
		follow_late(tracker, process);
}

/* The child that will be the command has been waiting since before the session. */
static bool starts_command(const struct tracker *tracker, const struct task *thread)
{
	return tracker->target->scope == SCOPE_COMMAND && thread->key.start_time < tracker->start &&
	       target__has_pid(tracker->target, thread->process->pid);
}

static void on_exec(struct tracker *tracker, const struct record *rec)
{
	struct process *parent;
	struct task *thread = tasks__exec(tracker->tasks, rec, &parent);

	if (child_is_followed(tracker, parent, rec) || starts_command(tracker, thread)) {
		thread->process->followed = true;
		tasks__use(tracker->tasks, thread);
	}
}

static void on_rename(struct tracker *tracker, const struct record *rec)
{
	struct task *thread = tasks__thread(tracker->tasks, rec);

	tasks__rename(tracker->tasks, thread, rec, thread->process->followed);
}

static void on_mmap(struct tracker *tracker, const struct record *rec)
{
	struct process *process = tasks__process(tracker->tasks, record__u32(rec, PID),
						 record__u64(rec, EXEC_ID));

	/* Outside the cgroup too, once followed: it may come back, with this mapping. */
	if (!process || !(process->followed || is_kept(tracker, process, rec))) {
		/* Without the record of its birth, there is no row to give it to. */
		if (!process && !follows_by_descent(tracker) && tracker->start &&
		    cgroups__is_followed(tracker->cgroups, record__u64(rec, CGROUP)))
			journal__lose(tracker->journal, LOSS_MMAP_RECORDS, -1, 1);
		files__skip(tracker->files, rec);
		return;
	}

	tracker->nr_mappings++;
	writer__add_mapping(tracker->journal->writer, &(struct mapping_row) {
		.process = tasks__use(tracker->tasks, process->leader),
		.pid = process->pid,
		.tid = record__u32(rec, TID),
		.time = record__u64(rec, TIME),
		.addr = record__u64(rec, ADDR),
		.len = record__u64(rec, LEN),
		.offset = record__u64(rec, OFFSET),
		.prot = record__u32(rec, PROT),
		.shared = record__u32(rec, MAP_FLAGS) & PERFLEDGER_MAP_SHARED,
		.file = files__use(tracker->files, rec),
	});
}

static void charge(struct tracker *tracker, struct task *thread, bool kept,
		   const struct record *rec)
{
	if (!tracker->start)
		return;
	if (!kept) {
		books__charge_other(tracker->books, rec);
		return;
	}
	cgroups__use(tracker->cgroups, record__u64(rec, CGROUP));
	books__charge(tracker->books, thread ? tasks__use(tracker->tasks, thread) : 0, rec);
}

static void on_thread_counts(struct tracker *tracker, const struct record *rec)
{
	struct task *thread = tasks__thread(tracker->tasks, rec);

	charge(tracker, thread, is_kept(tracker, thread->process, rec), rec);
}

/* With threads, their rows carry the cgroup, and reports sum them. */
static void on_cgroup_counts(struct tracker *tracker, const struct record *rec)
{
	if (!(tracker->flags & PERFLEDGER_SESSION_THREADS))
		charge(tracker, NULL,
		       cgroups__is_followed(tracker->cgroups, record__u64(rec, CGROUP)), rec);
}

static void on_cpu_counts(struct tracker *tracker, const struct record *rec)
{
	int cpu = record__u32(rec, CPU);

	if (record__u32(rec, CPU_FLAGS) & PERFLEDGER_CPU_DETACHED)
		g_array_append_val(tracker->chores.detached_cpus, cpu);
	if (tracker->start)
		books__add_cpu(tracker->books, rec);
}

static bool note_loss(struct tracker *tracker, enum loss_kind kind, uint64_t *known, uint64_t total)
{
	uint64_t amount = total - *known;

	*known = total;
	journal__lose(tracker->journal, kind, -1, amount);
	return amount;
}

static void on_status(struct tracker *tracker, const struct record *rec)
{
	struct chores *chores = &tracker->chores;

	tracker->time = record__u64(rec, TIME);
	chores->lost_tasks |= note_loss(tracker, LOSS_TASK_RECORDS, &tracker->lost_task,
					record__u64(rec, LOST_TASK));
	chores->lost_maps |= note_loss(tracker, LOSS_MMAP_RECORDS, &tracker->lost_mmap,
				       record__u64(rec, LOST_MMAP));
	chores->lost_cgroups |= note_loss(tracker, LOSS_CGROUP_RECORDS, &tracker->lost_cgroup,
					  record__u64(rec, LOST_CGROUP));
}

void tracker__handle(void *data, const struct record *rec)
{
	struct tracker *tracker = data;

	switch (rec->type) {
	case PERFLEDGER_A_TASK:
		on_task(tracker, rec);
		break;
	case PERFLEDGER_A_FORK:
		on_fork(tracker, rec);
		break;
	case PERFLEDGER_A_EXEC:
		on_exec(tracker, rec);
		break;
	case PERFLEDGER_A_RENAME:
		on_rename(tracker, rec);
		break;
	case PERFLEDGER_A_EXIT:
		tasks__exit(tracker->tasks, rec);
		break;
	case PERFLEDGER_A_MMAP:
		on_mmap(tracker, rec);
		break;
	case PERFLEDGER_A_CGROUP:
	case PERFLEDGER_A_CGROUP_MKDIR:
	case PERFLEDGER_A_CGROUP_RENAME:
	case PERFLEDGER_A_CGROUP_RMDIR:
		cgroups__update(tracker->cgroups, rec);
		break;
	case PERFLEDGER_A_THREAD_COUNTS:
		on_thread_counts(tracker, rec);
		break;
	case PERFLEDGER_A_CGROUP_COUNTS:
		on_cgroup_counts(tracker, rec);
		break;
	case PERFLEDGER_A_CPU_COUNTS:
		on_cpu_counts(tracker, rec);
		break;
	case PERFLEDGER_A_STATUS:
		on_status(tracker, rec);
		break;
	default:
		break;
	}
}

/* Parents are older than their children, so one pass finds whole lines of descent. */
void tracker__adopt_orphans(struct tracker *tracker)
{
	g_autoptr(GPtrArray) live = tasks__live_processes(tracker->tasks);
	g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);

	for (guint i = 0; follows_by_descent(tracker) && i < live->len; i++) {
		struct process *process = live->pdata[i];
		bool is_new = process->leader->key.start_time >= tracker->start;

		if (is_new ? g_hash_table_contains(followed, GUINT_TO_POINTER(process->parent_pid)) :
			     target__has_pid(tracker->target, process->pid))
			follow_late(tracker, process);
		if (process->followed)
			g_hash_table_add(followed, GUINT_TO_POINTER(process->pid));
	}
}

void tracker__forget_maps(struct tracker *tracker)
{
	g_autoptr(GPtrArray) live = tasks__live_processes(tracker->tasks);

	g_array_set_size(tracker->chores.unmapped_pids, 0);
	for (guint i = 0; i < live->len; i++)
		if (((struct process *)live->pdata[i])->followed)
			ask_for_maps(tracker, live->pdata[i]);
}

void tracker__retire(struct tracker *tracker)
{
	tasks__retire(tracker->tasks, tracker->time - MIN(tracker->time, THREAD_GRACE_NS));
	cgroups__retire(tracker->cgroups, tracker->time - MIN(tracker->time, CGROUP_GRACE_NS));
}
