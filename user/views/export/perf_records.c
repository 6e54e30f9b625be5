// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <sys/mman.h>

#include "base/tuples.h"
#include "views/export/perf_records.h"

/* perf's own type of record, after which a reader may sort and use the records so far. */
#define PERF_RECORD_FINISHED_ROUND 68
/* The size of a record has 16 bits. A callchain also holds the markers of its contexts. */
#define CALLCHAIN_MAX 8000

/* What the reader knows of a tid. */
struct known_thread {
	uint64_t id;
	uint32_t pid;
};

struct record_writer {
	struct perf_records *records;
	FILE *out;
	GByteArray *body;	/* of the next record */
	GArray *callchain;
	GHashTable *threads;	/* by tid */
	GHashTable *processes;	/* pid -> the id of the process that has it now */
	GHashTable *mapped;	/* by process and struct perf_map */
	size_t interval;
	uint64_t time;
	GError *error;
};

void perf_bytes__add_text(GByteArray *bytes, const char *text)
{
	static const guint8 zeros[8];
	size_t len = strnlen(text, PATH_MAX - 1);

	g_byte_array_append(bytes, (const guint8 *)text, len);
	g_byte_array_append(bytes, zeros, 8 - len % 8);
}

static void write_record(struct record_writer *writer, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { type, misc, sizeof(header) + writer->body->len };

	if (writer->out) {
		fwrite(&header, sizeof(header), 1, writer->out);
		fwrite(writer->body->data, 1, writer->body->len, writer->out);
	}
	writer->records->size += header.size;
	g_byte_array_set_size(writer->body, 0);
}

/* With attr.sample_id_all, the kernel's other records end with some fields of a sample. */
static void write_with_id(struct record_writer *writer, uint32_t type, uint16_t misc, uint32_t pid,
			  uint32_t tid)
{
	perf_bytes__add(writer->body, uint32_t, pid, tid);
	perf_bytes__add(writer->body, uint64_t, writer->time);
	write_record(writer, type, misc);
}

/* A fork makes perf forget an earlier thread with this tid. */
static void write_fork(struct record_writer *writer, const struct thread *thread)
{
	uint32_t parent = thread->tid == thread->pid ? 0 : thread->pid;

	perf_bytes__add(writer->body, uint32_t, thread->pid, parent, thread->tid, parent);
	perf_bytes__add(writer->body, uint64_t, writer->time);
	write_with_id(writer, PERF_RECORD_FORK, 0, thread->pid, thread->tid);
}

static void name_thread(struct record_writer *writer, const struct thread *thread, bool is_exec)
{
	bool is_new;
	struct known_thread *known =
		tuples__get(writer->threads, TUPLE(thread->tid), sizeof(*known), &is_new);

	if (!is_new && !is_exec && known->id == thread->id)
		return;
	if (thread->tid != thread->pid || (!is_new && known->pid != thread->pid))
		write_fork(writer, thread);
	*known = (struct known_thread){ thread->id, thread->pid };

	perf_bytes__add(writer->body, uint32_t, thread->pid, thread->tid);
	perf_bytes__add_text(writer->body, comm__label(thread->comm));
	write_with_id(writer, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, thread->pid,
		      thread->tid);
}

static void name_process(struct record_writer *writer, const struct thread *thread)
{
	bool is_new;
	uint64_t *current = tuples__get(writer->processes, TUPLE(thread->pid), sizeof(*current), &is_new);
	struct thread leader;

	if ((!is_new && *current == thread->process) || writer->error)
		return;
	*current = thread->process;
	if (recording__thread(writer->records->export->query.rec, thread->process, &leader,
			      &writer->error))
		return;
	/* The leader's row may have been lost. */
	leader.pid = thread->pid;
	leader.tid = thread->pid;
	name_thread(writer, &leader, !is_new);
}

/* perf moves the kernel's symbols by the distance from the named one to the map's offset. */
static void write_kernel_map(struct record_writer *writer, const struct perf_map *map)
{
	bool is_module = strcmp(map->path, PERF_KERNEL_PATH) != 0;

	perf_bytes__add(writer->body, uint32_t, -1, 0);
	perf_bytes__add(writer->body, uint64_t, map->start, map->len, is_module ? 0 : map->start);
	perf_bytes__add_text(writer->body, is_module ? map->path : PERF_KERNEL_PATH "_stext");
	write_with_id(writer, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, -1, 0);
}

static void write_user_map(struct record_writer *writer, const struct perf_map *map, uint32_t pid)
{
	perf_bytes__add(writer->body, uint32_t, pid, pid);
	/* The zeros are the device, the inode and its generation. */
	perf_bytes__add(writer->body, uint64_t, map->start, map->len, map->offset, 0, 0, 0);
	perf_bytes__add(writer->body, uint32_t, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	perf_bytes__add_text(writer->body, map->path);
	write_with_id(writer, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, pid, pid);
}

/* Writes the mapping that has @location, unless the reader has it already. */
static const struct perf_address *map_code(struct record_writer *writer, const struct thread *thread,
					   const struct profile_location *location)
{
	const struct perf_address *address = perf_maps__find(writer->records->maps, location);
	bool is_new = false;

	writer->records->has_kernel |= address->in_kernel;
	if (address->map)
		tuples__get(writer->mapped,
			    TUPLE(address->in_kernel ? 0 : thread->process, WORD(address->map)), 0, &is_new);
	if (is_new && address->in_kernel)
		write_kernel_map(writer, address->map);
	else if (is_new)
		write_user_map(writer, address->map, thread->pid);
	return address;
}

/* A caller's address is the last byte of its call, which names it rightly even if it never returns. */
static void make_callchain(struct record_writer *writer, const struct profile_sample *sum)
{
	const struct profile_frame *frame = sum->frame;
	GArray *chain = g_array_set_size(writer->callchain, 0);
	uint64_t context = 0;

	for (; frame && chain->len < CALLCHAIN_MAX; frame = frame->caller) {
		const struct perf_address *address = map_code(writer, &sum->task->thread, frame->location);
		uint64_t next = address->in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (next != context)
			g_array_append_val(chain, next);
		context = next;
		g_array_append_val(chain, address->ip);
	}
	writer->records->cut_stacks += frame != NULL;
}

static void write_sample(const struct single_sample *sample, void *arg)
{
	const struct thread *thread = &sample->sum->task->thread;
	const struct perf_address *address;
	struct record_writer *writer = arg;

	if (writer->records->size && sample->interval != writer->interval)
		write_record(writer, PERF_RECORD_FINISHED_ROUND, 0);
	writer->interval = sample->interval;
	writer->time = sample->time;
	name_process(writer, thread);
	name_thread(writer, thread, false);
	address = map_code(writer, thread, sample->sum->frame->location);
	if (writer->records->has_callers)
		make_callchain(writer, sample->sum);

	perf_bytes__add(writer->body, uint64_t, address->ip);
	perf_bytes__add(writer->body, uint32_t, thread->pid, thread->tid);
	perf_bytes__add(writer->body, uint64_t, sample->time, sample->period);
	if (writer->records->has_callers) {
		perf_bytes__add(writer->body, uint64_t, writer->callchain->len);
		g_byte_array_append(writer->body, (const guint8 *)writer->callchain->data,
				    writer->callchain->len * sizeof(uint64_t));
	}
	write_record(writer, PERF_RECORD_SAMPLE,
		     address->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
}

int perf_records__write(struct perf_records *records, FILE *out, GError **err)
{
	g_autoptr(GHashTable) threads = tuples__new(), processes = tuples__new(), mapped = tuples__new();
	g_autoptr(GArray) callchain = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autoptr(GByteArray) body = g_byte_array_sized_new(UINT16_MAX);
	struct record_writer writer = {
		records, out, body, callchain, threads, processes, .mapped = mapped
	};
	int ret;

	records->size = 0;
	records->cut_stacks = 0;
	ret = single_samples__each(records->samples, records->export, write_sample, &writer, err);
	if (writer.error) {
		g_propagate_error(ret ? NULL : err, writer.error);
		return -1;
	}
	if (records->lost_samples) {
		perf_bytes__add(body, uint64_t, records->lost_samples);
		write_with_id(&writer, PERF_RECORD_LOST_SAMPLES, 0, 0, 0);
	}
	/* This also keeps the section from being empty, which perf takes for an unfinished file. */
	write_record(&writer, PERF_RECORD_FINISHED_ROUND, 0);
	return ret;
}
