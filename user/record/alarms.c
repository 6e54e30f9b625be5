// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glib-unix.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "record/alarms.h"

#define TID_POLL_MS 100

struct watch {
	int fd;
	GSource *source;
};

static void watch(struct alarms *alarms, int fd, GUnixFDSourceFunc fn)
{
	struct watch entry = { .fd = fd, .source = g_unix_fd_source_new(fd, G_IO_IN) };

	g_source_set_callback(entry.source, G_SOURCE_FUNC(fn), alarms, NULL);
	g_source_attach(entry.source, NULL);
	g_array_append_val(alarms->watches, entry);
}

static void unwatch(gpointer data)
{
	struct watch *entry = data;

	g_source_destroy(entry->source);
	g_source_unref(entry->source);
	close(entry->fd);
}

static gboolean on_signal(int fd, GIOCondition condition, gpointer data)
{
	struct alarms *alarms = data;
	struct signalfd_siginfo info;

	while (read(fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD) {
			alarms->stop |= workload__reap(alarms->workload);
			continue;
		}
		alarms->stop = true;
		alarms->signal = info.ssi_signo;
		alarms->from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT;
	}
	return G_SOURCE_CONTINUE;
}

int alarms__init(struct alarms *alarms, struct workload *workload, GError **err)
{
	struct sigaction hangup;
	sigset_t signals;
	int fd;

	*alarms = (struct alarms) {
		.workload = workload,
		.watches = g_array_new(FALSE, FALSE, sizeof(struct watch)),
	};
	g_array_set_clear_func(alarms->watches, unwatch);

	/* Inherited as ignored, SIGCHLD would never come. An ignored SIGHUP is nohup's doing. */
	signal(SIGCHLD, SIG_DFL);
	sigaction(SIGHUP, NULL, &hangup);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, &alarms->old_mask);

	fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		return fail(err, "cannot watch for signals: %s", g_strerror(errno));
	watch(alarms, fd, on_signal);
	return 0;
}

void alarms__release(struct alarms *alarms)
{
	if (!alarms->watches)
		return;
	/* One that came while the recording was being closed must not kill us now. */
	if (alarms->watches->len)
		on_signal(g_array_index(alarms->watches, struct watch, 0).fd, G_IO_IN, alarms);
	g_clear_handle_id(&alarms->tid_timer, g_source_remove);
	g_clear_pointer(&alarms->watches, g_array_unref);
	sigprocmask(SIG_SETMASK, &alarms->old_mask, NULL);
}

static gboolean on_process_end(int fd, GIOCondition condition, gpointer data)
{
	struct alarms *alarms = data;

	alarms->stop |= !--alarms->live_pids;
	return G_SOURCE_REMOVE;
}

int alarms__watch_pid(struct alarms *alarms, pid_t pid, GError **err)
{
	int fd = pidfd_open(pid, 0);

	if (fd < 0 && errno == ESRCH)
		return fail(err, "there is no process %d; check the pid", pid);
	if (fd < 0 && (errno == EINVAL || errno == ENOENT))
		return fail(err, "%d is a thread, not a process; give its process's pid, or use -t", pid);
	if (fd < 0)
		return fail(err, "cannot watch process %d: %s", pid, g_strerror(errno));
	alarms->live_pids++;
	watch(alarms, fd, on_process_end);
	return 0;
}

static gboolean check_tids(gpointer data)
{
	struct alarms *alarms = data;

	for (guint i = 0; i < alarms->tids->len; i++)
		if (!kill(g_array_index(alarms->tids, uint32_t, i), 0) || errno != ESRCH)
			return G_SOURCE_CONTINUE;
	alarms->stop = true;
	return G_SOURCE_CONTINUE;
}

/* Before Linux 6.9 there is no pidfd for a thread, so this polls. */
void alarms__watch_tids(struct alarms *alarms, const GArray *tids)
{
	alarms->tids = tids;
	alarms->tid_timer = g_timeout_add(TID_POLL_MS, check_tids, alarms);
}

static gboolean on_tick(int fd, GIOCondition condition, gpointer data)
{
	struct alarms *alarms = data;
	uint64_t expirations;

	alarms->tick |= read(fd, &expirations, sizeof(expirations)) > 0;
	return G_SOURCE_CONTINUE;
}

static gboolean on_deadline(int fd, GIOCondition condition, gpointer data)
{
	struct alarms *alarms = data;

	alarms->stop = true;
	return G_SOURCE_REMOVE;
}

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ .tv_sec = ns / NSEC_PER_SEC, .tv_nsec = ns % NSEC_PER_SEC };
}

/* On absolute times, so that intervals do not drift. */
static int add_timer(struct alarms *alarms, uint64_t first, uint64_t period, GUnixFDSourceFunc fn,
		     GError **err)
{
	struct itimerspec times = { .it_value = timespec_of(clock__to_local(first)),
				    .it_interval = timespec_of(period) };
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

	if (fd >= 0)
		watch(alarms, fd, fn);
	if (fd < 0 || timerfd_settime(fd, TFD_TIMER_ABSTIME, &times, NULL))
		return fail(err, "cannot set a timer: %s", g_strerror(errno));
	return 0;
}

int alarms__start_timers(struct alarms *alarms, uint64_t start, uint64_t interval,
			 uint64_t duration, GError **err)
{
	if (duration && add_timer(alarms, start + duration, 0, on_deadline, err))
		return -1;
	return add_timer(alarms, start + interval, interval, on_tick, err);
}
