// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "base/error.h"
#include "store/argv.h"
#include "store/mapping_runs.h"
#include "store/output_db.h"
#include "store/rewrite.h"

#define BATCH_SIZE	(512 << 10)
#define BACKLOG_BATCHES	32
#define BACKLOG_BYTES	(4 << 20)

/* When the disk is slower than the intervals, up to this many share one sync. */
#define SYNC_INTERVALS_MAX 16

struct writer {
	struct counter_set *counters;
	void (*on_commit)(struct recording *rec, uint64_t interval, bool last, void *arg);
	void *arg;

	/* Only the caller uses these. */
	struct batch *batch;
	struct mapping_run *mappings;
	GString *json;
	uint64_t last_new_thread, nr_new_threads;
	uint64_t nr_intervals, nr_counts, nr_balances, nr_losses, nr_samples, nr_causes, nr_idle;
	int64_t clock_offset;
	bool late_rows;
	struct input_file *original;	/* set while it closes as a copy */
	GThread *thread;

	/* The thread owns these while there is a backlog, and the caller does otherwise. */
	struct output_db *out;
	uint64_t written_intervals;
	unsigned int unsynced_intervals;

	GMutex lock;		/* guards the fields below */
	GCond changed;
	GQueue backlog;		/* its head is being written */
	size_t backlog_bytes;
	struct batch *spare;
	unsigned int queued_intervals;
	bool closing;
	uint64_t size;
	GError *error;
};

static int commit(struct writer *writer, GError **err)
{
	uint64_t size;

	if (output_db__commit(writer->out, &size, err))
		return -1;
	writer->unsynced_intervals = 0;
	g_mutex_lock(&writer->lock);
	writer->size = size;
	g_mutex_unlock(&writer->lock);
	return 0;
}

static int call_back(struct writer *writer, bool last, GError **err)
{
	struct recording *rec;

	if (!writer->on_commit)
		return 0;
	rec = output_db__recording(writer->out, err);
	if (!rec)
		return -1;
	writer->on_commit(rec, writer->written_intervals, last, writer->arg);
	return 0;
}

static int write_batch(struct writer *writer, const struct batch *batch, bool behind, GError **err)
{
	if (output_db__write(writer->out, batch, err))
		return -1;
	if (!batch->ends_interval)
		return 0;
	writer->written_intervals++;
	if ((!behind || ++writer->unsynced_intervals >= SYNC_INTERVALS_MAX) && commit(writer, err))
		return -1;
	return call_back(writer, false, err);
}

static int write_end(struct writer *writer, GError **err)
{
	if (writer->original)
		return output_db__become_copy(writer->out, writer->original, err);
	if (writer->late_rows && output_db__assign_late_rows(writer->out, err))
		return -1;
	return commit(writer, err) ?: call_back(writer, true, err);
}

/* Called and returns with the lock held. */
static void write_head(struct writer *writer)
{
	struct batch *batch = g_queue_peek_head(&writer->backlog);
	bool failed = writer->error, behind;
	size_t size = batch->size;
	GError *err = NULL;

	writer->queued_intervals -= batch->ends_interval;
	behind = writer->queued_intervals;
	g_mutex_unlock(&writer->lock);

	if (!failed)
		write_batch(writer, batch, behind, &err);
	batch__reset(batch);

	g_mutex_lock(&writer->lock);
	batch__free(writer->spare);
	writer->spare = batch;
	if (err)
		writer->error = err;
	g_queue_pop_head(&writer->backlog);
	writer->backlog_bytes -= size;
	g_cond_broadcast(&writer->changed);
}

static void *run(void *data)
{
	struct writer *writer = data;

	g_mutex_lock(&writer->lock);
	while (writer->backlog.length || !writer->closing) {
		if (writer->backlog.length)
			write_head(writer);
		else
			g_cond_wait(&writer->changed, &writer->lock);
	}
	g_mutex_unlock(&writer->lock);

	/* No lock is needed now, since the caller is waiting for this thread to end. */
	if (!writer->error)
		write_end(writer, &writer->error);
	return NULL;
}

static void submit(struct writer *writer)
{
	mapping_run__end(writer->mappings, writer->batch);
	g_mutex_lock(&writer->lock);
	while (writer->backlog.length >= BACKLOG_BATCHES || writer->backlog_bytes >= BACKLOG_BYTES)
		g_cond_wait(&writer->changed, &writer->lock);
	writer->backlog_bytes += writer->batch->size;
	writer->queued_intervals += writer->batch->ends_interval;
	g_queue_push_tail(&writer->backlog, writer->batch);
	writer->batch = g_steal_pointer(&writer->spare) ?: batch__new();
	g_cond_broadcast(&writer->changed);
	g_mutex_unlock(&writer->lock);
}

static void end_row(struct writer *writer)
{
	if (writer->batch->size >= BATCH_SIZE)
		submit(writer);
}

#define add_row(writer, ...) batch__add((writer)->batch, __VA_ARGS__)

static void add_values(struct writer *writer, enum table_id table, const uint64_t *values)
{
	batch__append(writer->batch, table, values, writer->counters->nr_values * sizeof(*values));
}

static uint64_t blob(struct writer *writer, const uint8_t *bytes, size_t len)
{
	return batch__blob(writer->batch, len ? bytes : NULL, len);
}

static uint64_t text(struct writer *writer, const char *bytes)
{
	return bytes ? batch__text(writer->batch, bytes) : 0;
}

static int failure(struct writer *writer, GError **err)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);

	if (!writer->error)
		return 0;
	g_propagate_error(err, g_error_copy(writer->error));
	return -1;
}

static void free_writer(struct writer *writer)
{
	g_clear_pointer(&writer->out, output_db__free);
	g_clear_error(&writer->error);
	g_string_free(writer->json, TRUE);
	g_free(writer->mappings);
	batch__free(writer->batch);
	batch__free(writer->spare);
	counter_set__free(writer->counters);
	g_cond_clear(&writer->changed);
	g_mutex_clear(&writer->lock);
	g_free(writer);
}

/* The thread blocks all signals: the main thread handles them, and SIGPIPE becomes an error. */
static GThread *start_thread(struct writer *writer, GError **err)
{
	sigset_t all, old;
	GThread *thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	thread = g_thread_try_new("perfledger-io", run, writer, err);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (!thread)
		g_prefix_error(err, "cannot start writing within 'ulimit -v' and 'ulimit -u': ");
	return thread;
}

struct writer *writer__new(const char *path, const struct counter *counters,
			   unsigned int nr_counters, bool has_samples, GError **err)
{
	unsigned int nr_perf = nr_counters;
	struct writer *writer;

	while (nr_perf && counters[nr_perf - 1].stat)
		nr_perf--;
	if (nr_perf > COUNTERS_MAX)
		return fail_null(err, "%u counters are more than the %d allowed; ask for fewer",
				 nr_perf, COUNTERS_MAX);

	writer = g_new0(struct writer, 1);
	g_mutex_init(&writer->lock);
	g_cond_init(&writer->changed);
	writer->counters = counter_set__new(counters, nr_counters);
	writer->batch = batch__new();
	writer->json = g_string_new(NULL);
	writer->mappings = mapping_run__new();
	for (unsigned int i = 0; i < nr_counters; i++)
		add_row(writer, COUNTERS, counters, .id = i,
			.event = text(writer, counters[i].event), .grp = counters[i].group,
			.is_clock = counters[i].is_clock,
			.is_enabled_clock = counters[i].is_enabled_clock,
			.cpus = text(writer, counters[i].cpus), .is_stat = !!counters[i].stat);

	writer->out = output_db__new(path, writer->counters, has_samples, err);
	writer->thread = writer->out ? start_thread(writer, err) : NULL;
	if (!writer->thread)
		g_clear_pointer(&writer, free_writer);
	return writer;
}

int writer__publish(struct writer *writer, GError **err)
{
	submit(writer);
	g_mutex_lock(&writer->lock);
	while (writer->backlog.length)
		g_cond_wait(&writer->changed, &writer->lock);
	if (!writer->error)
		output_db__publish(writer->out, &writer->error);
	g_mutex_unlock(&writer->lock);
	return failure(writer, err);
}

void writer__on_commit(struct writer *writer,
		       void (*fn)(struct recording *rec, uint64_t interval, bool last, void *arg),
		       void *arg)
{
	writer->on_commit = fn;
	writer->arg = arg;
}

void writer__put_meta(struct writer *writer, const char *key, const char *value)
{
	add_row(writer, META, meta, .key = text(writer, key), .value = text(writer, value));
	end_row(writer);
}

uint64_t writer__interval(const struct writer *writer)
{
	return writer->nr_intervals + 1;
}

void writer__put_thread(struct writer *writer, const struct thread_row *row)
{
	static const uint64_t no_values[VALUES_MAX];

	add_row(writer, THREADS, threads, .id = row->id, .process = row->process,
		.parent = row->parent, .tid = row->tid, .pid = row->pid,
		.comm = text(writer, row->comm), .origin = row->origin, .start_ns = row->start,
		.end_ns = row->end, .first_comm = text(writer, row->first_comm),
		.renamed_ns = row->renamed, .interval = row->interval, .cgroup = row->cgroup);
	add_values(writer, TABLE_THREADS, row->interval ? row->values : no_values);
	if (row->interval == writer__interval(writer)) {
		writer->last_new_thread = MAX(writer->last_new_thread, row->id);
		writer->nr_new_threads++;
	}
	end_row(writer);
}

void writer__put_program(struct writer *writer, const struct program_row *row)
{
	GString *json = writer->json;

	if (row->argv)
		argv__to_json(json, row->argv, row->argv_len);
	add_row(writer, PROGRAMS, programs, .process = row->process,
		.found_parent = row->found_parent, .end_ns = row->end,
		.wait_status = row->wait_status + 1, .argv_of = row->argv_of,
		.argv = batch__blob(writer->batch, row->argv ? json->str : NULL, json->len),
		.argv_cut = row->argv_cut);
	end_row(writer);
}

void writer__put_cgroup(struct writer *writer, const struct cgroup_row *row)
{
	add_row(writer, CGROUPS, cgroups, .id = row->id, .parent = row->parent,
		.path = text(writer, row->path), .created_ns = row->created,
		.removed_ns = row->removed);
	end_row(writer);
}

void writer__put_file(struct writer *writer, const struct file_row *row)
{
	add_row(writer, FILES, files, .id = row->id, .path = text(writer, row->path),
		.dev_major = row->dev_major, .dev_minor = row->dev_minor, .inode = row->inode,
		.status = row->status, .build_id = blob(writer, row->build_id, row->build_id_len),
		.content_id = blob(writer, row->content_id, CONTENT_ID_SIZE));
	end_row(writer);
}

void writer__add_rename(struct writer *writer, uint64_t thread, uint64_t time, const char *old_comm)
{
	add_row(writer, RENAMES, renames, .thread = thread, .time_ns = time,
		.old_comm = text(writer, old_comm));
	end_row(writer);
}

void writer__add_mapping(struct writer *writer, const struct mapping_row *row)
{
	mapping_run__add(writer->mappings, row, writer->batch);
	end_row(writer);
}

void writer__put_binary(struct writer *writer, const struct binary_row *row)
{
	add_row(writer, BINARIES, binaries, .id = row->id, .path = text(writer, row->path),
		.kind = row->kind, .status = row->status,
		.build_id = blob(writer, row->build_id, row->build_id_len),
		.content_id = blob(writer, row->content_id, CONTENT_ID_SIZE));
	end_row(writer);
}

void writer__put_location(struct writer *writer, const struct location_row *row)
{
	add_row(writer, LOCATIONS, locations, .id = row->id, .binary = row->binary,
		.file_offset = row->offset, .resolved = row->resolved, .addr = row->addr,
		.symbol = row->symbol, .source = row->source, .line = row->line,
		.inlined_call = row->inlined_call, .function_addr = row->function_addr);
	end_row(writer);
}

void writer__add_symbol(struct writer *writer, const struct symbol_row *row)
{
	add_row(writer, SYMBOLS, symbols, .id = row->id, .binary = row->binary,
		.name = text(writer, row->name), .linkage_name = text(writer, row->linkage_name),
		.addr = row->addr, .size = row->size, .code_hash = row->code_hash,
		.source = row->source, .line = row->line);
	end_row(writer);
}

void writer__add_inlined_call(struct writer *writer, const struct inlined_call_row *row)
{
	add_row(writer, INLINED_CALLS, inlined_calls, .id = row->id, .caller = row->caller,
		.symbol = row->symbol, .source = row->source, .line = row->line);
	end_row(writer);
}

void writer__add_source(struct writer *writer, uint64_t id, const char *path)
{
	add_row(writer, SOURCES, sources, .id = id, .path = text(writer, path));
	end_row(writer);
}

void writer__add_frame(struct writer *writer, uint64_t id, uint64_t caller, uint64_t location)
{
	add_row(writer, FRAMES, frames, .id = id, .caller = caller, .location = location);
	end_row(writer);
}

static void end_interval_row(struct writer *writer, uint64_t *nr_rows)
{
	++*nr_rows;
	writer->late_rows = true;
	end_row(writer);
}

void writer__add_counts(struct writer *writer, uint64_t thread, uint64_t cgroup,
			const uint64_t *values)
{
	writer__add_cpu_counts(writer, NO_CPU, thread, cgroup, values);
}

void writer__add_cpu_counts(struct writer *writer, int cpu, uint64_t thread, uint64_t cgroup,
			    const uint64_t *values)
{
	add_row(writer, COUNTS, counts, .interval = writer__interval(writer), .thread = thread,
		.cgroup = cgroup, .cpu = cpu + 1);
	add_values(writer, TABLE_COUNTS, values);
	end_interval_row(writer, &writer->nr_counts);
}

void writer__add_balance(struct writer *writer, enum balance_kind kind, const uint64_t *values)
{
	writer__add_cpu_balance(writer, NO_CPU, kind, values);
}

void writer__add_cpu_balance(struct writer *writer, int cpu, unsigned int kind,
			     const uint64_t *values)
{
	add_row(writer, BALANCES, balances, .interval = writer__interval(writer), .kind = kind,
		.cpu = cpu + 1);
	add_values(writer, TABLE_BALANCES, values);
	end_interval_row(writer, &writer->nr_balances);
}

void writer__add_loss(struct writer *writer, enum loss_kind kind, int cpu, uint64_t amount)
{
	if (!amount)
		return;
	add_row(writer, LOSSES, losses, .interval = writer__interval(writer), .kind = kind,
		.cpu = cpu, .amount = amount);
	end_interval_row(writer, &writer->nr_losses);
}

void writer__add_samples(struct writer *writer, const struct sample_row *row)
{
	add_row(writer, SAMPLES, samples, .interval = writer__interval(writer),
		.thread = row->thread, .cgroup = row->cgroup, .frame = row->frame,
		.count = row->count, .period = row->period, .stack_end = row->stack_end,
		.profile = row->profile);
	end_interval_row(writer, &writer->nr_samples);
}

void writer__add_cause(struct writer *writer, const struct cause_row *row)
{
	add_row(writer, CAUSES, causes, .interval = writer__interval(writer), .thread = row->thread,
		.cgroup = row->cgroup, .cause = row->cause, .state = row->state,
		.by_tid = row->by_tid, .by_pid = row->by_pid, .by_name = text(writer, row->by_name),
		.by_cgroup = row->by_cgroup, .count = row->count, .duration = row->duration);
	end_interval_row(writer, &writer->nr_causes);
}

void writer__add_idle_thread(struct writer *writer, uint64_t thread, uint64_t cgroup,
			     enum wait_state state)
{
	add_row(writer, IDLE_THREADS, idle_threads, .interval = writer__interval(writer),
		.thread = thread, .cgroup = cgroup, .state = state);
	end_interval_row(writer, &writer->nr_idle);
}

int writer__check_path(struct writer *writer, GError **err)
{
	return output_db__check_path(writer->out, err);
}

void writer__set_clock_offset(struct writer *writer, int64_t offset)
{
	writer->clock_offset = offset;
}

int writer__commit(struct writer *writer, uint64_t start, uint64_t end, GError **err)
{
	add_row(writer, INTERVALS, intervals, .id = ++writer->nr_intervals, .start_ns = start,
		.end_realtime_ns = writer->clock_offset ? end + writer->clock_offset : 0,
		.end_ns = end, .last_count = writer->nr_counts, .last_balance = writer->nr_balances,
		.last_loss = writer->nr_losses, .last_sample = writer->nr_samples,
		.last_cause = writer->nr_causes, .last_idle_thread = writer->nr_idle,
		.last_new_thread = writer->last_new_thread, .nr_new_threads = writer->nr_new_threads);
	writer->nr_new_threads = 0;
	writer->late_rows = false;
	writer->batch->ends_interval = true;
	submit(writer);
	return failure(writer, err) ?: writer__check_path(writer, err);
}

uint64_t writer__size(struct writer *writer)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);

	return writer->size;
}

int writer__close(struct writer *writer, GError **err)
{
	int ret;

	if (writer->late_rows && !writer->nr_intervals)
		writer__commit(writer, 0, 0, NULL);
	if (!writer->original)
		writer__put_meta(writer, META_COMPLETE, "1");
	submit(writer);

	g_mutex_lock(&writer->lock);
	writer->closing = true;
	g_cond_broadcast(&writer->changed);
	g_mutex_unlock(&writer->lock);
	g_thread_join(writer->thread);

	ret = failure(writer, err);
	free_writer(writer);
	return ret;
}

int writer__close_as_copy(struct writer *writer, struct input_file *original, GError **err)
{
	writer->original = original;
	return writer__close(writer, err);
}
