// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/ranges.h"
#include "base/sysfs.h"
#include "base/units.h"
#include "symbols/jit_map.h"

#define MAX_MAP_SIZE	(1 << 30)
/* File times come from a coarse clock. */
#define CLOCK_SLACK_NS	(20 * NSEC_PER_MSEC)

struct jit_map {
	pid_t pid;
	int64_t started;	/* nanoseconds since the epoch */
	struct stat file;	/* st_size is how much of it was read */
	struct ranges *ranges;
	GStringChunk *names;
};

struct jit_map *jit_map__new(pid_t pid, uint64_t started)
{
	struct jit_map *map = g_new0(struct jit_map, 1);

	map->pid = pid;
	if (started)
		map->started = g_get_real_time() * NSEC_PER_USEC - clock__now() + started -
			       CLOCK_SLACK_NS;
	map->ranges = ranges__new(NULL);
	map->names = g_string_chunk_new(16384);
	return map;
}

void jit_map__free(struct jit_map *map)
{
	if (!map)
		return;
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

/* The last number on a line of /proc/PID/status. */
static long status_field(const char *status, const char *key)
{
	const char *line = strstr(status, key);

	if (!line++)
		return -1;
	line = memrchr(line, '\t', strcspn(line, "\n"));
	return line ? atol(line) : -1;
}

/* Uses the /tmp and the pid of the process's own namespaces. If it has exited, sets @uid to -1. */
static int find_file(const struct jit_map *map, long *uid)
{
	g_autofree char *status = sysfs__read("/proc/%d/status", map->pid);
	g_autofree char *root = g_strdup_printf("/proc/%d/root", map->pid);
	long pid = status ? status_field(status, "\nNSpid:") : -1;

	*uid = status ? status_field(status, "\nUid:") : -1;
	if (status && !access(root, F_OK))
		return open_under(root, pid > 0 ? pid : map->pid);
	return open_under("/", map->pid);
}

static bool belongs_to_process(const struct jit_map *map, const struct stat *st, long uid)
{
	if (!S_ISREG(st->st_mode) || st->st_size > MAX_MAP_SIZE)
		return false;
	if (map->file.st_ino)
		return st->st_ino == map->file.st_ino && st->st_dev == map->file.st_dev;
	return (uid < 0 || !st->st_uid || st->st_uid == uid) &&
	       st->st_mtim.tv_sec * (int64_t)NSEC_PER_SEC + st->st_mtim.tv_nsec >= map->started;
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

static void read_lines(struct jit_map *map, int handle, const struct stat *st, bool finished)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", handle);
	off_t done = st->st_size < map->file.st_size ? 0 : map->file.st_size;
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t room = 0;
	ssize_t len;

	if (!file)
		return;
	fseeko(file, done, SEEK_SET);
	/* A running compiler may have written half of the last line. */
	while (done < st->st_size && (len = getline(&line, &room, file)) > 0 &&
	       (finished || line[len - 1] == '\n')) {
		add_line(map, line);
		done += len;
	}
	fclose(file);
	map->file = *st;
	map->file.st_size = done;
}

bool jit_map__update(struct jit_map *map)
{
	struct stat st;
	long uid;
	int handle = find_file(map, &uid);

	if (handle >= 0) {
		if (!fstat(handle, &st) && belongs_to_process(map, &st, uid))
			read_lines(map, handle, &st, uid < 0);
		close(handle);
	}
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
