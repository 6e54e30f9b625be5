// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "machine/copies.h"

/* A multiple of every page size, as copies are mapped. */
#define ALIGNMENT	(64 << 10)
#define MAX_BYTES	(UINT64_C(8) << 30)

struct copies {
	int fd;
	uint64_t end, used;
	GHashTable *by_key;	/* by key; it holds no references */
};

static guint key_hash(const void *data)
{
	const struct copy_key *key = data;

	return key->size ^ key->mtime ^ key->token;
}

static gboolean key_equal(const void *left, const void *right)
{
	const struct copy_key *a = left, *b = right;

	return a->size == b->size && a->mtime == b->mtime && a->token == b->token &&
	       build_id__equal(&a->id, &b->id);
}

struct copies *copies__new(GError **err)
{
	const char *dir = g_getenv("TMPDIR") && *g_getenv("TMPDIR") ? g_getenv("TMPDIR") : "/var/tmp";
	g_autofree char *path = g_build_filename(dir, "perfledger-XXXXXX", NULL);
	int fd = mkostemp(path, O_CLOEXEC);
	struct copies *copies;

	if (fd < 0)
		return fail_null(err, "cannot keep copies of binaries in %s: %s; set TMPDIR to a writable directory",
				 dir, g_strerror(errno));
	unlink(path);
	copies = g_new0(struct copies, 1);
	copies->fd = fd;
	copies->end = ALIGNMENT;
	copies->by_key = g_hash_table_new(key_hash, key_equal);
	return copies;
}

void copies__free(struct copies *copies)
{
	close(copies->fd);
	g_hash_table_unref(copies->by_key);
	g_free(copies);
}

int copies__fd(const struct copies *copies)
{
	return copies->fd;
}

static uint64_t aligned(uint64_t size)
{
	return (size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
}

bool copies__have_room(const struct copies *copies, uint64_t size)
{
	struct statvfs fs;

	return size <= MAX_BYTES - copies->used &&
	       (fstatvfs(copies->fd, &fs) || !fs.f_blocks ||
		copies->used + 2 * size <= (uint64_t)fs.f_bavail * fs.f_frsize);
}

/* Growing past "ulimit -f" would raise SIGXFSZ. */
static int grow(struct copies *copies, uint64_t end)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) || end > limit.rlim_cur)
		return -1;
	return ftruncate(copies->fd, end);
}

struct copy *copies__reserve(struct copies *copies, const struct copy_key *key)
{
	uint64_t size = key->size;
	struct copy *copy;

	if (!copies__have_room(copies, size) || grow(copies, copies->end + aligned(size)))
		return NULL;
	copy = g_rc_box_new(struct copy);
	*copy = (struct copy){
		.key = *key,
		.at = copies->end,
		.status = SYMBOLS_PENDING,
		.copies = copies,
	};
	copies->end += aligned(size);
	copies->used += size;
	g_hash_table_replace(copies->by_key, &copy->key, copy);
	return copy;
}

struct copy *copies__find(struct copies *copies, const struct copy_key *key)
{
	struct copy *copy = g_hash_table_lookup(copies->by_key, key);

	return copy__is_usable(copy) ? copy__get(copy) : NULL;
}

static void release(void *data)
{
	struct copy *copy = data;
	struct copies *copies = copy->copies;

	if (g_hash_table_lookup(copies->by_key, &copy->key) == copy)
		g_hash_table_remove(copies->by_key, &copy->key);
	fallocate(copies->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, copy->at,
		  aligned(copy->key.size));
	copies->used -= copy->key.size;
	g_free(copy->first_path);
}

void copy__put(struct copy *copy)
{
	if (copy)
		g_rc_box_release_full(copy, release);
}
