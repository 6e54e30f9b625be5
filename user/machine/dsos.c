// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>

#include "machine/dsos.h"
#include "machine/vdso32.h"

/*
 * Past this many, the least recently mapped dso leaves the table, and gets new ids if it is mapped
 * again. That is far more than the module has tokens, so a file that was taken and then forgotten
 * here is offered again.
 */
#define MAX_DSOS (8 * PERFLEDGER_MAX_HELD_FILES)

#define NR_RECENT 256

struct dso_lru {
	TAILQ_HEAD(, dso) dsos;
	unsigned int length;
};

struct dsos {
	struct machine_listener *listener;
	struct files *files;
	struct copies *copies;
	GHashTable *table;	/* a set, which holds a reference to each */
	/* The least recently mapped first. Apart, so that data files cannot push out any copy. */
	struct dso_lru code, others;
	GHashTable *modules;	/* by name, with "" for the kernel; each holds a reference */
	GPtrArray *in_containers;	/* the files that have a directory; it holds references */
	struct dso *recent[NR_RECENT];	/* of the table, by inode; NULL for none */
	struct identity vdso;
	uint64_t last_file_id, last_binary_id;
};

static guint dso_hash(gconstpointer data)
{
	const struct dso *dso = data;

	return dso->inode ? dso->inode * 31 + dso->token + dso->dev_minor : g_str_hash(dso->path);
}

static gboolean dso_equal(gconstpointer a, gconstpointer b)
{
	const struct dso *x = a, *y = b;

	if (x->inode != y->inode || x->dev_major != y->dev_major || x->dev_minor != y->dev_minor ||
	    x->token != y->token || x->kind != y->kind || strcmp(x->path, y->path) != 0)
		return FALSE;
	return x->token || (x->identity.status == y->identity.status &&
			    build_id__equal(&x->identity.build_id, &y->identity.build_id));
}

static struct dso **recent_slot(struct dsos *dsos, uint64_t inode)
{
	return &dsos->recent[inode % NR_RECENT];
}

static void leave_lru(struct dso *dso)
{
	TAILQ_REMOVE(&dso->lru->dsos, dso, in_lru);
	dso->lru->length--;
	dso->lru = NULL;
}

static void forget(struct dsos *dsos, struct dso *dso)
{
	if (*recent_slot(dsos, dso->inode) == dso)
		*recent_slot(dsos, dso->inode) = NULL;
	leave_lru(dso);
	g_hash_table_remove(dsos->table, dso);
}

static struct dso *touch(struct dsos *dsos, struct dso *dso)
{
	struct dso_lru *lru = dso->binary_id ? &dsos->code : &dsos->others;

	if (dso->lru)
		leave_lru(dso);
	dso->lru = lru;
	TAILQ_INSERT_TAIL(&lru->dsos, dso, in_lru);
	if (++lru->length > MAX_DSOS)
		forget(dsos, TAILQ_FIRST(&lru->dsos));
	return dso;
}

/* The caller must touch() the result. */
static struct dso *insert(struct dsos *dsos, const struct dso *from, struct file *file)
{
	struct dso *dso = dso__new(from);

	if (dso->token)
		file__identify(file, dso);
	g_hash_table_add(dsos->table, dso);
	return dso;
}

static struct dso *findnew(struct dsos *dsos, struct dso *key, struct file *file)
{
	struct dso *dso = g_hash_table_lookup(dsos->table, key);

	if (dso)
		return touch(dsos, dso);
	key->file_id = ++dsos->last_file_id;
	if (key->kind != BINARY_FILE)
		key->binary_id = ++dsos->last_binary_id;
	if (key->identity.status == FILE_UNREADABLE && !key->is_memory)
		dsos->listener->file_lost(dsos->listener);
	return touch(dsos, insert(dsos, key, file));
}

/* For a mapping that comes with neither a build id nor a token. */
static enum file_status status_of(const struct mmap_event *mmap)
{
	if (mmap->build_id_status == PERFLEDGER_BUILD_ID_NO_FILE)
		return FILE_NO_FILE;
	if (mmap->prot & PROT_EXEC)
		return FILE_UNREADABLE;

	switch (mmap->build_id_status) {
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

static bool is_vdso(const struct mmap_event *mmap)
{
	return !mmap->inode && mmap->path && !strcmp(mmap->path, "[vdso]");
}

static bool is_native_vdso(const struct mmap_event *mmap)
{
	return !(mmap->flags & PERFLEDGER_MAP_COMPAT) && mmap->addr > UINT32_MAX;
}

static void describe_vdso(const struct dsos *dsos, const struct mmap_event *mmap, struct dso *key)
{
	bool is_compat = mmap->flags & PERFLEDGER_MAP_COMPAT;

	if (is_native_vdso(mmap)) {
		key->kind = BINARY_VDSO;
		key->identity = dsos->vdso;
		return;
	}
	key->kind = BINARY_UNKNOWN;
	key->short_name = "[vdso32]";
	key->why_no_copy = SYMBOLS_FOREIGN_VDSO;
	if (is_compat)
		key->identity = *vdso32__identity();
	else	/* its process has moved it, or exchanged it for another */
		key->identity.status = FILE_NOT_READ;
}

static void describe(const struct dsos *dsos, const struct mmap_event *mmap, struct dso *key)
{
	bool too_long = mmap->flags & PERFLEDGER_MAP_LONG_PATH;

	*key = (struct dso) {
		.path = mmap->path ?: too_long ? "[path too long]" : "[anon]",
		.dev_major = mmap->dev_major,
		.dev_minor = mmap->dev_minor,
		.inode = mmap->inode,
		.kind = BINARY_FILE,
		.is_memory = mmap__is_memory(mmap),
	};
	if (mmap->build_id_len)
		identity__set_build_id(&key->identity, mmap->build_id, mmap->build_id_len);
	else if (mmap->token)
		key->token = mmap->token;
	else if (is_vdso(mmap))
		describe_vdso(dsos, mmap, key);
	else
		key->identity.status = status_of(mmap);
}

/* Drops the copies of what is no longer mapped, oldest first, but never @keep. */
static void make_room(struct dsos *dsos, uint64_t size, const struct dso *keep)
{
	bool has_room = copies__have_room(dsos->copies, size);

	for (struct dso *dso = TAILQ_FIRST(&dsos->code.dsos), *next; dso && !has_room; dso = next) {
		next = TAILQ_NEXT(dso, in_lru);
		if (dso->copy && !dso->nr_mapped && dso != keep) {
			forget(dsos, dso);
			has_room = copies__have_room(dsos->copies, size);
		}
	}
}

/* Returns a new reference, or NULL. */
static struct copy *find_copy(struct dsos *dsos, const struct dso *dso,
			      const struct mmap_event *mmap, struct file *file)
{
	struct copy_key key = { .size = mmap->size, .mtime = mmap->mtime, .token = dso->token };
	struct copy *copy;

	if (!dso->token)
		key.id = dso->identity.build_id;
	copy = copies__find(dsos->copies, &key);
	if (copy || !file || !file__can_copy(file))
		return copy;
	make_room(dsos, key.size, dso);
	return file__copy(file, &key);
}

static uint64_t binary_id_of(struct dsos *dsos, const struct dso *dso)
{
	struct copy *copy = dso->copy;

	if (copy && !copy->first_path) {
		copy->first_path = g_strdup(dso->path);
		copy->first_binary_id = ++dsos->last_binary_id;
	}
	return copy && !strcmp(copy->first_path, dso->path) ? copy->first_binary_id :
							      ++dsos->last_binary_id;
}

/* crun and runc run themselves again from a detached mount of their own file, which has no name. */
static bool is_mount_root(const char *path)
{
	return !strcmp(path, "/") || !strcmp(path, "/ (deleted)");
}

/*
 * Gives a file that is mapped as code its copy. Samples may refer to a dso once it has a binary id,
 * so it is replaced, not changed, if the file was stripped in place or a failed copy is retried.
 */
static struct dso *with_copy(struct dsos *dsos, struct dso *dso, const struct mmap_event *mmap,
			     struct file *file)
{
	bool same = dso->binary_id && (!file || (dso->size == mmap->size && dso->mtime == mmap->mtime));
	bool can_copy = file && file__can_copy(file);
	struct copy *copy;

	if (same && (!can_copy || copy__is_usable(dso->copy)))
		return dso;
	copy = find_copy(dsos, dso, mmap, file);
	if (same && !copy)
		return dso;

	if (dso->binary_id) {
		struct dso *old = dso__get(dso);

		forget(dsos, old);
		dso = insert(dsos, old, file);
		dso__put(old);
	}
	copy__put(dso->copy);
	dso->copy = copy;
	dso->why_no_copy = can_copy ? SYMBOLS_NO_ROOM : SYMBOLS_UNREADABLE;
	dso->size = mmap->size;
	dso->mtime = mmap->mtime;
	dso->binary_id = binary_id_of(dsos, dso);
	if (!dso->short_name && is_mount_root(dso->path) && copy && !is_mount_root(copy->first_path))
		dso->short_name = g_intern_string(copy->first_path);
	return touch(dsos, dso);
}

/* Its debug file may be in the container. Each container has its own cgroup, so ask once each. */
static void keep_root(struct dsos *dsos, struct dso *dso, const struct mmap_event *mmap)
{
	if (dso->directory || dso->cgroup == mmap->cgroup)
		return;
	dso->cgroup = mmap->cgroup;
	dso->directory = container__root(mmap->pid);
	if (dso->directory)
		g_ptr_array_add(dsos->in_containers, dso__get(dso));
}

void dsos__release_containers(struct dsos *dsos)
{
	for (guint i = dsos->in_containers->len; i--;) {
		struct dso *dso = dsos->in_containers->pdata[i];

		if (dso->nr_mapped)
			continue;
		g_clear_pointer(&dso->directory, handle__put);
		dso->cgroup = 0;
		g_ptr_array_remove_index_fast(dsos->in_containers, i);
	}
}

/* Every program's start maps the same few files. This knows them without making a key. */
static bool is_same(const struct dso *dso, const struct mmap_event *mmap)
{
	const struct build_id *id = &dso->identity.build_id;

	if (dso->inode != mmap->inode || dso->dev_major != mmap->dev_major ||
	    dso->dev_minor != mmap->dev_minor || dso->token || !mmap->path)
		return false;
	if (dso->kind == BINARY_VDSO)
		return is_vdso(mmap) && is_native_vdso(mmap);
	return dso->kind == BINARY_FILE && id->len && id->len == mmap->build_id_len &&
	       !memcmp(id->bytes, mmap->build_id, id->len) && !strcmp(dso->path, mmap->path);
}

static G_GNUC_NO_INLINE struct dso *findnew_mapped(struct dsos *dsos, const struct mmap_event *mmap,
						   bool is_code)
{
	struct file *file = mmap->token ? files__findnew(dsos->files, mmap) : NULL;
	struct dso key, *dso;

	describe(dsos, mmap, &key);
	dso = findnew(dsos, &key, file);
	*recent_slot(dsos, dso->inode) = dso;
	if (file && key.is_memory)
		file__expect_changes(file);
	if (!is_code || dso->kind != BINARY_FILE)
		return dso;
	dso = with_copy(dsos, dso, mmap, file);
	keep_root(dsos, dso, mmap);
	return dso;
}

struct dso *dsos__findnew(struct dsos *dsos, const struct mmap_event *mmap, bool is_code)
{
	struct dso *dso = *recent_slot(dsos, mmap->inode);

	if (dso && !is_code && !mmap->token && is_same(dso, mmap))
		return touch(dsos, dso);
	return findnew_mapped(dsos, mmap, is_code);
}

/* A runtime maps this file as code only to tell profilers of it. */
bool mmap__is_jitdump(const struct mmap_event *mmap)
{
	const char *name = !mmap->build_id_len && mmap->path ? strrchr(mmap->path, '/') : NULL;

	return name && g_str_has_prefix(name, "/jit-") && strstr(name, ".dump");
}

/* Memory has a file if it is shared, or is mapped twice to keep writing and executing apart. */
bool mmap__is_memory(const struct mmap_event *mmap)
{
	uint32_t status = mmap->build_id_status;
	const char *path = mmap->path ?: "";

	if (status == PERFLEDGER_BUILD_ID_NO_FILE)
		return !is_vdso(mmap);
	if (mmap__is_jitdump(mmap))
		return true;
	if (status != PERFLEDGER_BUILD_ID_NOT_ELF && status != PERFLEDGER_BUILD_ID_NOT_CACHED)
		return false;
	if (g_str_has_prefix(path, "/memfd:"))
		return status == PERFLEDGER_BUILD_ID_NOT_ELF || (mmap->flags & PERFLEDGER_MAP_SHARED);
	return g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "/SYSV") ||
	       g_str_has_prefix(path, "/anon_hugepage");
}

struct dso *dsos__kernel(struct dsos *dsos, const char *module, bool just_loaded)
{
	struct dso *dso = g_hash_table_lookup(dsos->modules, module ?: "");
	struct dso key = { .path = "[kernel.kallsyms]", .kind = BINARY_KERNEL };
	g_autofree char *path = NULL, *notes = NULL;

	if (dso && !just_loaded)
		return dso;
	if (module) {
		path = g_strconcat("[", module, "]", NULL);
		notes = g_strconcat("/sys/module/", module, "/notes/.note.gnu.build-id", NULL);
		key.path = path;
	} else {
		key.short_name = "[kernel]";
	}
	identity__from_notes(&key.identity, notes ?: "/sys/kernel/notes");
	dso = findnew(dsos, &key, NULL);
	g_hash_table_insert(dsos->modules, g_strdup(module ?: ""), dso__get(dso));
	return dso;
}

struct dso *dsos__new_unknown(struct dsos *dsos, const char *name)
{
	return dso__new(&(struct dso){
		.path = name,
		.identity.status = FILE_NO_FILE,
		.binary_id = ++dsos->last_binary_id,
		.kind = BINARY_UNKNOWN,
		.why_no_copy = SYMBOLS_UNMAPPED,
	});
}

struct dso *dsos__new_jit(struct dsos *dsos, uint32_t pid, uint64_t started)
{
	struct dso *dso = dso__new(&(struct dso){
		.path = "[jit]",
		.identity.status = FILE_NO_FILE,
		.binary_id = ++dsos->last_binary_id,
		.kind = BINARY_JIT,
		.pid = pid,
		.started = started,
	});

	dso->directory = container__tmp(pid, &dso->ns_pid);
	return dso;
}

struct dsos *dsos__new(struct machine_listener *listener, struct files *files,
		       struct copies *copies)
{
	struct dsos *dsos = g_new0(struct dsos, 1);

	dsos->listener = listener;
	TAILQ_INIT(&dsos->code.dsos);
	TAILQ_INIT(&dsos->others.dsos);
	dsos->files = files;
	dsos->copies = copies;
	dsos->table = g_hash_table_new_full(dso_hash, dso_equal, NULL, (GDestroyNotify)dso__put);
	dsos->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      (GDestroyNotify)dso__put);
	dsos->in_containers = g_ptr_array_new_with_free_func((GDestroyNotify)dso__put);
	identity__from_vdso(&dsos->vdso);
	return dsos;
}

void dsos__free(struct dsos *dsos)
{
	g_ptr_array_unref(dsos->in_containers);
	g_hash_table_unref(dsos->modules);
	g_hash_table_unref(dsos->table);
	g_free(dsos);
}
