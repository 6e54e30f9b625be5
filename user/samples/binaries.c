// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/readers.h"
#include "samples/binaries.h"

/* Far more than the module has tokens, so it never names a file that was taken and forgotten. */
#define MAX_REMEMBERED (4 * PERFLEDGER_MAX_HELD_FILES)

struct entry {
	char *key;
	struct sampled_binary *binary;
	GList link;
};

/* A file that the module holds for us. */
struct held {
	uint64_t token;
	struct file_version version;
	struct copy *copy;	/* to fill, or NULL if there is one already */
	struct binaries *binaries;
};

struct binaries {
	struct spool *spool;
	struct readers *readers;
	void (*copied)(void *arg);
	void *arg;
	GHashTable *entries;	/* by key */
	GQueue recent;		/* the same, the least recently named first */
	GHashTable *to_take;	/* struct held, by token */
	uint64_t last_id;
};

static void entry__free(void *data)
{
	struct entry *entry = data;

	sampled_binary__put(entry->binary);
	g_free(entry->key);
	g_free(entry);
}

static void forget(struct binaries *binaries, struct entry *entry)
{
	g_queue_unlink(&binaries->recent, &entry->link);
	g_hash_table_remove(binaries->entries, entry->key);
}

static struct sampled_binary *recall(struct binaries *binaries, const char *key)
{
	struct entry *entry = g_hash_table_lookup(binaries->entries, key);

	if (!entry)
		return NULL;
	g_queue_unlink(&binaries->recent, &entry->link);
	g_queue_push_tail_link(&binaries->recent, &entry->link);
	return entry->binary;
}

static struct sampled_binary *remember(struct binaries *binaries, const char *key,
				       struct sampled_binary *from)
{
	struct entry *entry = g_hash_table_lookup(binaries->entries, key);

	if (entry)
		forget(binaries, entry);
	if (binaries->recent.length >= MAX_REMEMBERED)
		forget(binaries, binaries->recent.head->data);

	from->id = ++binaries->last_id;
	entry = g_new(struct entry, 1);
	*entry = (struct entry){ g_strdup(key), sampled_binary__new(from), { .data = entry } };
	g_hash_table_insert(binaries->entries, entry->key, entry);
	g_queue_push_tail_link(&binaries->recent, &entry->link);
	return entry->binary;
}

static void set_build_id(struct build_id *id, const void *bytes, size_t len)
{
	id->len = len;
	memcpy(id->bytes, bytes, len);
}

static enum symbols_status status_of(const struct identity *identity)
{
	if (identity->status == FILE_CHANGED)
		return SYMBOLS_CHANGED;
	if (identity->copy_error)
		return identity->copy_error == ENOSPC ? SYMBOLS_NO_ROOM : SYMBOLS_UNREADABLE;
	return identity->status == FILE_UNREADABLE || identity->status == FILE_TIMED_OUT ?
	       SYMBOLS_UNREADABLE : SYMBOLS_COMPLETE;
}

static void on_copied(void *job, const struct identity *identity)
{
	g_autofree struct held *held = job;
	struct copy *copy = held->copy;

	if (!copy)
		return;
	copy->status = status_of(identity);
	if (!copy->id.len)
		set_build_id(&copy->id, identity->build_id, identity->build_id_len);
	copy->has_content_id = identity->has_content_id;
	memcpy(copy->content_id, identity->content_id, sizeof(copy->content_id));
	copy__put(copy);
	held->binaries->copied(held->binaries->arg);
}

/* Also one that is not needed: until it is taken, the module wakes us for each mapping of it. */
static struct held *plan_to_take(struct binaries *binaries, const struct record *rec)
{
	uint64_t token = record__u64(rec, FILE);
	struct held *held;

	if (!(record__u32(rec, MAP_FLAGS) & PERFLEDGER_MAP_HELD))
		return NULL;
	held = g_hash_table_lookup(binaries->to_take, &token);
	if (!held) {
		held = g_new(struct held, 1);
		*held = (struct held){
			.token = token,
			.version = {
				.size = record__u64(rec, SIZE),
				.mtime = record__u64(rec, MTIME),
				.digest = record__u64(rec, DIGEST),
			},
			.binaries = binaries,
		};
		g_hash_table_insert(binaries->to_take, &held->token, held);
	}
	return held;
}

/* Frees copies of what nothing maps any more. */
static void make_room(struct binaries *binaries, uint64_t size)
{
	bool has_room = spool__has_room(binaries->spool, size);

	for (GList *link = binaries->recent.head; link && !has_room;) {
		struct entry *entry = link->data;

		link = link->next;
		if (entry->binary->copy && !entry->binary->nr_mapped) {
			forget(binaries, entry);
			has_room = spool__has_room(binaries->spool, size);
		}
	}
}

static struct copy *find_copy(struct binaries *binaries, const struct copy_source *source,
			      struct held *held)
{
	struct copy *copy = spool__share(binaries->spool, source);

	if (copy || !held)
		return copy;
	if (!held->copy) {
		make_room(binaries, source->size);
		held->copy = spool__reserve(binaries->spool, source);
	}
	return held->copy ? copy__get(held->copy) : NULL;
}

static bool lacks_copy(const struct sampled_binary *binary)
{
	return !binary->copy || (binary->copy->status != SYMBOLS_COMPLETE &&
				 binary->copy->status != SYMBOLS_PENDING);
}

static struct sampled_binary *of_file(struct binaries *binaries, const struct record *rec)
{
	struct sampled_binary new = {
		.path = (char *)(record__data(rec, PATH) ?: "[path too long]"),
		.kind = BINARY_FILE,
	};
	struct copy_source source = {
		.size = record__u64(rec, SIZE),
		.mtime = record__u64(rec, MTIME),
	};
	struct held *held = plan_to_take(binaries, rec);
	g_autofree char *id = NULL, *key = NULL;
	struct sampled_binary *binary;

	if (record__has(rec, BUILD_ID))
		set_build_id(&source.id, record__data(rec, BUILD_ID), record__len(rec, BUILD_ID));
	else
		source.token = record__u64(rec, FILE);
	id = text__hex(source.id.bytes, source.id.len);
	key = g_strdup_printf("%s %" PRIx64 " %" PRIx64 " %" PRIx64 " %s", id, source.token,
			      source.size, source.mtime, new.path);
	binary = recall(binaries, key);
	if (binary && !(held && lacks_copy(binary)))
		return binary;

	new.build_id = source.id;
	new.copy = find_copy(binaries, &source, held);
	new.why_no_copy = held ? SYMBOLS_NO_ROOM : SYMBOLS_UNREADABLE;
	binary = remember(binaries, key, &new);
	copy__put(new.copy);
	return binary;
}

static struct sampled_binary *of_vdso(struct binaries *binaries, const struct record *rec)
{
	struct sampled_binary new = { .path = "[vdso]", .kind = BINARY_VDSO };
	struct identity identity;

	/* A 32-bit process has another one. */
	if (record__u64(rec, ADDR) <= UINT32_MAX) {
		new = (struct sampled_binary){
			.path = "[vdso32]",
			.kind = BINARY_UNKNOWN,
			.why_no_copy = SYMBOLS_FOREIGN_VDSO,
		};
	} else if (!recall(binaries, new.path)) {
		identity__from_vdso(&identity);
		set_build_id(&new.build_id, identity.build_id, identity.build_id_len);
	}
	return recall(binaries, new.path) ?: remember(binaries, new.path, &new);
}

/* Memory that is shared, or mapped twice to keep writing and executing apart, has a file. */
static bool is_memory(const struct record *rec, const char *path)
{
	uint32_t status = record__u32(rec, BUILD_ID_STATUS);

	if (status == PERFLEDGER_BUILD_ID_NO_FILE)
		return true;
	if (status != PERFLEDGER_BUILD_ID_NOT_ELF && status != PERFLEDGER_BUILD_ID_NOT_CACHED)
		return false;
	if (g_str_has_prefix(path, "/memfd:"))
		return status == PERFLEDGER_BUILD_ID_NOT_ELF ||
		       (record__u32(rec, MAP_FLAGS) & PERFLEDGER_MAP_SHARED);
	return g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "/SYSV") ||
	       g_str_has_prefix(path, "/anon_hugepage");
}

struct sampled_binary *binaries__of_mapping(struct binaries *binaries, const struct record *rec)
{
	const char *path = record__data(rec, PATH) ?: "";

	if (!record__u64(rec, INODE) && !strcmp(path, "[vdso]"))
		return of_vdso(binaries, rec);
	return is_memory(rec, path) ? NULL : of_file(binaries, rec);
}

struct sampled_binary *binaries__of_kernel(struct binaries *binaries, const char *module)
{
	g_autofree char *path = g_strconcat("[", module ?: "kernel", "]", NULL);
	g_autofree char *notes = module ?
		g_strconcat("/sys/module/", module, "/notes/.note.gnu.build-id", NULL) :
		g_strdup("/sys/kernel/notes");
	struct sampled_binary new = { .path = path, .kind = BINARY_KERNEL };
	g_autofree char *id = NULL, *key = NULL;
	struct identity identity;

	identity__from_notes(&identity, notes);
	set_build_id(&new.build_id, identity.build_id, identity.build_id_len);
	id = text__hex(identity.build_id, identity.build_id_len);
	key = g_strconcat(path, " ", id, NULL);
	return recall(binaries, key) ?: remember(binaries, key, &new);
}

struct sampled_binary *binaries__unknown(struct binaries *binaries, const char *name)
{
	return recall(binaries, name) ?: remember(binaries, name, &(struct sampled_binary){
		.path = (char *)name,
		.kind = BINARY_UNKNOWN,
		.why_no_copy = SYMBOLS_UNMAPPED,
	});
}

struct sampled_binary *binaries__generated(struct binaries *binaries, uint32_t pid,
					   uint64_t started)
{
	return sampled_binary__new(&(struct sampled_binary){
		.id = ++binaries->last_id,
		.path = "[jit]",
		.kind = BINARY_JIT,
		.pid = pid,
		.started = started,
	});
}

static void start_copy(struct held *held, int handle)
{
	if (handle >= 0 && held->copy) {
		held->version.copy_at = held->copy->at;
		readers__submit(held->binaries->readers, handle, &held->version, held);
		return;
	}
	if (handle >= 0)
		close(handle);
	on_copied(held, &(struct identity){ .status = FILE_UNREADABLE });
}

void binaries__take_held(struct binaries *binaries, struct session *session, struct files *files)
{
	GHashTableIter iter;
	struct held *held;

	g_hash_table_iter_init(&iter, binaries->to_take);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&held)) {
		int handle = session ? session__take_file(session, held->token, NULL) : -1;

		g_hash_table_iter_remove(&iter);
		if (handle >= 0)
			files__offer(files, held->token, handle);
		start_copy(held, handle);
	}
}

struct binaries *binaries__new(struct spool *spool, void (*copied)(void *arg), void *arg)
{
	struct binaries *binaries = g_new0(struct binaries, 1);

	binaries->spool = spool;
	binaries->readers = readers__new(on_copied, spool__fd(spool));
	readers__warm_up(binaries->readers);
	binaries->copied = copied;
	binaries->arg = arg;
	binaries->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry__free);
	binaries->to_take = g_hash_table_new(g_int64_hash, g_int64_equal);
	return binaries;
}

void binaries__free(struct binaries *binaries)
{
	binaries__take_held(binaries, NULL, NULL);
	readers__free(binaries->readers);
	g_hash_table_unref(binaries->to_take);
	g_hash_table_unref(binaries->entries);
	g_free(binaries);
}
