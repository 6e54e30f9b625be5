// SPDX-License-Identifier: GPL-2.0
#include "guest.h"

#include <ftw.h>
#include <stdarg.h>
#include <sys/mount.h>

#include "work.h"

char *text(const char *format, ...)
{
	va_list args;
	char *result;

	va_start(args, format);
	TRY(vasprintf(&result, format, args));
	va_end(args);
	return result;
}

char *read_text(const char *path)
{
	FILE *file = fopen(path, "r");
	char *contents = NULL;
	size_t size;

	MUST_BE(file, "%s: errno %d", path, errno);
	if (getdelim(&contents, &size, '\0', file) < 0)
		contents = "";
	fclose(file);
	return contents;
}

struct stat stat_of(const char *path)
{
	struct stat status;

	TRY(stat(path, &status));
	return status;
}

int64_t inode_of(const char *path)
{
	return stat_of(path).st_ino;
}

void enter_scratch_dir(void)
{
	TRY(unshare(CLONE_NEWNS));
	TRY(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	TRY(mount("scratch", "/tmp", "tmpfs", 0, NULL));
	TRY(chdir("/tmp"));
}

int create_file(const char *path, const void *data, long size)
{
	int fd = TRY(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755));

	MUST(write(fd, data, size) == size);
	close(fd);
	return TRY(open(path, O_RDONLY));
}

int nr_cpus(void)
{
	return sysconf(_SC_NPROCESSORS_CONF);
}

static char *online_file(int cpu)
{
	return text("/sys/devices/system/cpu/cpu%d/online", cpu);
}

bool cpu_is_online(int cpu)
{
	return !cpu || atoi(read_text(online_file(cpu)));
}

void cpu_set_online(int cpu, bool online)
{
	write_text(AT_FDCWD, online_file(cpu), online ? "1" : "0");
}

int kprobe_counter(const char *function, int cpu)
{
	struct perf_event_attr attr = {
		.type = atoi(read_text("/sys/bus/event_source/devices/kprobe/type")),
		.kprobe_func = (uintptr_t)function,
	};

	return perf_open(attr, -1, cpu, -1, 0);
}

int64_t cgroup_make(const char *path)
{
	TRY(mkdir(path, 0755));
	return inode_of(path);
}

void cgroup_move(const char *path, pid_t pid)
{
	write_text(AT_FDCWD, text("%s/cgroup.procs", path), text("%d", pid));
}

void cgroup_remove(const char *path)
{
	/* A task that was reaped may not have finished exiting. */
	WAIT_UNTIL(!rmdir(path) || errno != EBUSY);
	MUST(access(path, F_OK));
}

static int remove_if_cgroup(const char *path, const struct stat *status, int type, struct FTW *ftw)
{
	if (type == FTW_DP)
		cgroup_remove(path);
	return 0;
}

void cgroup_remove_tree(const char *path)
{
	nftw(path, remove_if_cgroup, 16, FTW_DEPTH);
}
