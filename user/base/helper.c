// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glib-unix.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "base/helper.h"
#include "base/sysfs.h"
#include "base/units.h"

#define MAX_REPLY (64 << 20)

struct helper {
	struct helpers *pool;
	pid_t pid;		/* 0 while there is no process */
	int sock;
	guint watch, timer;
	void *job;
	uint64_t cpu_time;	/* as last read */
	uint64_t cpu_deadline;	/* the CPU time by which the job should be done */
	GByteArray *input;	/* received, and not yet a whole reply */
};

struct helpers {
	const struct helper_type *type;
	int fd;
	bool idle, was_idle;
	GQueue queue;
	struct helper helper[];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is declared here */
#define for_each_helper(helpers, each)				\
	for (struct helper *each = (helpers)->helper;		\
	     each < (helpers)->helper + (helpers)->type->max_processes; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

union control {
	char buf[CMSG_SPACE(sizeof(int))];
	struct cmsghdr header;
};

/* Like getrusage(), these are for the whole process. */
static GQueue running;
static uint64_t total_cpu_time;

/* A helper that has been reaped keeps the time that it had when it was last read. */
static void update_cpu_time(struct helper *helper)
{
	struct timespec time;
	clockid_t clock;
	uint64_t now;

	if (!helper->pid || clock_getcpuclockid(helper->pid, &clock) || clock_gettime(clock, &time))
		return;
	now = MAX(time.tv_sec * NSEC_PER_SEC + time.tv_nsec, helper->cpu_time);
	total_cpu_time += now - helper->cpu_time;
	helper->cpu_time = now;
}

uint64_t helpers__cpu_time(void)
{
	for (GList *link = running.head; link; link = link->next)
		update_cpu_time(link->data);
	return total_cpu_time;
}

/*
 * A helper has its own session, so that Ctrl-C does not reach it. It does not get our standard
 * output, since a hung helper would keep a pipe open.
 */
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

/* Closing the socket ends an idle helper. Never kill a dead one: its pid may have been reused. */
static void stop(struct helper *helper, bool must_kill)
{
	g_clear_handle_id(&helper->timer, g_source_remove);
	g_byte_array_set_size(helper->input, 0);
	if (!helper->pid)
		return;
	update_cpu_time(helper);
	g_queue_remove(&running, helper);
	if (must_kill)
		kill(helper->pid, SIGKILL);
	g_source_remove(helper->watch);
	close(helper->sock);
	helper->pid = 0;
}

static void give_up(struct helper *helper, enum helper_result result)
{
	const struct helper_type *type = helper->pool->type;
	void *job = g_steal_pointer(&helper->job);

	stop(helper, result != HELPER_FAILED);
	if (!job)
		return;
	if (result != HELPER_CANCELLED && type->retry && type->retry(job, result))
		g_queue_push_head(&helper->pool->queue, job);
	else
		type->done(job, result, NULL, 0);
}

/* At idle priority, a helper may have had no chance to run. It is then timed by its CPU time. */
static bool is_starved(struct helper *helper)
{
	g_autofree char *status = sysfs__read("/proc/%d/status", helper->pid);

	update_cpu_time(helper);
	return helper->pool->was_idle && status && strstr(status, "\nState:\tR") &&
	       helper->cpu_time < helper->cpu_deadline;
}

static gboolean on_timeout(gpointer data)
{
	struct helper *helper = data;

	if (is_starved(helper))
		return G_SOURCE_CONTINUE;
	give_up(helper, HELPER_TIMED_OUT);
	helpers__dispatch(helper->pool);
	return G_SOURCE_REMOVE;
}

/* The timer has a lower priority than replies, so that our own lateness is not taken for a hang. */
static void restart_timer(struct helper *helper, unsigned int ms)
{
	g_clear_handle_id(&helper->timer, g_source_remove);
	helper->cpu_deadline = helper->cpu_time + ms * NSEC_PER_MSEC;
	helper->timer = g_timeout_add_full(G_PRIORITY_LOW, ms, on_timeout, helper, NULL);
}

static void parse_input(struct helper *helper)
{
	const struct helper_type *type = helper->pool->type;
	g_autoptr(GByteArray) reply = NULL;
	uint32_t size = 0;

	while (!size && helper->input->len >= sizeof(size)) {
		memcpy(&size, helper->input->data, sizeof(size));
		if (!size) {
			g_byte_array_remove_range(helper->input, 0, sizeof(size));
			restart_timer(helper, type->timeout_ms);
		}
	}
	if (!size || helper->input->len - sizeof(size) < size)
		return;

	/* The helper is idle before done() is called, which may submit another job. */
	reply = helper->input;
	helper->input = g_byte_array_new();
	g_clear_handle_id(&helper->timer, g_source_remove);
	if (helper->pool->was_idle)
		update_cpu_time(helper);
	type->done(g_steal_pointer(&helper->job), HELPER_REPLIED, reply->data + sizeof(size), size);
}

static gboolean on_input(int fd, GIOCondition condition, gpointer data)
{
	struct helper *helper = data;
	uint8_t bytes[65536];
	ssize_t len = recv(fd, bytes, sizeof(bytes), 0);

	if (len <= 0 || !helper->job || helper->input->len > MAX_REPLY) {
		give_up(helper, HELPER_FAILED);
	} else {
		g_byte_array_append(helper->input, bytes, len);
		parse_input(helper);
	}
	helpers__dispatch(helper->pool);
	return G_SOURCE_CONTINUE;
}

/*
 * With automatic grouping, each session competes with the others as one task, whatever the policy
 * of its own tasks. So the helper's session needs a low priority as well.
 */
static int set_priority(const struct helper *helper)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/autogroup", helper->pid);
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool idle = helper->pool->idle;

	if (fd >= 0) {
		dprintf(fd, "%d", idle ? PRIO_MAX - 1 : 0);
		close(fd);
	}
	return sched_setscheduler(helper->pid, idle ? SCHED_IDLE : SCHED_OTHER,
				  &(struct sched_param){});
}

static int start(struct helper *helper)
{
	int socks[2];
	pid_t child;
	int ret;

	if (helper->pid)
		return 0;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, socks))
		return -1;
	ret = spawn(&child, helper->pool->type->verb, socks[1], helper->pool->fd);
	close(socks[1]);
	if (ret) {
		close(socks[0]);
		return -1;
	}
	/* Hashing and parsing must not inherit the collector's high priority. */
	setpriority(PRIO_PROCESS, child, 0);
	helper->pid = child;
	helper->cpu_time = 0;
	g_queue_push_tail(&running, helper);
	if (helper->pool->idle)
		set_priority(helper);
	helper->sock = socks[0];
	helper->watch = g_unix_fd_add(helper->sock, G_IO_IN | G_IO_HUP, on_input, helper);
	return 0;
}

/* Runs or fails the first job that is not blocked. Returns false if there is none. */
static bool take_job(struct helper *helper)
{
	const struct helper_type *type = helper->pool->type;
	enum helper_job_state state = JOB_READY;
	GList *link = helper->pool->queue.head;
	void *job;

	while (link && type->state && (state = type->state(link->data)) == JOB_BLOCKED)
		link = link->next;
	if (!link)
		return false;
	job = link->data;
	g_queue_delete_link(&helper->pool->queue, link);

	if (state == JOB_HOPELESS) {
		type->done(job, HELPER_FAILED, NULL, 0);
		return true;
	}
	helper->job = job;
	restart_timer(helper, type->first_timeout_ms);
	if (start(helper) || type->send(job, helper->sock))
		give_up(helper, HELPER_FAILED);
	return true;
}

void helpers__dispatch(struct helpers *helpers)
{
	for_each_helper(helpers, helper)
		while (!helper->job)
			if (!take_job(helper))
				return;
}

void helpers__submit(struct helpers *helpers, void *job, bool urgent)
{
	g_queue_push_nth(&helpers->queue, job, urgent ? 0 : -1);
	helpers__dispatch(helpers);
}

void helpers__warm_up(struct helpers *helpers)
{
	start(helpers->helper);
}

void helpers__set_idle(struct helpers *helpers, bool idle)
{
	if (helpers->idle == idle)
		return;
	helpers->idle = idle;
	helpers->was_idle |= idle;
	for_each_helper(helpers, helper) {
		/* Leaving idle priority takes CAP_SYS_NICE. A new process needs no privilege. */
		if (!helper->pid || !set_priority(helper) || idle)
			continue;
		if (helper->job)
			g_queue_push_head(&helpers->queue, g_steal_pointer(&helper->job));
		stop(helper, true);
	}
	helpers__dispatch(helpers);
}

bool helpers__are_busy(const struct helpers *helpers)
{
	for (unsigned int i = 0; i < helpers->type->max_processes; i++)
		if (helpers->helper[i].job)
			return true;
	return helpers->queue.length;
}

void helpers__cancel(struct helpers *helpers, bool (*matches)(void *job, void *arg), void *arg)
{
	GQueue cancelled = G_QUEUE_INIT;

	for (GList *link = helpers->queue.head, *next; link; link = next) {
		next = link->next;
		if (!matches || matches(link->data, arg)) {
			g_queue_unlink(&helpers->queue, link);
			g_queue_push_tail_link(&cancelled, link);
		}
	}
	while (cancelled.length)
		helpers->type->done(g_queue_pop_head(&cancelled), HELPER_CANCELLED, NULL, 0);
	for_each_helper(helpers, helper)
		if (helper->job && (!matches || matches(helper->job, arg)))
			give_up(helper, HELPER_CANCELLED);
	helpers__dispatch(helpers);
}

struct helpers *helpers__new(const struct helper_type *type, int fd)
{
	struct helpers *helpers = g_malloc0(sizeof(*helpers) +
					    type->max_processes * sizeof(*helpers->helper));

	helpers->type = type;
	helpers->fd = fd;
	for_each_helper(helpers, helper) {
		helper->pool = helpers;
		helper->input = g_byte_array_new();
	}
	return helpers;
}

void helpers__free(struct helpers *helpers)
{
	helpers__cancel(helpers, NULL, NULL);
	for_each_helper(helpers, helper) {
		stop(helper, false);
		g_byte_array_unref(helper->input);
	}
	g_free(helpers);
}

int helper__send(int sock, const void *request, size_t size, int fd)
{
	struct iovec iov = { (void *)request, size };
	struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };
	union control control = {};

	if (fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		msg.msg_control = &control;
		msg.msg_controllen = sizeof(control);
	}
	return sendmsg(sock, &msg, MSG_NOSIGNAL) == (ssize_t)size ? 0 : -1;
}

int helper__receive(void *request, size_t size, int *fd)
{
	struct iovec iov = { request, size };
	union control control;
	struct msghdr msg = {
		.msg_iov = &iov,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	if (recvmsg(STDIN_FILENO, &msg, MSG_WAITALL) != (ssize_t)size)
		return -1;
	*fd = -1;
	if (CMSG_FIRSTHDR(&msg))
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return 0;
}

void helper__progress(void)
{
	send(STDIN_FILENO, &(uint32_t){ 0 }, sizeof(uint32_t), MSG_DONTWAIT);
}

int helper__reply(const void *reply, size_t size)
{
	uint32_t len = size;
	struct iovec iov[] = { { &len, sizeof(len) }, { (void *)reply, size } };

	return writev(STDIN_FILENO, iov, G_N_ELEMENTS(iov)) == (ssize_t)(sizeof(len) + size) ? 0 : -1;
}
