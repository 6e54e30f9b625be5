// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collect/readers.h"

#define MAX_READERS	4
#define PATIENCE_MS	5000	/* without a sign of progress */

/*
 * A request is a struct file_version with the handle. The answer is any number
 * of single bytes, for progress, and then a struct identity.
 */
union control {
	char buf[CMSG_SPACE(sizeof(int))];
	struct cmsghdr header;
};

struct request {
	int handle;
	struct file_version version;
	void *job;
};

struct reader {
	struct readers *pool;
	pid_t pid;		/* 0 until it is needed */
	int sock;
	guint watch, timer;
	void *job;
};

struct readers {
	void (*done)(void *job, const struct identity *identity);
	GQueue waiting;
	struct reader reader[MAX_READERS];
};

static void dispatch(struct readers *readers);

static void finish(struct reader *reader, const struct identity *identity)
{
	g_clear_handle_id(&reader->timer, g_source_remove);
	if (reader->job)
		reader->pool->done(g_steal_pointer(&reader->job), identity);
}

/* Without waiting for it: whoever handles SIGCHLD reaps it, if it ever dies. */
static void abandon(struct reader *reader, enum file_status status, int signal)
{
	if (reader->pid) {
		kill(reader->pid, signal);
		g_source_remove(reader->watch);
		close(reader->sock);
		reader->pid = 0;
	}
	finish(reader, &(struct identity){ .status = status });
}

static gboolean on_timeout(gpointer data)
{
	struct reader *reader = data;

	abandon(reader, FILE_TIMED_OUT, SIGKILL);
	dispatch(reader->pool);
	return G_SOURCE_REMOVE;
}

/* At a lower priority than answers, so that our own lateness is not taken for a hang. */
static void restart_timer(struct reader *reader)
{
	g_clear_handle_id(&reader->timer, g_source_remove);
	reader->timer = g_timeout_add_full(G_PRIORITY_LOW, PATIENCE_MS, on_timeout, reader, NULL);
}

static gboolean on_answer(int fd, GIOCondition condition, gpointer data)
{
	struct reader *reader = data;
	struct identity identity;
	ssize_t len = recv(fd, &identity, sizeof(identity), 0);

	if (len == 1)
		restart_timer(reader);
	else if (len == sizeof(identity))
		finish(reader, &identity);
	else	/* it has died, and its pid may be another's by now */
		abandon(reader, FILE_UNREADABLE, 0);
	dispatch(reader->pool);
	return G_SOURCE_CONTINUE;
}

/* Out of reach of Ctrl-C, and without our stdout, so that a hung one holds no pipe open. */
static int spawn(pid_t *pid, int sock)
{
	char *argv[] = { "perfledger", READER_VERB, NULL };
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
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	posix_spawn_file_actions_addchdir_np(&actions, "/");
	ret = posix_spawn(pid, "/proc/self/exe", &actions, &attr, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	return ret;
}

static int start(struct reader *reader)
{
	int socks[2];
	pid_t pid;
	int ret;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, socks))
		return -1;
	ret = spawn(&pid, socks[1]);
	close(socks[1]);
	if (ret) {
		close(socks[0]);
		return -1;
	}
	reader->pid = pid;
	reader->sock = socks[0];
	reader->watch = g_unix_fd_add(reader->sock, G_IO_IN | G_IO_HUP, on_answer, reader);
	return 0;
}

static struct msghdr message(struct iovec *iov, union control *control)
{
	return (struct msghdr) {
		.msg_iov = iov,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(*control),
	};
}

static int send_request(int sock, struct request *request)
{
	struct iovec iov = { &request->version, sizeof(request->version) };
	union control control = {};
	struct msghdr msg = message(&iov, &control);

	control.header.cmsg_len = CMSG_LEN(sizeof(int));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&control.header), &request->handle, sizeof(int));
	return sendmsg(sock, &msg, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

static int receive_request(int sock, struct request *request)
{
	struct iovec iov = { &request->version, sizeof(request->version) };
	union control control;
	struct msghdr msg = message(&iov, &control);

	if (recvmsg(sock, &msg, 0) != sizeof(request->version) || !CMSG_FIRSTHDR(&msg))
		return -1;
	memcpy(&request->handle, CMSG_DATA(&control.header), sizeof(int));
	return 0;
}

static void request__free(struct request *request)
{
	close(request->handle);
	g_free(request);
}

static void dispatch(struct readers *readers)
{
	for (struct reader *reader = readers->reader; reader < readers->reader + MAX_READERS;
	     reader++) {
		while (!reader->job && readers->waiting.length) {
			struct request *request = g_queue_pop_head(&readers->waiting);

			reader->job = request->job;
			restart_timer(reader);
			if ((!reader->pid && start(reader)) || send_request(reader->sock, request))
				abandon(reader, FILE_UNREADABLE, 0);
			request__free(request);
		}
	}
}

struct readers *readers__new(void (*done)(void *job, const struct identity *identity))
{
	struct readers *readers = g_new0(struct readers, 1);

	readers->done = done;
	for (int i = 0; i < MAX_READERS; i++)
		readers->reader[i].pool = readers;
	return readers;
}

void readers__submit(struct readers *readers, int handle, const struct file_version *version,
		     void *job)
{
	struct request *request = g_new0(struct request, 1);

	request->handle = handle;
	request->version = *version;
	request->job = job;
	g_queue_push_tail(&readers->waiting, request);
	dispatch(readers);
}

bool readers__are_busy(const struct readers *readers)
{
	for (int i = 0; i < MAX_READERS; i++)
		if (readers->reader[i].job)
			return true;
	return false;
}

void readers__cancel(struct readers *readers)
{
	struct request *request;

	while ((request = g_queue_pop_head(&readers->waiting))) {
		readers->done(request->job, &(struct identity){ .status = FILE_TIMED_OUT });
		request__free(request);
	}
	for (int i = 0; i < MAX_READERS; i++)
		abandon(&readers->reader[i], FILE_TIMED_OUT, readers->reader[i].job ? SIGKILL : 0);
}

void readers__free(struct readers *readers)
{
	readers__cancel(readers);
	g_free(readers);
}

static void report_progress(void)
{
	send(STDIN_FILENO, "", 1, MSG_DONTWAIT);
}

int readers__serve(void)
{
	struct identity identity;
	struct request request;

	/* The collector's urgency is not for hashing. */
	setpriority(PRIO_PROCESS, 0, 0);
	while (!receive_request(STDIN_FILENO, &request)) {
		identity__from_handle(&identity, request.handle, &request.version, report_progress);
		close(request.handle);
		send(STDIN_FILENO, &identity, sizeof(identity), 0);
	}
	return 0;
}
