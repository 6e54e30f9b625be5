// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "views/top/live.h"

struct live {
	char *directory;
	int message;	/* a file for the collector's error */
	pid_t pid;	/* 0 once it has ended */
	int status;
};

static char **list_files(const char *directory, const char *suffix)
{
	g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
	GPtrArray *paths = g_ptr_array_new();

	for (const char *name; dir && (name = g_dir_read_name(dir));)
		if (g_str_has_suffix(name, suffix))
			g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
	g_ptr_array_add(paths, NULL);
	return (char **)g_ptr_array_free(paths, FALSE);
}

static void remove_directory(const char *directory)
{
	g_auto(GStrv) paths = list_files(directory, "");

	for (char **path = paths; *path; path++)
		unlink(*path);
	rmdir(directory);
}

static G_NORETURN void collect(const struct live *live, pid_t parent,
			       int (*record)(int argc, char **argv, GError **err), GPtrArray *given)
{
	char *output = g_build_filename(live->directory, "top.db", NULL);
	char *const fixed[] = {
		"top", "--all-cpus", "--quiet", "--rotate=5m", "--rotate=64M", "--keep=2", "--output", output,
	};
	GPtrArray *args = g_ptr_array_new();
	GError *err = NULL;
	sigset_t stop;

	/* SIGTERM stays blocked until the collector handles it, so that the files are always removed. */
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	setsid();
	/* The collector's notices would spoil the screen, which shows the losses itself. */
	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);

	for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
		g_ptr_array_add(args, fixed[i]);
	g_ptr_array_extend(args, given, NULL, NULL);
	g_ptr_array_add(args, NULL);
	if (getppid() == parent && record(args->len - 1, (char **)args->pdata, &err) < 0)
		dprintf(live->message, "%s", err->message);
	remove_directory(live->directory);
	_exit(!err ? 0 : error__is_usage(err) ? ERROR_USAGE : 1);
}

static void live__free(struct live *live)
{
	if (live->directory)
		remove_directory(live->directory);
	close(live->message);
	g_free(live->directory);
	g_free(live);
}

struct live *live__start(int (*record)(int argc, char **argv, GError **err), GPtrArray *args,
			 GError **err)
{
	struct live *live = g_new0(struct live, 1);
	g_autoptr(GError) cause = NULL;
	pid_t parent = getpid();

	signal(SIGCHLD, SIG_DFL);
	live->message = memfd_create("message", MFD_CLOEXEC);
	live->directory = g_dir_make_tmp("perfledger-top-XXXXXX", &cause);
	live->pid = live->directory ? fork() : -1;
	if (!live->pid)
		collect(live, parent, record, args);
	if (live->pid > 0)
		return live;
	if (cause)
		error__set(err, "%s; set TMPDIR to a directory with room", cause->message);
	else
		error__set(err, "cannot start a collector: %s", g_strerror(errno));
	live__free(live);
	return NULL;
}

bool live__is_running(struct live *live)
{
	if (live->pid && waitpid(live->pid, &live->status, WNOHANG))
		live->pid = 0;
	return live->pid;
}

char **live__paths(const struct live *live)
{
	return list_files(live->directory, ".db");
}

static int explain_end(const struct live *live, GError **err)
{
	char message[4096] = "";

	if (WIFSIGNALED(live->status))
		return fail(err, "the collector was killed: %s", g_strsignal(WTERMSIG(live->status)));
	if (pread(live->message, message, sizeof(message) - 1, 0) <= 0)
		return fail(err, "the collector was stopped");
	error__set(err, "%s", message);
	return WEXITSTATUS(live->status) == ERROR_USAGE ? error__blame_usage(err) : -1;
}

int live__stop(struct live *live, GError **err)
{
	bool was_running = live__is_running(live);
	int ret = 0;

	if (was_running) {
		kill(live->pid, SIGTERM);
		waitpid(live->pid, &live->status, 0);
	}
	if (!was_running || live->status)
		ret = explain_end(live, err);
	live__free(live);
	return ret;
}
