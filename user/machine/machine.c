// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>

#include "base/units.h"
#include "machine/callchain.h"

/*
 * A program is still charged for a moment after the event of the exec that ends it, and a cgroup
 * can be removed while its last task is still exiting. So both are kept for a while.
 */
#define THREAD_GRACE_NS	(250 * NSEC_PER_MSEC)
#define CGROUP_GRACE_NS	(2 * NSEC_PER_SEC)

#define ROOT_CGROUP	1

int machine__init(struct machine *machine, const struct machine_config *config,
		  struct machine_listener *listener, GError **err)
{
	*machine = (struct machine){ .config = *config };
	if (config->samples) {
		machine->copies = copies__new(err);
		if (!machine->copies)
			return -1;
	}
	machine->threads = threads__new(listener);
	machine->cgroups = cgroups__new(listener, config->target->cgroups);
	machine->files = files__new(listener, machine->copies);
	machine->dsos = dsos__new(listener, machine->files, machine->copies);
	machine->unmapped_pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	if (config->samples) {
		machine->moved_text = moved_text__new(machine->threads, machine->copies);
		machine->kernel = dso__get(dsos__kernel(machine->dsos, NULL, false));
		machine->unknown = dsos__new_unknown(machine->dsos, "[unknown]");
		machine->guest = dsos__new_unknown(machine->dsos, "[guest]");
	}
	return 0;
}

void machine__exit(struct machine *machine)
{
	g_clear_pointer(&machine->moved_text, moved_text__free);
	g_clear_pointer(&machine->guest, dso__put);
	g_clear_pointer(&machine->unknown, dso__put);
	g_clear_pointer(&machine->kernel, dso__put);
	g_clear_pointer(&machine->unmapped_pids, g_array_unref);
	g_clear_pointer(&machine->dsos, dsos__free);
	g_clear_pointer(&machine->files, files__free);
	g_clear_pointer(&machine->cgroups, cgroups__free);
	g_clear_pointer(&machine->threads, threads__free);
	g_clear_pointer(&machine->copies, copies__free);
}

static void request_maps(struct machine *machine, const struct process *process)
{
	if (machine->config.maps)
		g_array_append_val(machine->unmapped_pids, process->pid);
}

/* Starts to follow a process whose earlier mappings were not kept. */
static void follow_late(struct machine *machine, struct process *process)
{
	if (process->followed)
		return;
	process->followed = true;
	request_maps(machine, process);
}

static bool follows_by_descent(const struct machine *machine)
{
	enum scope scope = machine->config.target->scope;

	return scope == SCOPE_COMMAND || scope == SCOPE_PID;
}

/* Whether the run follows what @process, or NULL, does in @cgroup. If so, it follows the process. */
static inline bool follows(struct machine *machine, struct process *process, uint64_t cgroup)
{
	if (follows_by_descent(machine))
		return process && process->followed;
	if (machine->config.target->cgroups->len && !cgroups__is_followed(machine->cgroups, cgroup))
		return false;
	if (process)
		follow_late(machine, process);
	return true;
}

/* With -t, the mappings of the whole process are kept, but only some threads are measured. */
static bool measures(const struct machine *machine, const struct thread *thread)
{
	const struct target *target = machine->config.target;

	return !target->tids->len || (thread && target__has_tid(target, thread->tid) &&
				      (!machine->start || thread->key.start_time < machine->start));
}

static bool follows_child(struct machine *machine, const struct process *parent, uint64_t cgroup)
{
	if (follows_by_descent(machine))
		return parent && parent->followed;
	return cgroups__is_followed(machine->cgroups, cgroup);
}

/* From now on, samples with its tid are this thread's. */
static void index_for_samples(struct machine *machine, struct thread *thread, uint64_t cgroup)
{
	if (!machine->config.samples)
		return;
	thread->cgroup = cgroup;
	threads__index_tid(machine->threads, thread);
}

static void process_task(struct machine *machine, const struct source_event *event,
			 struct event_context *context)
{
	const struct target *target = machine->config.target;
	struct thread *thread = threads__task(machine->threads, event);

	/* Only at the start, since the pid may later be reused. */
	if (!machine->start && target->scope == SCOPE_PID &&
	    target__has_pid(target, thread->process->pid))
		follow_late(machine, thread->process);
	index_for_samples(machine, thread, event->task.cgroup);
	context->thread = thread;
	context->followed = follows(machine, thread->process, event->task.cgroup);
}

static void process_fork(struct machine *machine, const struct source_event *event,
			 struct event_context *context)
{
	struct process *parent;
	struct thread *thread = threads__fork(machine->threads, event, &parent);
	struct process *process = thread->process;

	index_for_samples(machine, thread, event->task.cgroup);
	if (parent && parent != process && !process->has_maps) {
		maps__put(process->maps);
		process->maps = maps__get(parent->maps);
		process->has_maps = parent->has_maps;
	}
	if (parent && parent->followed)
		context->parent = parent->leader;

	if (thread == process->leader && !machine->config.target->tids->len &&
	    follows_child(machine, parent, event->task.cgroup)) {
		if (context->parent)
			process->followed = true;
		else
			follow_late(machine, process);
	}
	context->thread = thread;
	context->followed = process->followed;
}

/* The child that becomes the command was forked before the session, and has been waiting. */
static bool starts_command(const struct machine *machine, const struct thread *thread)
{
	const struct target *target = machine->config.target;

	return target->scope == SCOPE_COMMAND && thread->key.start_time < machine->start &&
	       target__has_pid(target, thread->process->pid);
}

static void process_exec(struct machine *machine, const struct source_event *event,
			 struct event_context *context)
{
	struct process *old;
	struct thread *thread = threads__exec(machine->threads, event, &old);

	index_for_samples(machine, thread, event->task.cgroup);
	/* Whoever shared the old mappings need not copy them at its next mmap. */
	if (old)
		g_clear_pointer(&old->maps, maps__put);
	if (old && old->followed)
		context->parent = old->leader;

	context->thread = thread;
	context->followed = follows_child(machine, old, event->task.cgroup) ||
			    starts_command(machine, thread);
	thread->process->followed |= context->followed;
	thread->process->has_maps = thread->process->followed;
}

static void process_comm(struct machine *machine, const struct source_event *event,
			 struct event_context *context)
{
	struct thread *thread = threads__findnew(machine->threads, &event->task.thread, event->time);

	context->thread = thread;
	context->followed = thread->process->followed;
	context->renamed_again = thread->renamed;
	memcpy(context->old_comm, thread->comm, COMM_SIZE);
	threads__rename(machine->threads, thread, event);
}

static void process_exit(struct machine *machine, const struct source_event *event,
			 struct event_context *context)
{
	struct thread *thread = threads__exit(machine->threads, event);
	struct process *process = thread->process;

	/* As at exec, unless samples may be waiting for a dump. */
	if (process->maps && thread == process->leader && !machine->unmapped_pids->len &&
	    !process__is_live(process))
		g_clear_pointer(&process->maps, maps__put);
	context->thread = thread;
	context->followed = process->followed;
}

static void add_map(struct process *process, const struct source_event *event, struct dso *dso)
{
	const struct mmap_event *mmap = &event->mmap;

	process->has_maps |= event->synthesized;
	/* If a dump differs from what we know, the queue will tell us since when. */
	if (event->synthesized && maps__find(process->maps, mmap->addr) &&
	    maps__find(process->maps, mmap->addr + mmap->len - 1))
		return;
	maps__insert(&process->maps, mmap->addr, mmap->len, mmap->offset, dso);
}

/* Do not wait for a sample: by then, the process's /tmp may be gone. */
static void expect_generated_code(struct machine *machine, struct process *process,
				  const struct mmap_event *mmap)
{
	/* Every program has special mappings, such as [vsyscall]. */
	if (!mmap->inode && mmap->path && g_str_has_prefix(mmap->path, "[v"))
		return;
	machine__jit_dso(machine, process);
	if (mmap->token && mmap__is_jitdump(mmap))
		files__take_jitdump(machine->files, mmap, process->jit);
}

static void process_mmap(struct machine *machine, const struct source_event *event,
			 struct event_context *context)
{
	const struct mmap_event *mmap = &event->mmap;
	struct process *process = threads__find_process(machine->threads, mmap->pid, mmap->exec_id);
	bool is_sampled = machine->config.samples && (mmap->prot & PROT_EXEC);
	bool is_code = is_sampled && !mmap__is_memory(mmap);

	/* A process that has left the cgroup stays followed, as it may return with this mapping. */
	context->followed = (process && process->followed) || follows(machine, process, mmap->cgroup);
	if (!process || !context->followed) {
		files__touch(machine->files, mmap->token);
		return;
	}
	context->thread = process->leader;
	context->dso = dsos__findnew(machine->dsos, mmap, is_code);
	if (!is_sampled)
		return;
	moved_text__notice(machine->moved_text, process, event, !is_code);
	add_map(process, event, is_code ? context->dso : NULL);
	if (!is_code)
		expect_generated_code(machine, process, mmap);
}

static void process_thread_counts(struct machine *machine, const struct counts_event *counts,
				  struct event_context *context)
{
	struct thread *thread = threads__findnew(machine->threads, &counts->thread, 0);

	/* Counts may be those of an earlier owner of the tid, so they only fill a gap in the index. */
	if (machine->config.samples) {
		thread->cgroup = counts->cgroup;
		if (!threads__find_by_tid(machine->threads, thread->tid))
			threads__index_tid(machine->threads, thread);
	}
	context->thread = thread;
	context->followed = follows(machine, thread->process, counts->cgroup) &&
			    measures(machine, thread);
}

/* On cgroup v2, perf puts every task in the root until some controller has been enabled. */
static uint64_t cgroup_of_sample(struct machine *machine, const struct sample_event *sample,
				 const struct thread *thread)
{
	machine->perf_knows_cgroups |= sample->cgroup > ROOT_CGROUP;
	if (machine->perf_knows_cgroups || !thread || !thread->cgroup)
		return sample->cgroup;
	machine->sample_cgroups_lag |= thread->cgroup != ROOT_CGROUP;
	return thread->cgroup;
}

static void process_sample(struct machine *machine, const struct sample_event *sample,
			   struct event_context *context)
{
	struct thread *thread = threads__find_by_tid(machine->threads, sample->tid);

	/* The tid has been reused, and the event that would have told us was lost. */
	if (thread && thread->process->pid != sample->pid)
		thread = NULL;
	context->thread = thread;
	context->cgroup = cgroup_of_sample(machine, sample, thread);
	context->followed = sample->tid && measures(machine, thread) &&
			    follows(machine, thread ? thread->process : NULL, context->cgroup);
}

static void process_lost(struct machine *machine, enum loss_kind kind)
{
	machine->lost_tasks |= kind == LOSS_TASK_RECORDS;
	machine->lost_maps |= kind == LOSS_MMAP_RECORDS;
	machine->lost_cgroups |= kind == LOSS_CGROUP_RECORDS;
	/* Any address may now mean something else, and no name is better than a wrong one. */
	if (machine->config.samples && (kind == LOSS_TASK_RECORDS || kind == LOSS_MMAP_RECORDS))
		threads__drop_maps(machine->threads);
}

void machine__process_event(struct machine *machine, const struct source_event *event,
			    struct event_context *context)
{
	*context = (struct event_context){};

	switch (event->type) {
	case EVENT_TASK:
		process_task(machine, event, context);
		break;
	case EVENT_FORK:
		process_fork(machine, event, context);
		break;
	case EVENT_EXEC:
		process_exec(machine, event, context);
		break;
	case EVENT_COMM:
		process_comm(machine, event, context);
		break;
	case EVENT_EXIT:
		process_exit(machine, event, context);
		break;
	case EVENT_ARGV:
		threads__set_argv(machine->threads, event);
		break;
	case EVENT_MMAP:
		process_mmap(machine, event, context);
		break;
	case EVENT_KERNEL_MAP:
		context->dso = dsos__kernel(machine->dsos, event->kernel_map.module, true);
		context->followed = true;
		break;
	case EVENT_CGROUP:
	case EVENT_CGROUP_MKDIR:
	case EVENT_CGROUP_RENAME:
	case EVENT_CGROUP_RMDIR:
		cgroups__process_event(machine->cgroups, event);
		context->followed = event->type == EVENT_CGROUP_MKDIR &&
				    follows(machine, NULL, event->cgroup.id);
		break;
	case EVENT_THREAD_COUNTS:
		process_thread_counts(machine, &event->counts, context);
		break;
	case EVENT_CGROUP_COUNTS:
		context->followed = follows(machine, NULL, event->counts.cgroup);
		break;
	case EVENT_WAIT_CAUSE:
		if (event->cause.thread.key.tid)
			context->thread = threads__findnew(machine->threads, &event->cause.thread, 0);
		context->followed = follows(machine, context->thread ? context->thread->process : NULL,
					    event->cause.cgroup);
		break;
	case EVENT_SAMPLE:
		process_sample(machine, &event->sample, context);
		break;
	case EVENT_LOST:
		process_lost(machine, event->lost.kind);
		break;
	case EVENT_STATUS:
		machine->time = event->time;
		break;
	default:
		break;
	}
}

void machine__retire(struct machine *machine)
{
	threads__retire(machine->threads, machine->time - MIN(machine->time, THREAD_GRACE_NS));
	cgroups__retire(machine->cgroups, machine->time - MIN(machine->time, CGROUP_GRACE_NS));
}

/*
 * Follows the descendants whose births were lost. Parents are older than their children, so one
 * pass finds whole lines of descent.
 */
static void follow_missed_descendants(struct machine *machine)
{
	g_autoptr(GPtrArray) live = threads__live_processes(machine->threads);
	g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < live->len; i++) {
		struct process *process = live->pdata[i];
		bool is_new = process->leader->key.start_time >= machine->start;

		if (is_new ? g_hash_table_contains(followed, GUINT_TO_POINTER(process->parent_pid)) :
			     target__has_pid(machine->config.target, process->pid))
			follow_late(machine, process);
		if (process->followed)
			g_hash_table_add(followed, GUINT_TO_POINTER(process->pid));
	}
}

void machine__request_all_maps(struct machine *machine)
{
	g_autoptr(GPtrArray) live = threads__live_processes(machine->threads);

	g_array_set_size(machine->unmapped_pids, 0);
	for (guint i = 0; i < live->len; i++)
		if (((struct process *)live->pdata[i])->followed)
			request_maps(machine, live->pdata[i]);
}

int machine__resync(struct machine *machine, struct source *source, GError **err)
{
	uint64_t time = source__now(source);

	if (machine->lost_cgroups) {
		if (source__dump(source, DUMP_CGROUPS, 0, err))
			return -1;
		cgroups__sweep(machine->cgroups, time);
	}
	if (machine->lost_tasks) {
		if (source__dump(source, DUMP_TASKS, 0, err))
			return -1;
		threads__sweep(machine->threads, time);
		threads__link_found(machine->threads);
		if (follows_by_descent(machine))
			follow_missed_descendants(machine);
	}
	if (machine->lost_tasks || machine->lost_maps)
		machine__request_all_maps(machine);

	machine->lost_tasks = false;
	machine->lost_maps = false;
	machine->lost_cgroups = false;
	return 0;
}
