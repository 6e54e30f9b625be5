// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sysfs.h"
#include "output/stream.h"
#include "record/workload.h"

/* Seconds that the command has to exit after it is asked to, and then after SIGKILL. */
#define GRACE_S		5
#define KILL_GRACE_S	2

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
		*workload = (struct workload){
			.pid = pid, .name = argv[0], .is_waiting = true, .sock = socks[0],
		};
	}
	close(socks[1]);
	return pid < 0 ? -1 : 0;
}

static void hang_up(struct workload *workload)
{
	if (workload->is_waiting)
		close(workload->sock);
	workload->is_waiting = false;
}

int workload__start(struct workload *workload, GError **err)
{
	int errnum = 0;

	send(workload->sock, "", 1, MSG_NOSIGNAL);
	recv(workload->sock, &errnum, sizeof(errnum), 0);
	hang_up(workload);
	if (!errnum)
		return 0;

	workload__finish(workload, 0);
	return fail(err, "cannot run %s: %s; check its %s", workload->name,
		    g_strerror(errnum), errnum == ENOENT ? "name and PATH" : "mode and format");
}

static void update(struct workload *workload, int status)
{
	workload->is_stopped = WIFSTOPPED(status);
	if (WIFSTOPPED(status) || WIFCONTINUED(status))
		return;
	workload->pid = 0;
	workload->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool workload__reap(struct workload *workload)
{
	bool reaped = false;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0) {
		if (pid != workload->pid)
			continue;
		update(workload, status);
		reaped = !workload->pid;
		/* Ctrl-Z stops us too, and the shell reports it. */
		if (workload->is_stopped && WSTOPSIG(status) != SIGTSTP)
			notice("%s was stopped by SIG%s; 'kill -CONT %d' resumes it", workload->name,
			       sigabbrev_np(WSTOPSIG(status)), pid);
	}
	return reaped;
}

static bool exits_within(struct workload *workload, int seconds)
{
	struct pollfd process = { .fd = pidfd_open(workload->pid, 0), .events = POLLIN };
	int status;

	while (poll(&process, 1, seconds * 1000) < 0 && errno == EINTR)
		continue;
	if (process.fd >= 0)
		close(process.fd);
	if (waitpid(workload->pid, &status, WNOHANG) > 0)
		update(workload, status);
	return !workload->pid;
}

static void append_children(GArray *pids, pid_t pid)
{
	g_autoptr(GPtrArray) threads = sysfs__list("/proc/%d/task", pid);

	for (guint i = 0; i < threads->len; i++) {
		g_autofree char *list = sysfs__read("/proc/%d/task/%s/children", pid,
						    (char *)threads->pdata[i]);
		char *next = list;
		pid_t child;

		while (next && (child = strtol(next, &next, 10)) > 0)
			g_array_append_val(pids, child);
	}
}

/*
 * A killed process cannot end its children, so they are killed with it. The command shares our
 * process group, which rules out killpg(). Each process is stopped first, so that it forks no more.
 */
static void kill_tree(pid_t root)
{
	g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(pid_t));

	g_array_append_val(pids, root);
	for (guint i = 0; i < pids->len; i++) {
		kill(g_array_index(pids, pid_t, i), SIGSTOP);
		append_children(pids, g_array_index(pids, pid_t, i));
	}
	for (guint i = pids->len; i--;)
		kill(g_array_index(pids, pid_t, i), SIGKILL);
}

void workload__finish(struct workload *workload, int signal)
{
	bool was_stopped = workload->is_stopped;
	pid_t pid = workload->pid;

	hang_up(workload);
	if (!pid)
		return;

	/* A stopped process acts on no signal but SIGKILL until it is continued. */
	kill(pid, signal);
	kill(pid, SIGCONT);
	if (exits_within(workload, GRACE_S)) {
		if (was_stopped)
			notice("%s was resumed, and ended with status %d", workload->name,
			       workload->status);
		return;
	}

	if (!signal) {
		notice("%s has not exited after %d s, and is left running as process %d",
		       workload->name, GRACE_S, pid);
		workload->status = 128 + SIGINT;
		return;
	}
	kill_tree(pid);
	workload->status = 128 + SIGKILL;
	if (exits_within(workload, KILL_GRACE_S))
		notice("%s did not exit within %d s of SIG%s, so it and its descendants were killed",
		       workload->name, GRACE_S, sigabbrev_np(signal));
	else
		notice("%s outlived SIG%s and SIGKILL, and is left behind as process %d",
		       workload->name, sigabbrev_np(signal), pid);
}
