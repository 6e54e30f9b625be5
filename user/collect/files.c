// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>

#include "collect/files.h"
#include "collect/readers.h"
#include "collect/vdso32.h"

/* Past this many, files are forgotten; one that is mapped again gets a second row. */
#define MAX_FILES	8192
/* The module forgets the least recently named of its own, far fewer, tokens. */
#define MAX_CONTENTS	(4 * PERFLEDGER_MAX_HELD_FILES)
#define FINISH_MS	30000

/* One version of a file under one path. */
struct file {
	struct file_row row;
	struct identity identity;
	uint64_t token;		/* what tells versions apart where no build id does */
	unsigned int part;	/* the last one that it was written to */
};

/* What the module's token stands for. Several paths may lead to it. */
struct content {
	uint64_t token;
	struct files *files;
	struct file_version version;
	struct identity identity;
	GPtrArray *waiting;	/* its files, while it is FILE_PENDING */
	GList link;
};

struct files {
	struct journal *journal;
	struct readers *readers;
	GHashTable *files;	/* a set */
	GHashTable *contents;	/* by token */
	GQueue recent;		/* contents that have been read, the least recently named first */
	GPtrArray *to_take;
	struct identity vdso;
	uint64_t last_id;
};

static guint file_hash(gconstpointer data)
{
	const struct file *file = data;

	return file->row.inode ? file->row.inode * 31 + file->token + file->row.dev_minor :
				 g_str_hash(file->row.path);
}

static gboolean file_equal(gconstpointer a, gconstpointer b)
{
	const struct file *x = a, *y = b;

	if (x->row.inode != y->row.inode || x->row.dev_major != y->row.dev_major ||
	    x->row.dev_minor != y->row.dev_minor || x->token != y->token ||
	    strcmp(x->row.path, y->row.path) != 0)
		return FALSE;
	return x->token || (x->identity.status == y->identity.status &&
			    x->identity.build_id_len == y->identity.build_id_len &&
			    !memcmp(x->identity.build_id, y->identity.build_id,
				    x->identity.build_id_len));
}

static void file__clear(gpointer data)
{
	g_free((char *)((struct file *)data)->row.path);
}

static void file__put(gpointer file)
{
	g_rc_box_release_full(file, file__clear);
}

static void write_row(struct files *files, struct file *file)
{
	file->part = files->journal->part;
	file->row.status = file->identity.status;
	file->row.build_id = file->identity.build_id_len ? file->identity.build_id : NULL;
	file->row.build_id_len = file->identity.build_id_len;
	file->row.content_id = file->identity.has_content_id ? file->identity.content_id : NULL;
	if (files->journal->writer)
		writer__put_file(files->journal->writer, &file->row);
}

static void identified(void *job, const struct identity *identity)
{
	struct content *content = job;
	g_autoptr(GPtrArray) waiting = g_steal_pointer(&content->waiting);
	struct files *files = content->files;

	content->identity = *identity;
	for (guint i = 0; i < waiting->len; i++) {
		struct file *file = waiting->pdata[i];

		file->identity = *identity;
		if (file->part == files->journal->part)
			write_row(files, file);
	}
	if (!identity->build_id_len && !identity->has_content_id && files->journal->writer)
		journal__lose(files->journal, LOSS_FILES, -1, 1);

	g_queue_push_tail_link(&files->recent, &content->link);
	if (files->recent.length > MAX_CONTENTS) {
		content = g_queue_pop_head_link(&files->recent)->data;
		g_hash_table_remove(files->contents, &content->token);
	}
}

struct files *files__new(struct journal *journal)
{
	struct files *files = g_new0(struct files, 1);

	files->journal = journal;
	files->readers = readers__new(identified, -1);
	files->files = g_hash_table_new_full(file_hash, file_equal, NULL, file__put);
	files->contents = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	files->to_take = g_ptr_array_new();
	identity__from_vdso(&files->vdso);
	return files;
}

void files__free(struct files *files)
{
	if (!files)
		return;
	for (guint i = 0; i < files->to_take->len; i++)
		identified(files->to_take->pdata[i], &(struct identity){ .status = FILE_UNREADABLE });
	readers__free(files->readers);
	g_ptr_array_unref(files->to_take);
	g_hash_table_unref(files->contents);
	g_hash_table_unref(files->files);
	g_free(files);
}

static struct content *find_content(struct files *files, uint64_t token)
{
	struct content *content = g_hash_table_lookup(files->contents, &token);

	if (content && !content->waiting) {
		g_queue_unlink(&files->recent, &content->link);
		g_queue_push_tail_link(&files->recent, &content->link);
	}
	return content;
}

void files__skip(struct files *files, const struct record *rec)
{
	if (record__has(rec, FILE))
		find_content(files, record__u64(rec, FILE));
}

static struct content *add_content(struct files *files, const struct record *rec)
{
	struct content *content = g_new0(struct content, 1);

	content->token = record__u64(rec, FILE);
	content->files = files;
	content->version.size = record__u64(rec, SIZE);
	content->version.mtime = record__u64(rec, MTIME);
	content->version.digest = record__u64(rec, DIGEST);
	content->version.malformed = record__u32(rec, BUILD_ID_STATUS) ==
				     PERFLEDGER_BUILD_ID_MALFORMED;
	content->identity.status = FILE_PENDING;
	content->waiting = g_ptr_array_new_with_free_func(file__put);
	content->link.data = content;
	g_hash_table_insert(files->contents, &content->token, content);
	g_ptr_array_add(files->to_take, content);
	return content;
}

static const char *path_of(const struct record *rec)
{
	if (record__has(rec, PATH))
		return record__data(rec, PATH);
	return record__u32(rec, MAP_FLAGS) & PERFLEDGER_MAP_LONG_PATH ? "[path too long]" : "[anon]";
}

/* For a file that the module offers no handle to. */
static enum file_status status_of(const struct record *rec)
{
	uint32_t status = record__u32(rec, BUILD_ID_STATUS);

	if (status == PERFLEDGER_BUILD_ID_NO_FILE)
		return FILE_NO_FILE;
	if (record__u32(rec, PROT) & PROT_EXEC)
		return FILE_UNREADABLE;

	switch (status) {
	case PERFLEDGER_BUILD_ID_NOT_ELF:
		return FILE_NOT_ELF;
	case PERFLEDGER_BUILD_ID_MALFORMED:
		return FILE_MALFORMED;
	case PERFLEDGER_BUILD_ID_TOO_LONG:
		return FILE_ID_TOO_LONG;
	default:
		return FILE_NOT_READ;
	}
}

/* Fills in what the record itself says. Returns the content if that must say the rest. */
static struct content *describe(struct files *files, const struct record *rec, struct file *file)
{
	file->row.path = path_of(rec);
	file->row.dev_major = record__u32(rec, DEV_MAJOR);
	file->row.dev_minor = record__u32(rec, DEV_MINOR);
	file->row.inode = record__u64(rec, INODE);

	if (record__has(rec, BUILD_ID)) {
		identity__set_build_id(&file->identity, record__data(rec, BUILD_ID),
				       record__len(rec, BUILD_ID));
	} else if (record__has(rec, FILE)) {
		file->token = record__u64(rec, FILE);
		return find_content(files, file->token) ?: add_content(files, rec);
	} else if (!file->row.inode && !strcmp(file->row.path, "[vdso]")) {
		if (record__u32(rec, MAP_FLAGS) & PERFLEDGER_MAP_COMPAT)
			file->identity = *vdso32__identity();
		else if (record__u64(rec, ADDR) > UINT32_MAX)
			file->identity = files->vdso;
		else	/* its process has moved it, or exchanged it for another */
			file->identity.status = FILE_NOT_READ;
	} else {
		file->identity.status = status_of(rec);
	}
	return NULL;
}

static struct file *add_file(struct files *files, struct file *key, struct content *content)
{
	struct file *file = g_rc_box_dup(sizeof(*key), key);

	file->row.id = ++files->last_id;
	file->row.path = g_strdup(key->row.path);
	if (content)
		file->identity = content->identity;
	else if (file->identity.status == FILE_UNREADABLE)
		journal__lose(files->journal, LOSS_FILES, -1, 1);
	if (content && content->waiting)
		g_ptr_array_add(content->waiting, g_rc_box_acquire(file));

	if (g_hash_table_size(files->files) >= MAX_FILES)
		g_hash_table_remove_all(files->files);
	g_hash_table_add(files->files, file);
	return file;
}

static uint64_t use(struct files *files, struct file *key, struct content *content)
{
	struct file *file = g_hash_table_lookup(files->files, key) ?: add_file(files, key, content);

	if (file->part != files->journal->part)
		write_row(files, file);
	return file->row.id;
}

uint64_t files__use(struct files *files, const struct record *rec)
{
	struct file key = {};
	struct content *content = describe(files, rec, &key);

	return use(files, &key, content);
}

uint64_t files__add(struct files *files, const char *path, const struct identity *identity)
{
	return use(files, &(struct file){ .row.path = path, .identity = *identity }, NULL);
}

void files__take_held(struct files *files, struct session *session)
{
	for (guint i = 0; i < files->to_take->len; i++) {
		struct content *content = files->to_take->pdata[i];
		int handle = session__take_file(session, content->token, NULL);

		if (handle < 0)
			identified(content, &(struct identity){ .status = FILE_UNREADABLE });
		else
			readers__submit(files->readers, handle, &content->version, content);
	}
	g_ptr_array_set_size(files->to_take, 0);
}

void files__offer(struct files *files, uint64_t token, int handle)
{
	struct content *content = g_hash_table_lookup(files->contents, &token);

	if (content && g_ptr_array_remove(files->to_take, content))
		readers__submit(files->readers, fcntl(handle, F_DUPFD_CLOEXEC, 0), &content->version,
				content);
}

static gboolean give_up(gpointer readers)
{
	readers__cancel(readers);
	return G_SOURCE_CONTINUE;
}

void files__finish(struct files *files)
{
	guint timer = g_timeout_add(FINISH_MS, give_up, files->readers);

	while (readers__are_busy(files->readers))
		g_main_context_iteration(NULL, TRUE);
	g_source_remove(timer);
}
