// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "collect/workload.h"

/* A byte says go. If exec works it closes the socket; if not, errno comes back. */
static G_NORETURN void run_child(int sock, char **argv)
{
	int errnum;
	char go;

	if (read(sock, &go, 1) != 1)
		_exit(1);
	execvp(argv[0], argv);
	errnum = errno;
	send(sock, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	_exit(errnum == ENOENT ? 127 : 126);
}

int workload__prepare(struct workload *workload, char **argv, GError **err)
{
	int socks[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, socks))
		return fail(err, "cannot start %s: %s", argv[0], g_strerror(errno));

	pid = fork();
	if (!pid) {
		close(socks[0]);
		run_child(socks[1], argv);
	}
	if (pid < 0) {
		error__set(err, "cannot start %s: %s", argv[0], g_strerror(errno));
		close(socks[0]);
	} else {
		*workload = (struct workload){ .pid = pid, .argv = argv, .sock = socks[0] };
	}
	close(socks[1]);
	return pid < 0 ? -1 : 0;
}

static void hang_up(struct workload *workload)
{
	if (workload->argv)
		close(workload->sock);
	workload->argv = NULL;
}

int workload__start(struct workload *workload, GError **err)
{
	const char *name = workload->argv[0];
	int errnum = 0;

	send(workload->sock, "", 1, MSG_NOSIGNAL);
	recv(workload->sock, &errnum, sizeof(errnum), 0);
	hang_up(workload);
	if (!errnum)
		return 0;

	workload__finish(workload, 0);
	return fail(err, "cannot run %s: %s; check its %s", name, g_strerror(errnum),
		    errnum == ENOENT ? "name and PATH" : "mode and format");
}

static void died(struct workload *workload, int status)
{
	workload->pid = 0;
	workload->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool workload__reap(struct workload *workload)
{
	bool reaped = false;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == workload->pid) {
			died(workload, status);
			reaped = true;
		}
	}
	return reaped;
}

void workload__finish(struct workload *workload, int signal)
{
	int status;

	hang_up(workload);
	if (!workload->pid)
		return;
	kill(workload->pid, signal);
	if (waitpid(workload->pid, &status, 0) > 0)
		died(workload, status);
}
