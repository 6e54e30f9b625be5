// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/helper.h"

/* Out of reach of Ctrl-C, and without our stdout, so that a hung one holds no pipe open. */
static int spawn(pid_t *pid, const char *verb, int sock, int fd)
{
	char *const argv[] = { "perfledger", (char *)verb, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	sigset_t none;
	int ret;

	sigemptyset(&none);
	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, &none);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, sock, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fd < 0 ? sock : fd, HELPER_FD);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&actions, HELPER_FD + (fd >= 0));
	posix_spawn_file_actions_addchdir_np(&actions, "/");
	ret = posix_spawn(pid, "/proc/self/exe", &actions, &attr, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	return ret;
}

int helper__start(const char *verb, int type, int fd, pid_t *pid)
{
	int socks[2];
	pid_t child;
	int ret;

	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, socks))
		return -1;
	ret = spawn(&child, verb, socks[1], fd);
	close(socks[1]);
	if (ret) {
		close(socks[0]);
		return -1;
	}
	/* The collector's urgency is not for hashing and parsing. */
	setpriority(PRIO_PROCESS, child, 0);
	*pid = child;
	return socks[0];
}
