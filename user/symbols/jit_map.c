// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/ranges.h"
#include "base/sysfs.h"
#include "base/units.h"
#include "symbols/jit_map.h"

/* File times come from a coarse clock. */
#define CLOCK_SLACK_NS	(20 * NSEC_PER_MSEC)

struct jit_map {
	struct stat file;	/* st_size is how much of it was read */
	GString *last_line;
	struct ranges *ranges;
	GStringChunk *names;
};

struct jit_map *jit_map__new(void)
{
	struct jit_map *map = g_new0(struct jit_map, 1);

	map->last_line = g_string_new(NULL);
	map->ranges = ranges__new(NULL);
	map->names = g_string_chunk_new(16384);
	return map;
}

void jit_map__free(struct jit_map *map)
{
	if (!map)
		return;
	g_string_free(map->last_line, TRUE);
	ranges__free(map->ranges);
	g_string_chunk_free(map->names);
	g_free(map);
}

/* Resolves the path within @root, so that a container's symlink cannot reach the host's files. */
static int open_under(const char *root, pid_t pid)
{
	struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
	int dir = open(root, O_PATH | O_CLOEXEC), fd;

	if (dir < 0)
		return -1;
	fd = syscall(SYS_openat2, dir, path, &how, sizeof(how));
	close(dir);
	return fd;
}

/* Uses the /tmp and the pid of the process's own namespaces. If it has exited, sets @uid to -1. */
static int find_file(const struct jit_process *process, int tmp, long *uid)
{
	g_autofree char *status = process->has_exited ? NULL :
				  sysfs__read("/proc/%u/status", process->pid);
	g_autofree char *root = g_strdup_printf("/proc/%u/root", process->pid);
	long pid = proc_status__field(status, "NSpid");
	g_autofree char *name = NULL;

	*uid = proc_status__field(status, "Uid");
	if (pid <= 0)
		pid = process->ns_pid ?: process->pid;
	if (status && !access(root, F_OK))
		return open_under(root, pid);
	if (tmp < 0)
		return open_under("/", process->ns_pid ?: process->pid);
	name = g_strdup_printf("perf-%ld.map", pid);
	return openat(tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

/* The file's time cannot show this if the clock was set forward before the run began. */
static bool has_open(const struct jit_process *process, const struct stat *file)
{
	g_autoptr(GPtrArray) fds = sysfs__list("/proc/%u/fd", process->pid);
	struct statx st;

	for (guint i = 0; !process->has_exited && i < fds->len; i++) {
		g_autofree char *path = g_strdup_printf("/proc/%u/fd/%s", process->pid,
							(char *)fds->pdata[i]);

		if (!statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &st) &&
		    st.stx_ino == file->st_ino &&
		    makedev(st.stx_dev_major, st.stx_dev_minor) == file->st_dev)
			return true;
	}
	return false;
}

static bool belongs_to(const struct jit_map *map, const struct jit_process *process,
		       const struct stat *st, long uid)
{
	int64_t written = st->st_mtim.tv_sec * (int64_t)NSEC_PER_SEC + st->st_mtim.tv_nsec;

	if (!S_ISREG(st->st_mode) || st->st_size > JIT_FILE_MAX)
		return false;
	if (map->file.st_ino)
		return st->st_ino == map->file.st_ino && st->st_dev == map->file.st_dev;
	return (uid < 0 || !st->st_uid || st->st_uid == uid) &&
	       (written >= process->started - (int64_t)CLOCK_SLACK_NS || has_open(process, st));
}

static void add_line(struct jit_map *map, char *line)
{
	char *size_text, *name;
	uint64_t start, size;

	if (g_str_has_prefix(line, "\xef\xbb\xbf"))
		line += 3;
	start = strtoull(line, &size_text, 16);
	size = strtoull(size_text, &name, 16);
	if (!g_ascii_isspace(*size_text) || !g_ascii_isspace(*name) || !*g_strstrip(name))
		return;
	ranges__insert(map->ranges, &(struct range){ start, start + size, 0,
						     g_string_chunk_insert_const(map->names, name) });
}

/* The JVM writes its map anew each time, in the same file, so the last line read is checked. */
static bool has_only_grown(const struct jit_map *map, FILE *file)
{
	g_autofree char *bytes = g_malloc(map->last_line->len + 1);

	return pread(fileno(file), bytes, map->last_line->len,
		     map->file.st_size - map->last_line->len) == (ssize_t)map->last_line->len &&
	       !memcmp(bytes, map->last_line->str, map->last_line->len);
}

static void read_lines(struct jit_map *map, int handle, const struct stat *st, bool finished)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", handle);
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t room = 0;
	ssize_t len;
	off_t done;

	if (!file)
		return;
	done = has_only_grown(map, file) ? map->file.st_size : 0;
	if (!done)
		g_string_truncate(map->last_line, 0);
	fseeko(file, done, SEEK_SET);
	/* A running compiler may have written half of the last line. */
	while (done < st->st_size && (len = getline(&line, &room, file)) > 0 &&
	       (finished || line[len - 1] == '\n')) {
		g_string_append_len(g_string_truncate(map->last_line, 0), line, len);
		add_line(map, line);
		done += len;
	}
	fclose(file);
	map->file = *st;
	map->file.st_size = done;
}

bool jit_map__update(struct jit_map *map, const struct jit_process *process, int tmp)
{
	struct stat st;
	long uid;
	int handle = find_file(process, tmp, &uid);

	if (handle >= 0) {
		if (!fstat(handle, &st) && belongs_to(map, process, &st, uid))
			read_lines(map, handle, &st, uid < 0);
		close(handle);
	}
	return map->file.st_ino;
}

bool jit_map__read(struct jit_map *map, int fd)
{
	struct stat st;

	if (!fstat(fd, &st))
		read_lines(map, fd, &st, true);
	return map->file.st_ino;
}

void jit_map__find(const struct jit_map *map, uint64_t addr, struct addr_info *info)
{
	const struct range *range = ranges__find(map->ranges, addr);

	*info = (struct addr_info){ .addr = addr };
	if (!range)
		return;
	info->symbol = range->object;
	info->start = range->start - range->offset;
	info->size = range->end - info->start;
}
