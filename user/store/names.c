// SPDX-License-Identifier: GPL-2.0
/* Looks up the cgroups, threads and files that a recording's rows refer to by id. */
#include <string.h>

#include "store/reader.h"

/* A recording can have millions of threads, so they go through a direct-mapped cache. */
#define THREAD_SLOTS	(1 << 16)
#define READ_AHEAD	64

struct cached_thread {
	struct thread thread;
	unsigned int generation;
	unsigned int input;
	bool ended;
};

struct cgroup_node {
	struct cgroup cgroup;
	bool described;
	guint visit;
};

static struct cgroup_node *cgroup_node(struct recording *rec, uint64_t id)
{
	struct cgroup_node *node = g_hash_table_lookup(rec->cgroups, &id);

	if (!node) {
		node = g_new0(struct cgroup_node, 1);
		node->cgroup.id = id;
		g_hash_table_insert(rec->cgroups, &node->cgroup.id, node);
	}
	return node;
}

const struct cgroup *recording__cgroup(struct recording *rec, uint64_t id)
{
	return &cgroup_node(rec, id)->cgroup;
}

const GPtrArray *recording__cgroups(const struct recording *rec)
{
	return rec->described_cgroups;
}

static int add_cgroup(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct recording *rec = arg;
	struct cgroup_node *node = cgroup_node(rec, column_u64(row, COL(cgroups, id)));
	struct cgroup *cgroup = &node->cgroup;

	if (column_u64(row, COL(cgroups, parent)))
		cgroup->parent = recording__cgroup(rec, column_u64(row, COL(cgroups, parent)));
	cgroup->path = column_text(row, COL(cgroups, path), rec->strings) ?: cgroup->path;
	cgroup->created = column_u64(row, COL(cgroups, created_ns)) ?: cgroup->created;
	cgroup->removed = column_u64(row, COL(cgroups, removed_ns)) ?: cgroup->removed;
	if (!node->described)
		g_ptr_array_add(rec->described_cgroups, node);
	node->described = true;
	return 0;
}

/* Walks up from each cgroup until it meets a visited one. Meeting its own walk is a cycle. */
static bool has_cycle(const GPtrArray *nodes)
{
	for (guint i = 0; i < nodes->len; i++)
		((struct cgroup_node *)nodes->pdata[i])->visit = 0;
	for (guint i = 0; i < nodes->len; i++) {
		struct cgroup_node *node = nodes->pdata[i];

		for (; node && node->described && !node->visit; node = (void *)node->cgroup.parent)
			node->visit = i + 1;
		if (node && node->visit == i + 1)
			return true;
	}
	return false;
}

static int compare_cgroups(const void *a, const void *b)
{
	uint64_t x = (*(struct cgroup **)a)->id, y = (*(struct cgroup **)b)->id;

	return (x > y) - (x < y);
}

int recording__load_cgroups(struct recording *rec, GError **err)
{
	for (guint i = 0; i < rec->inputs->len; i++) {
		if (input_file__scan_all(input_at(rec, i), TABLE_CGROUPS, add_cgroup, rec, err))
			return -1;
		if (has_cycle(rec->described_cgroups))
			return input_file__damaged(input_at(rec, i), "a cgroup is its own ancestor",
						   err);
	}
	g_ptr_array_sort(rec->described_cgroups, compare_cgroups);
	return 0;
}

static struct cached_thread *thread_slot(struct recording *rec, uint64_t id)
{
	return &rec->threads[id % THREAD_SLOTS];
}

static struct cached_thread *cached_thread(struct recording *rec, uint64_t id)
{
	struct cached_thread *slot = thread_slot(rec, id);

	return slot->thread.id == id && slot->generation == rec->generation ? slot : NULL;
}

struct thread_read {
	struct recording *rec;
	unsigned int input;
};

static int cache_thread(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	const struct thread_read *read = arg;
	uint64_t id = column_u64(row, COL(threads, id));
	struct cached_thread *slot = cached_thread(read->rec, id);

	if (slot && slot->input >= read->input)
		return 0;
	*thread_slot(read->rec, id) = (struct cached_thread){
		.thread = {
			.id = id,
			.process = column_u64(row, COL(threads, process)) ?: id,
			.tid = column_u64(row, COL(threads, tid)),
			.pid = column_u64(row, COL(threads, pid)),
			.comm = column_text(row, COL(threads, comm), read->rec->strings),
		},
		.generation = read->rec->generation,
		.input = read->input,
		.ended = column_u64(row, COL(threads, end_ns)),
	};
	return 0;
}

static int64_t read_threads(struct recording *rec, unsigned int input, int64_t id, int ahead,
			    GError **err)
{
	return input_file__scan(input_at(rec, input), TABLE_THREADS, id,
				MIN(id, INT64_MAX - ahead) + ahead, cache_thread,
				&(struct thread_read){ rec, input }, err);
}

/* Prefers the latest file that has the thread, since that has its latest name. */
static int find_thread(struct recording *rec, uint64_t id, GError **err)
{
	struct cached_thread *slot = cached_thread(rec, id);
	unsigned int last = rec->inputs->len - 1;

	/* Ids are mostly looked up in ascending order, so read ahead. */
	if (!slot && read_threads(rec, rec->current_input, id,
				  cached_thread(rec, id - 1) ? READ_AHEAD : 0, err) < 0)
		return -1;
	for (unsigned int input = last + 1; input--;) {
		slot = cached_thread(rec, id);
		if (slot && (slot->ended || slot->input >= input))
			break;
		if (read_threads(rec, input, id, 0, err) < 0)
			return -1;
	}
	if (!cached_thread(rec, id))
		*thread_slot(rec, id) = (struct cached_thread){
			.thread = { .id = id, .process = id }, .generation = rec->generation,
		};
	thread_slot(rec, id)->input = last;
	return 0;
}

int recording__thread(struct recording *rec, uint64_t id, struct thread *thread, GError **err)
{
	const struct cached_thread *slot;

	if (!rec->threads)
		rec->threads = g_new0(struct cached_thread, THREAD_SLOTS);
	slot = cached_thread(rec, id);
	if ((!slot || slot->input != rec->inputs->len - 1) && find_thread(rec, id, err))
		return -1;
	*thread = thread_slot(rec, id)->thread;
	return 0;
}

static const uint8_t *column_blob(sqlite3_stmt *row, int column, GStringChunk *strings, size_t *len)
{
	const char *blob = sqlite3_column_blob(row, column);

	*len = sqlite3_column_bytes(row, column);
	return *len ? (const uint8_t *)g_string_chunk_insert_len(strings, blob, *len) : NULL;
}

static int add_file(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct recording *rec = arg;
	struct file_row *kept, file = {
		.id = column_u64(row, COL(files, id)),
		.path = column_text(row, COL(files, path), rec->strings),
		.dev_major = column_u64(row, COL(files, dev_major)),
		.dev_minor = column_u64(row, COL(files, dev_minor)),
		.inode = column_u64(row, COL(files, inode)),
		.status = column_u64(row, COL(files, status)),
	};
	size_t content_len;

	file.build_id = column_blob(row, COL(files, build_id), rec->strings, &file.build_id_len);
	file.content_id = column_blob(row, COL(files, content_id), rec->strings, &content_len);
	if (column_u64(row, COL(files, status)) >= NR_FILE_STATUSES ||
	    (content_len && content_len != CONTENT_ID_SIZE))
		return input_file__damaged(input, "a file's identity makes no sense", err);
	kept = g_memdup2(&file, sizeof(file));
	g_hash_table_replace(rec->files, &kept->id, kept);
	return 0;
}

GHashTable *recording__files(struct recording *rec, GError **err)
{
	if (rec->files)
		return rec->files;
	rec->files = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	for (guint i = 0; rec->files && i < rec->inputs->len; i++)
		if (input_file__scan_all(input_at(rec, i), TABLE_FILES, add_file, rec, err))
			g_clear_pointer(&rec->files, g_hash_table_unref);
	return rec->files;
}

struct name_scan {
	int first_column, last_column;
	GStringChunk *strings;
	void (*fn)(const char *name, void *arg);
	void *arg;
};

static int visit_names(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	const struct name_scan *scan = arg;

	for (int column = scan->first_column; column <= scan->last_column; column++) {
		const char *name = column_text(row, column, scan->strings);

		if (name)
			scan->fn(name, scan->arg);
	}
	return 0;
}

int recording__each_name(struct recording *rec, enum name_kind kind,
			 void (*fn)(const char *name, void *arg), void *arg, GError **err)
{
	static const struct {
		enum table_id table;
		int first_column, last_column;
	} places[] = {
		[NAMES_OF_THREADS] = { TABLE_THREADS, COL(threads, comm), COL(threads, comm) },
		[NAMES_OF_SYMBOLS] = { TABLE_SYMBOLS, COL(symbols, name), COL(symbols, linkage_name) },
		[NAMES_OF_BINARIES] = { TABLE_BINARIES, COL(binaries, path), COL(binaries, path) },
	};
	g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
	struct name_scan scan = {
		places[kind].first_column, places[kind].last_column, strings, fn, arg
	};

	for (guint i = 0; i < rec->inputs->len; i++)
		if (input_file__scan_all(input_at(rec, i), places[kind].table, visit_names, &scan,
					 err))
			return -1;
	return 0;
}
