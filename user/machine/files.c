// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/helper.h"
#include "machine/files.h"

/* The module keeps far fewer tokens, and it too forgets the least recently used. */
#define MAX_FILES	(4 * PERFLEDGER_MAX_HELD_FILES)
#define FINISH_MS	30000

enum file_state { IDLE, TO_TAKE, READING };

/* What a token stands for. Several paths, and so several dsos, may lead to it. */
struct file {
	uint64_t token;
	struct files *files;
	enum file_state state;
	struct file_version version;
	struct identity identity;
	GPtrArray *waiting;	/* its dsos, until it has been identified; then NULL */
	struct copy *copy;	/* for the helper to fill, or NULL */
	struct dso *jit;	/* whose jitdump it is, until it has been taken; or NULL */
	bool may_change;
	int handle;		/* until it has been sent to the helper; then -1 */
	GList in_idle;
};

struct files {
	struct machine_listener *listener;
	struct copies *copies;
	struct helpers *readers;
	GHashTable *by_token;
	GQueue idle;		/* the least recently used first */
	GPtrArray *to_take;
	unsigned int nr_unidentified;
};

static struct file *find(struct files *files, uint64_t token)
{
	struct file *file = g_hash_table_lookup(files->by_token, &token);

	if (file && file->state == IDLE) {
		g_queue_unlink(&files->idle, &file->in_idle);
		g_queue_push_tail_link(&files->idle, &file->in_idle);
	}
	return file;
}

void files__touch(struct files *files, uint64_t token)
{
	if (token)
		find(files, token);
}

static struct file *add(struct files *files, const struct mmap_event *mmap)
{
	struct file *file = g_new(struct file, 1);

	*file = (struct file) {
		.token = mmap->token,
		.files = files,
		.version = {
			.size = mmap->size,
			.mtime = mmap->mtime,
			.digest = mmap->digest,
			.malformed = mmap->build_id_status == PERFLEDGER_BUILD_ID_MALFORMED,
		},
		.identity.status = FILE_PENDING,
		.handle = -1,
		.in_idle.data = file,
	};
	if (mmap->build_id_len) {
		identity__set_build_id(&file->identity, mmap->build_id, mmap->build_id_len);
	} else {
		file->waiting = g_ptr_array_new_with_free_func((GDestroyNotify)dso__put);
		files->nr_unidentified++;
	}
	g_hash_table_insert(files->by_token, &file->token, file);
	g_queue_push_tail_link(&files->idle, &file->in_idle);
	return file;
}

struct file *files__findnew(struct files *files, const struct mmap_event *mmap)
{
	struct file *file = find(files, mmap->token) ?: add(files, mmap);
	/* Even if it needs no copy: until it is taken, the module wakes us for each mapping of it. */
	bool must_take = file->waiting || (files->copies && (mmap->flags & PERFLEDGER_MAP_HELD));

	if (must_take && file->state == IDLE) {
		file->state = TO_TAKE;
		g_queue_unlink(&files->idle, &file->in_idle);
		g_ptr_array_add(files->to_take, file);
	}
	return file;
}

void file__identify(struct file *file, struct dso *dso)
{
	dso->identity = file->identity;
	if (file->waiting)
		g_ptr_array_add(file->waiting, dso__get(dso));
}

void file__expect_changes(struct file *file)
{
	file->may_change = true;
}

void files__take_jitdump(struct files *files, const struct mmap_event *mmap, struct dso *jit)
{
	struct file *file = files__findnew(files, mmap);

	if (file->state == TO_TAKE && !file->jit)
		file->jit = dso__get(jit);
}

static void hand_over_jitdump(struct file *file)
{
	if (file->handle >= 0) {
		handle__put(file->jit->jit_file);
		file->jit->jit_file = handle__new(fcntl(file->handle, F_DUPFD_CLOEXEC, 0));
	}
	g_clear_pointer(&file->jit, dso__put);
}

bool file__can_copy(const struct file *file)
{
	return file->state == TO_TAKE;
}

struct copy *file__copy(struct file *file, const struct copy_key *key)
{
	if (!file->copy)
		file->copy = copies__reserve(file->files->copies, key);
	return file->copy ? copy__get(file->copy) : NULL;
}

static void set_identity(struct file *file, const struct identity *identity)
{
	g_autoptr(GPtrArray) waiting = g_steal_pointer(&file->waiting);
	struct machine_listener *listener = file->files->listener;

	file->files->nr_unidentified--;
	file->identity = *identity;
	for (guint i = 0; i < waiting->len; i++) {
		struct dso *dso = waiting->pdata[i];

		dso->identity = *identity;
		listener->dso_identified(listener, dso);
	}
	if (!identity->build_id.len && !identity->has_content_id && !file->may_change)
		listener->file_lost(listener);
}

static enum symbols_status copy_status(const struct identity *identity)
{
	if (identity->status == FILE_CHANGED)
		return SYMBOLS_CHANGED;
	if (identity->copy_error)
		return identity->copy_error == ENOSPC ? SYMBOLS_NO_ROOM : SYMBOLS_UNREADABLE;
	return identity->status == FILE_UNREADABLE || identity->status == FILE_TIMED_OUT ?
	       SYMBOLS_UNREADABLE : SYMBOLS_COMPLETE;
}

static void close_handle(struct file *file)
{
	if (file->handle >= 0)
		close(file->handle);
	file->handle = -1;
}

/* A request is a struct file_version with the handle, and its reply is a struct identity. */
static int send_request(void *job, int sock)
{
	struct file *file = job;
	int ret;

	file->version.copy_at = file->copy ? file->copy->at : 0;
	ret = helper__send(sock, &file->version, sizeof(file->version), file->handle);
	close_handle(file);
	return ret;
}

static void on_done(void *job, enum helper_result result, const void *reply, size_t size)
{
	struct identity identity = { .status = FILE_UNREADABLE };
	struct file *file = job;
	struct files *files = file->files;

	if (result == HELPER_TIMED_OUT || result == HELPER_CANCELLED)
		identity.status = FILE_TIMED_OUT;
	else if (size == sizeof(identity))
		memcpy(&identity, reply, size);

	close_handle(file);
	if (file->waiting)
		set_identity(file, &identity);
	if (file->copy)
		file->copy->status = copy_status(&identity);
	g_clear_pointer(&file->copy, copy__put);
	file->state = IDLE;
	g_queue_push_tail_link(&files->idle, &file->in_idle);
	files->listener->file_done(files->listener);
}

static const struct helper_type reader_type = {
	.verb = READER_VERB,
	.max_processes = 4,
	/* The first progress is reported before the file is touched, so this is for starting up. */
	.first_timeout_ms = 30000,
	.timeout_ms = 5000,
	.send = send_request,
	.done = on_done,
};

void files__take(struct files *files, struct source *source)
{
	for (guint i = 0; i < files->to_take->len; i++) {
		struct file *file = files->to_take->pdata[i];

		file->state = READING;
		file->handle = source ? source__take_file(source, file->token) : -1;
		if (file->jit)
			hand_over_jitdump(file);
		/* The file that was mapped last is the likeliest to be overwritten before it is copied. */
		if (file->handle >= 0 && (file->waiting || file->copy))
			helpers__submit(files->readers, file, files->copies);
		else
			on_done(file, HELPER_FAILED, NULL, 0);
	}
	g_ptr_array_set_size(files->to_take, 0);

	while (files->idle.length > MAX_FILES) {
		struct file *oldest = g_queue_pop_head_link(&files->idle)->data;

		g_hash_table_remove(files->by_token, &oldest->token);
	}
}

static bool is_unidentified(void *file, void *unused)
{
	return ((struct file *)file)->waiting;
}

static gboolean give_up(gpointer readers)
{
	helpers__cancel(readers, is_unidentified, NULL);
	return G_SOURCE_CONTINUE;
}

void files__finish(struct files *files)
{
	guint timer = g_timeout_add(FINISH_MS, give_up, files->readers);

	files__take(files, NULL);
	while (files->nr_unidentified)
		g_main_context_iteration(NULL, TRUE);
	g_source_remove(timer);
}

struct files *files__new(struct machine_listener *listener, struct copies *copies)
{
	struct files *files = g_new0(struct files, 1);

	files->listener = listener;
	files->copies = copies;
	files->readers = helpers__new(&reader_type, copies ? copies__fd(copies) : -1);
	files->by_token = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	files->to_take = g_ptr_array_new();
	if (copies)
		helpers__warm_up(files->readers);
	return files;
}

void files__free(struct files *files)
{
	files__take(files, NULL);
	helpers__free(files->readers);
	g_ptr_array_unref(files->to_take);
	g_hash_table_unref(files->by_token);
	g_free(files);
}

int files__serve(void)
{
	struct file_version version;
	struct identity identity;
	int handle;

	while (!helper__receive(&version, sizeof(version), &handle)) {
		helper__progress();
		identity__from_handle(&identity, handle, &version, helper__progress);
		close(handle);
		helper__reply(&identity, sizeof(identity));
	}
	return 0;
}
