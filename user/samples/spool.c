// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "samples/spool.h"

/* A multiple of every page size, as copies are mapped. */
#define ALIGNMENT (64 << 10)

struct spool {
	int fd;
	uint64_t end, used;
	GHashTable *shared;	/* copies by source, not counted */
};

static guint source_hash(const void *data)
{
	const struct copy_source *source = data;

	return source->size ^ source->mtime ^ source->token;
}

static gboolean source_equal(const void *left, const void *right)
{
	const struct copy_source *a = left, *b = right;

	return a->size == b->size && a->mtime == b->mtime && a->token == b->token &&
	       a->id.len == b->id.len && !memcmp(a->id.bytes, b->id.bytes, a->id.len);
}

struct spool *spool__new(GError **err)
{
	const char *dir = g_getenv("TMPDIR") && *g_getenv("TMPDIR") ? g_getenv("TMPDIR") : "/var/tmp";
	g_autofree char *path = g_build_filename(dir, "perfledger-XXXXXX", NULL);
	int fd = mkostemp(path, O_CLOEXEC);
	struct spool *spool;

	if (fd < 0)
		return fail_null(err, "cannot keep copies of binaries in %s: %s; set TMPDIR to a writable directory",
				 dir, g_strerror(errno));
	unlink(path);
	spool = g_new0(struct spool, 1);
	spool->fd = fd;
	spool->end = ALIGNMENT;
	spool->shared = g_hash_table_new(source_hash, source_equal);
	return spool;
}

void spool__free(struct spool *spool)
{
	if (!spool)
		return;
	close(spool->fd);
	g_hash_table_unref(spool->shared);
	g_free(spool);
}

int spool__fd(const struct spool *spool)
{
	return spool->fd;
}

static uint64_t aligned(uint64_t size)
{
	return (size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
}

bool spool__has_room(const struct spool *spool, uint64_t size)
{
	struct statvfs fs;

	return size <= SPOOL_MAX - spool->used &&
	       (fstatvfs(spool->fd, &fs) || !fs.f_blocks ||
		spool->used + 2 * size <= (uint64_t)fs.f_bavail * fs.f_frsize);
}

/* Growing past "ulimit -f" would kill us. */
static int grow(struct spool *spool, uint64_t end)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) || end > limit.rlim_cur ? -1 :
									 ftruncate(spool->fd, end);
}

struct copy *spool__reserve(struct spool *spool, const struct copy_source *source)
{
	uint64_t size = source->size;
	struct copy *copy;

	if (!spool__has_room(spool, size) || grow(spool, spool->end + aligned(size)))
		return NULL;
	copy = g_rc_box_new(struct copy);
	*copy = (struct copy){
		.source = *source,
		.at = spool->end,
		.status = SYMBOLS_PENDING,
		.id = source->id,
		.spool = spool,
	};
	spool->end += aligned(size);
	spool->used += size;
	g_hash_table_replace(spool->shared, &copy->source, copy);
	return copy;
}

struct copy *spool__share(struct spool *spool, const struct copy_source *source)
{
	struct copy *copy = g_hash_table_lookup(spool->shared, source);

	return copy && (copy->status == SYMBOLS_COMPLETE || copy->status == SYMBOLS_PENDING) ?
	       copy__get(copy) : NULL;
}

static void release(void *data)
{
	struct copy *copy = data;
	struct spool *spool = copy->spool;

	if (g_hash_table_lookup(spool->shared, &copy->source) == copy)
		g_hash_table_remove(spool->shared, &copy->source);
	fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, copy->at,
		  aligned(copy->source.size));
	spool->used -= copy->source.size;
}

void copy__put(struct copy *copy)
{
	if (copy)
		g_rc_box_release_full(copy, release);
}
