// SPDX-License-Identifier: GPL-2.0
#include "record/db_export.h"

static struct db_export *to_db(struct machine_listener *listener)
{
	return (struct db_export *)listener;
}

static void mark_dirty(struct db_export *db, struct thread *thread)
{
	if (thread->db_is_dirty)
		return;
	thread->db_is_dirty = true;
	TAILQ_INSERT_TAIL(&db->dirty, thread, db_link);
}

static inline void use_thread(struct db_export *db, struct thread *thread)
{
	if (thread->db_part == db->outfile->part)
		return;
	db->nr_threads += !thread->db_part;
	thread->db_part = db->outfile->part;
	thread->db_interval = 0;
	thread->db_cgroup = 0;
	mark_dirty(db, thread);
}

/* In each part, the first process to need some arguments stores them, and the others refer to it. */
static uint64_t argv_owner(const struct db_export *db, const struct process *process)
{
	struct argv *argv = process->argv;

	if (!argv)
		return 0;
	if (argv->db_part != db->outfile->part) {
		argv->db_part = db->outfile->part;
		argv->db_process = process->leader->id;
	}
	return argv->db_process;
}

static struct process *found_parent(const struct db_export *db, const struct process *process)
{
	struct process *parent = threads__found_parent(db->machine->threads, process);

	return parent && parent->followed ? parent : NULL;
}

/* A tree needs the ancestors of a process that was found running, even if they never run. */
static void use_process(struct db_export *db, struct process *process)
{
	for (; process && process->leader->db_part != db->outfile->part;
	     process = found_parent(db, process)) {
		use_thread(db, process->leader);
		argv_owner(db, process);
	}
}

void db_export__use_thread(struct db_export *db, struct thread *thread)
{
	if (thread->process->leader->db_part != db->outfile->part)
		use_process(db, thread->process);
	use_thread(db, thread);
}

static void write_program(struct db_export *db, struct process *process)
{
	const struct thread *leader = process->leader;
	struct process *parent = found_parent(db, process);
	struct program_row row = {
		.process = leader->id,
		.found_parent = parent ? parent->leader->id : 0,
		.end = process->end,
		.wait_status = process->wait_status,
		.argv_of = argv_owner(db, process),
	};

	/* This is every child between its fork and its exec. A row would say nothing new of it. */
	if (leader->origin == THREAD_FORKED && row.argv_of == leader->parent_id &&
	    row.wait_status < 0 && process->end && process->end == leader->end &&
	    !process->db_has_row)
		return;

	if (row.argv_of == leader->id) {
		row.argv_of = 0;
		row.argv = process->argv->bytes;
		row.argv_len = process->argv->len;
		row.argv_cut = process->argv->nr_cut;
	}
	process->db_has_row = true;
	writer__put_program(db->outfile->writer, &row);
	use_process(db, parent);
}

static void write_thread(struct db_export *db, struct thread *thread)
{
	TAILQ_REMOVE(&db->dirty, thread, db_link);
	thread->db_is_dirty = false;
	writer__put_thread(db->outfile->writer, &(struct thread_row) {
		.id = thread->id,
		.process = thread->process->leader->id,
		.parent = thread->parent_id,
		.tid = thread->tid,
		.pid = thread->process->pid,
		.comm = thread->comm,
		.origin = thread->origin,
		.start = thread->start,
		.end = thread->end,
		.first_comm = thread->renamed ? thread->first_comm : NULL,
		.renamed = thread->renamed,
		.interval = thread->db_interval,
		.cgroup = thread->db_cgroup,
		.values = thread->db_values,
	});
	if (thread == thread->process->leader)
		write_program(db, thread->process);
}

void db_export__flush(struct db_export *db)
{
	while (!TAILQ_EMPTY(&db->dirty))
		write_thread(db, TAILQ_FIRST(&db->dirty));
	db_export__start(db);
}

void db_export__start(struct db_export *db)
{
	db->last_old_thread = threads__last_id(db->machine->threads);
}

static void on_thread_changed(struct machine_listener *listener, struct thread *thread)
{
	struct db_export *db = to_db(listener);

	if (thread->db_part == db->outfile->part)
		mark_dirty(db, thread);
}

static void on_thread_retired(struct machine_listener *listener, struct thread *thread)
{
	if (thread->db_is_dirty)
		write_thread(to_db(listener), thread);
}

static void write_cgroup(struct db_export *db, struct cgroup *cgroup)
{
	g_autofree char *path = cgroups__path(db->machine->cgroups, cgroup->id);

	cgroup->db_part = db->outfile->part;
	writer__put_cgroup(db->outfile->writer, &(struct cgroup_row) {
		.id = cgroup->id,
		.parent = cgroup->parent,
		.path = path,
		.created = cgroup->created,
		.removed = cgroup->removed,
	});
}

void db_export__cgroup(struct db_export *db, uint64_t id)
{
	struct cgroup *cgroup;

	while ((cgroup = cgroups__find(db->machine->cgroups, id)) &&
	       cgroup->db_part != db->outfile->part) {
		write_cgroup(db, cgroup);
		id = cgroup->parent;
	}
}

static void on_cgroup_changed(struct machine_listener *listener, struct cgroup *cgroup)
{
	struct db_export *db = to_db(listener);

	if (cgroup->db_part == db->outfile->part)
		write_cgroup(db, cgroup);
	else if (cgroup->db_part && cgroup->removed)	/* the part that has it is closed */
		db_export__cgroup(db, cgroup->id);
}

void db_export__write_file(struct db_export *db, struct dso *dso)
{
	const struct identity *identity = &dso->identity;

	dso->db_part = db->outfile->part;
	writer__put_file(db->outfile->writer, &(struct file_row) {
		.id = dso->file_id,
		.path = dso->path,
		.dev_major = dso->dev_major,
		.dev_minor = dso->dev_minor,
		.inode = dso->inode,
		.status = identity->status,
		.build_id = identity->build_id.len ? identity->build_id.bytes : NULL,
		.build_id_len = identity->build_id.len,
		.content_id = identity->has_content_id ? identity->content_id : NULL,
	});
}

/* These two are also called when a run that has failed cancels its reads, and has no writer. */
static void on_dso_identified(struct machine_listener *listener, struct dso *dso)
{
	struct db_export *db = to_db(listener);

	if (db->outfile->writer && dso->db_part == db->outfile->part)
		db_export__write_file(db, dso);
}

static void on_file_lost(struct machine_listener *listener)
{
	struct db_export *db = to_db(listener);

	if (db->outfile->writer)
		outfile__lose(db->outfile, LOSS_FILES, -1, 1);
}

void db_export__init(struct db_export *db, struct machine *machine, struct outfile *outfile)
{
	*db = (struct db_export) {
		.listener = {
			.thread_changed = on_thread_changed,
			.thread_retired = on_thread_retired,
			.cgroup_changed = on_cgroup_changed,
			.dso_identified = on_dso_identified,
			.file_lost = on_file_lost,
		},
		.machine = machine,
		.outfile = outfile,
	};
	TAILQ_INIT(&db->dirty);
}
