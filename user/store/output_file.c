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
#include "store/output_file.h"
#include "store/schema.h"

#define OLD		".old"
#define ADVICE		"choose another output with -o"
#define BASENAME_MAX	(NAME_MAX - (int)strlen(OLD "-journal"))

/* It covers the first byte, which SQLite never locks. */
#define WRITER_LOCK(type) ((struct flock){ .l_type = (type), .l_whence = SEEK_SET, .l_len = 1 })

/* SQLite applies these files to whatever database has their name. */
static const char *const side_suffixes[] = { "-wal", "-shm", "-journal" };

bool output_file__is_locked(int fd)
{
	struct flock lock = WRITER_LOCK(F_RDLCK);

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

int output_file__fail_busy(const char *path, GError **err)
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
	held = output_file__is_locked(fd);
	close(fd);
	return held ? output_file__fail_busy(path, err) : 0;
}

static int check_output(const char *path, GError **err)
{
	g_autofree char *old = g_strconcat(path, OLD, NULL);

	if (check_replaceable(path, err))
		return -1;
	return access(path, F_OK) ? 0 : check_replaceable(old, err);
}

static int create_temp(struct output_file *file, const char *path, GError **err)
{
	g_autofree char *dir = g_path_get_dirname(path), *base = g_path_get_basename(path);
	g_autofree char *real_dir = realpath(dir, NULL), *temp_path = NULL;

	if (!real_dir)
		return cannot_write(path, err);
	file->path = g_build_filename(real_dir, base, NULL);
	temp_path = g_build_filename(real_dir, ".perfledger-XXXXXX", NULL);
	if (strlen(base) > BASENAME_MAX ||
	    MAX(strlen(file->path) + strlen(OLD), strlen(temp_path)) > RECORDING_PATH_MAX)
		return fail(err, "the path of %s is too long for SQLite; " ADVICE, path);

	file->directory = open(real_dir, O_PATH | O_CLOEXEC);
	file->fd = g_mkstemp_full(temp_path, O_RDWR | O_CLOEXEC, 0600);
	if (file->fd < 0)
		return cannot_write(path, err);
	file->temp_path = g_steal_pointer(&temp_path);
	return fcntl(file->fd, F_OFD_SETLK, &WRITER_LOCK(F_WRLCK)) ? cannot_write(path, err) : 0;
}

struct output_file *output_file__create(const char *path, GError **err)
{
	struct output_file *file;

	if (!*path || !strcmp(path, "-"))
		return fail_null(err, "a recording needs the name of a file; " ADVICE);
	if (check_output(path, err))
		return NULL;

	file = g_new0(struct output_file, 1);
	file->fd = -1;
	file->directory = -1;
	if (create_temp(file, path, err))
		g_clear_pointer(&file, output_file__free);
	return file;
}

/* Replaces the side files of @to with those of @from. If @from is NULL, it only removes them. */
static int move_side_files(const char *from, const char *to)
{
	for (size_t i = 0; i < G_N_ELEMENTS(side_suffixes); i++) {
		g_autofree char *source = from ? g_strconcat(from, side_suffixes[i], NULL) : NULL;
		g_autofree char *dest = g_strconcat(to, side_suffixes[i], NULL);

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
		if (rename(old, unused) || move_side_files(old, unused))
			return -1;
		notice("%s is not a recording, so it is kept as %s", old, unused);
		return 0;
	}
}

static int back_up(const char *path)
{
	g_autofree char *old = g_strconcat(path, OLD, NULL);
	struct stat st;

	/* An empty file, as mktemp makes, must not replace a recording in PATH.old. */
	if (lstat(path, &st) || !st.st_size)
		return 0;
	return spare_foreign_file(old) ?: rename(path, old) ?: move_side_files(path, old);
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

int output_file__publish(struct output_file *file, GError **err)
{
	if (check_output(file->path, err))
		return -1;
	if (fsync(file->fd) || back_up(file->path) ||
	    move_side_files(file->temp_path, file->path) || rename(file->temp_path, file->path))
		return cannot_write(file->path, err);
	g_clear_pointer(&file->temp_path, g_free);
	sync_directory(file->path);
	return 0;
}

bool output_file__would_replace(const struct output_file *file, const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	return !g_strcmp0(real, file->path);
}

int output_file__replace(struct output_file *file, GError **err)
{
	struct stat st;

	if (check_replaceable(file->path, err))
		return -1;
	if (stat(file->path, &st) || fchown(file->fd, st.st_uid, st.st_gid) ||
	    fchmod(file->fd, st.st_mode & ACCESSPERMS) || fsync(file->fd) ||
	    rename(file->temp_path, file->path))
		return cannot_write(file->path, err);
	g_clear_pointer(&file->temp_path, g_free);
	sync_directory(file->path);
	return 0;
}

bool output_file__is_unlinked(const struct output_file *file)
{
	struct stat st;

	return !fstat(file->fd, &st) && !st.st_nlink;
}

int output_file__check_path(const struct output_file *file, const char *name, GError **err)
{
	g_autofree char *link = NULL, *new_path = NULL;
	struct stat ours, named;

	if (fstat(file->fd, &ours))
		return cannot_write(name, err);
	if (!lstat(file->path, &named) && named.st_ino == ours.st_ino &&
	    named.st_dev == ours.st_dev)
		return 0;
	if (!ours.st_nlink)
		return fail(err, "%s was removed or replaced while it was being recorded; record it again",
			    name);

	link = g_strdup_printf("/proc/self/fd/%d", file->fd);
	new_path = g_file_read_link(link, NULL);
	return fail(err, "%s was moved while it was being recorded; the run up to now is in %s",
		    name, new_path ?: "the moved file");
}

bool output_file__has_shrunk(struct output_file *file)
{
	struct stat st;

	if (fstat(file->fd, &st))
		return false;
	file->size = MAX(file->size, st.st_size);
	return st.st_size < file->size;
}

void output_file__remove_side_files(const struct output_file *file)
{
	g_autofree char *base = g_path_get_basename(file->path);

	for (size_t i = 0; i < G_N_ELEMENTS(side_suffixes); i++) {
		g_autofree char *name = g_strconcat(base, side_suffixes[i], NULL);

		unlinkat(file->directory, name, 0);
	}
}

void output_file__free(struct output_file *file)
{
	if (!file)
		return;
	if (file->temp_path) {
		unlink(file->temp_path);
		move_side_files(NULL, file->temp_path);
	}
	if (file->fd >= 0)
		close(file->fd);
	if (file->directory >= 0)
		close(file->directory);
	g_free(file->temp_path);
	g_free(file->path);
	g_free(file);
}
