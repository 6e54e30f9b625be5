// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "machine/container.h"

struct handle *handle__new(int fd)
{
	return fd < 0 ? NULL : g_rc_box_dup(sizeof(struct handle), &(struct handle){ fd });
}

static void release(void *handle)
{
	close(((struct handle *)handle)->fd);
}

void handle__put(struct handle *handle)
{
	if (handle)
		g_rc_box_release_full(handle, release);
}

static bool has_our_mounts(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/ns/mnt", pid);
	struct stat ours, theirs;

	return !stat(path, &theirs) && !stat("/proc/self/ns/mnt", &ours) &&
	       theirs.st_ino == ours.st_ino;
}

static struct handle *open_root(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/root", pid);

	return handle__new(open(path, O_PATH | O_CLOEXEC));
}

/* Holding one of our own mounts would make umount fail. */
struct handle *container__root(uint32_t pid)
{
	return has_our_mounts(pid) ? NULL : open_root(pid);
}

/* The root would not do, since the mounts under it are detached when their namespace ends. */
struct handle *container__tmp(uint32_t pid, uint32_t *ns_pid)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_CACHED,
	};
	g_autofree char *status = sysfs__read("/proc/%u/status", pid);
	long own_pid = proc_status__field(status, "NSpid");
	bool is_ours = has_our_mounts(pid);
	struct handle *root = is_ours ? NULL : open_root(pid), *tmp = NULL;

	if (root)
		tmp = handle__new(syscall(SYS_openat2, root->fd, "/tmp", &how, sizeof(how)));
	handle__put(root);
	*ns_pid = (is_ours || tmp) && own_pid > 0 ? own_pid : 0;
	return tmp;
}
