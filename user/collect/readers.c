// SPDX-License-Identifier: GPL-2.0
#include <glib-unix.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/helper.h"
#include "collect/readers.h"

#define MAX_READERS	4
#define PATIENCE_MS	5000	/* without a sign of progress */
#define START_MS	30000	/* for the first sign, which comes before the file is touched */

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
	int spool;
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
static void restart_timer(struct reader *reader, unsigned int ms)
{
	g_clear_handle_id(&reader->timer, g_source_remove);
	reader->timer = g_timeout_add_full(G_PRIORITY_LOW, ms, on_timeout, reader, NULL);
}

static gboolean on_answer(int fd, GIOCondition condition, gpointer data)
{
	struct reader *reader = data;
	struct identity identity;
	ssize_t len = recv(fd, &identity, sizeof(identity), 0);

	if (len == 1)
		restart_timer(reader, PATIENCE_MS);
	else if (len == sizeof(identity))
		finish(reader, &identity);
	else	/* it has died, and its pid may be another's by now */
		abandon(reader, FILE_UNREADABLE, 0);
	dispatch(reader->pool);
	return G_SOURCE_CONTINUE;
}

static int start(struct reader *reader)
{
	reader->sock = helper__start(READER_VERB, SOCK_SEQPACKET, reader->pool->spool, &reader->pid);
	if (reader->sock < 0)
		return -1;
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
			restart_timer(reader, START_MS);
			if ((!reader->pid && start(reader)) || send_request(reader->sock, request))
				abandon(reader, FILE_UNREADABLE, 0);
			request__free(request);
		}
	}
}

struct readers *readers__new(void (*done)(void *job, const struct identity *identity), int spool)
{
	struct readers *readers = g_new0(struct readers, 1);

	readers->done = done;
	readers->spool = spool;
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
	/* The file that was mapped last is the likeliest to be overwritten before it is copied. */
	g_queue_push_nth(&readers->waiting, request, version->copy_at ? 0 : -1);
	dispatch(readers);
}

void readers__warm_up(struct readers *readers)
{
	if (!readers->reader->pid)
		start(readers->reader);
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

	while (!receive_request(STDIN_FILENO, &request)) {
		report_progress();
		identity__from_handle(&identity, request.handle, &request.version, report_progress);
		close(request.handle);
		send(STDIN_FILENO, &identity, sizeof(identity), 0);
	}
	return 0;
}
