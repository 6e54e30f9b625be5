// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "output/stream.h"
#include "store/claim.h"
#include "store/schema.h"

#define OLD		".old"
#define ADVICE		"choose another output with -o"
#define BASENAME_MAX	(NAME_MAX - (int)strlen(OLD "-journal"))

/* On a byte that SQLite never locks. */
#define CLAIM_LOCK(type) ((struct flock){ .l_type = (type), .l_whence = SEEK_SET, .l_len = 1 })

/* SQLite applies these files to whatever database has their name. */
static const char *const companions[] = { "-wal", "-shm", "-journal" };

bool claim__is_held(int fd)
{
	struct flock lock = CLAIM_LOCK(F_RDLCK);

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

int claim__refuse_busy(const char *path, GError **err)
{
	return fail(err, "another perfledger is still writing %s; stop it, or " ADVICE, path);
}

static int cannot_write(const char *path, GError **err)
{
	return fail(err, "cannot write %s: %s; " ADVICE, path, g_strerror(errno));
}

static int check_replaceable(const char *path, GError **err)
{
	struct stat st;
	bool held;
	int fd;

	if (lstat(path, &st))
		return errno == ENOENT ? 0 : cannot_write(path, err);
	if (!S_ISREG(st.st_mode))
		return fail(err, "%s is %s; " ADVICE, path,
			    S_ISDIR(st.st_mode) ? "a directory" :
			    S_ISLNK(st.st_mode) ? "a symbolic link" : "a device, pipe or socket");

	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return cannot_write(path, err);
	held = claim__is_held(fd);
	close(fd);
	return held ? claim__refuse_busy(path, err) : 0;
}

static int check_target(const char *path, GError **err)
{
	g_autofree char *old = g_strconcat(path, OLD, NULL);

	if (check_replaceable(path, err))
		return -1;
	return access(path, F_OK) ? 0 : check_replaceable(old, err);
}

static int make_draft(struct claim *claim, const char *path, GError **err)
{
	g_autofree char *dir = g_path_get_dirname(path), *base = g_path_get_basename(path);
	g_autofree char *real_dir = realpath(dir, NULL), *draft = NULL;

	if (!real_dir)
		return cannot_write(path, err);
	claim->target = g_build_filename(real_dir, base, NULL);
	draft = g_build_filename(real_dir, ".perfledger-XXXXXX", NULL);
	if (strlen(base) > BASENAME_MAX ||
	    MAX(strlen(claim->target) + strlen(OLD), strlen(draft)) > RECORDING_PATH_MAX)
		return fail(err, "the path of %s is too long for SQLite; " ADVICE, path);

	claim->directory = open(real_dir, O_PATH | O_CLOEXEC);
	claim->fd = g_mkstemp_full(draft, O_RDWR | O_CLOEXEC, 0600);
	if (claim->fd < 0)
		return cannot_write(path, err);
	claim->draft = g_steal_pointer(&draft);
	return fcntl(claim->fd, F_OFD_SETLK, &CLAIM_LOCK(F_WRLCK)) ? cannot_write(path, err) : 0;
}

struct claim *claim__new(const char *path, GError **err)
{
	struct claim *claim;

	if (!*path || !strcmp(path, "-"))
		return fail_null(err, "a recording needs the name of a file; " ADVICE);
	if (check_target(path, err))
		return NULL;

	claim = g_new0(struct claim, 1);
	claim->fd = -1;
	claim->directory = -1;
	if (make_draft(claim, path, err))
		g_clear_pointer(&claim, claim__free);
	return claim;
}

/* Leaves @to with the companions that @from had, and no others. A NULL @from has none. */
static int move_companions(const char *from, const char *to)
{
	for (size_t i = 0; i < G_N_ELEMENTS(companions); i++) {
		g_autofree char *source = from ? g_strconcat(from, companions[i], NULL) : NULL;
		g_autofree char *dest = g_strconcat(to, companions[i], NULL);

		if (unlink(dest) && errno != ENOENT)
			return -1;
		if (source && rename(source, dest) && errno != ENOENT)
			return -1;
	}
	return 0;
}

static bool is_recording(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct file_header header = {};

	if (fd < 0)
		return false;
	if (read(fd, &header, sizeof(header)) < 0)
		header.application_id = 0;
	close(fd);
	return GUINT32_FROM_BE(header.application_id) == APPLICATION_ID;
}

/* Only a recording is overwritten. Another file may be the user's own, from a mistyped -o. */
static int spare_foreign_file(const char *old)
{
	struct stat st;

	if (lstat(old, &st) || !st.st_size || is_recording(old))
		return 0;
	for (unsigned int number = 1;; number++) {
		g_autofree char *unused = g_strdup_printf("%s.%u", old, number);

		if (!lstat(unused, &st))
			continue;
		if (rename(old, unused) || move_companions(old, unused))
			return -1;
		notice("%s is not a recording, so it is kept as %s", old, unused);
		return 0;
	}
}

static int set_aside(const char *path)
{
	g_autofree char *old = g_strconcat(path, OLD, NULL);
	struct stat st;

	/* An empty file, as from mktemp, is not worth the recording that may be PATH.old. */
	if (lstat(path, &st) || !st.st_size)
		return 0;
	return spare_foreign_file(old) ?: rename(path, old) ?: move_companions(path, old);
}

static void sync_directory(const char *path)
{
	g_autofree char *dir = g_path_get_dirname(path);
	int fd = open(dir, O_RDONLY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

int claim__publish(struct claim *claim, GError **err)
{
	if (check_target(claim->target, err))
		return -1;
	if (fsync(claim->fd) || set_aside(claim->target) ||
	    move_companions(claim->draft, claim->target) || rename(claim->draft, claim->target))
		return cannot_write(claim->target, err);
	g_clear_pointer(&claim->draft, g_free);
	sync_directory(claim->target);
	return 0;
}

bool claim__is_unlinked(const struct claim *claim)
{
	struct stat st;

	return !fstat(claim->fd, &st) && !st.st_nlink;
}

int claim__check_path(const struct claim *claim, const char *name, GError **err)
{
	g_autofree char *link = NULL, *new_path = NULL;
	struct stat ours, named;

	if (fstat(claim->fd, &ours))
		return cannot_write(name, err);
	if (!lstat(claim->target, &named) && named.st_ino == ours.st_ino &&
	    named.st_dev == ours.st_dev)
		return 0;
	if (!ours.st_nlink)
		return fail(err, "%s was removed or replaced while it was being recorded; record it again",
			    name);

	link = g_strdup_printf("/proc/self/fd/%d", claim->fd);
	new_path = g_file_read_link(link, NULL);
	return fail(err, "%s was moved while it was being recorded; the run up to now is in %s", name,
		    new_path ?: "the moved file");
}

bool claim__has_shrunk(struct claim *claim)
{
	struct stat st;

	if (fstat(claim->fd, &st))
		return false;
	claim->size = MAX(claim->size, st.st_size);
	return st.st_size < claim->size;
}

void claim__remove_side_files(const struct claim *claim)
{
	g_autofree char *base = g_path_get_basename(claim->target);

	for (size_t i = 0; i < G_N_ELEMENTS(companions); i++) {
		g_autofree char *name = g_strconcat(base, companions[i], NULL);

		unlinkat(claim->directory, name, 0);
	}
}

void claim__free(struct claim *claim)
{
	if (!claim)
		return;
	if (claim->draft) {
		unlink(claim->draft);
		move_companions(NULL, claim->draft);
	}
	if (claim->fd >= 0)
		close(claim->fd);
	if (claim->directory >= 0)
		close(claim->directory);
	g_free(claim->draft);
	g_free(claim->target);
	g_free(claim);
}
