// SPDX-License-Identifier: GPL-2.0
#include "child.h"

#include <pthread.h>
#include <sys/wait.h>

#include "guest.h"
#include "work.h"

pid_t child__fork(void)
{
	pid_t child = TRY(fork());

	if (!child)
		TRY(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return child;
}

void child__wait_stopped(pid_t child)
{
	int status;

	TRY(waitpid(child, &status, WUNTRACED));
	MUST(WIFSTOPPED(status));
	/* waitpid() can return before the last switch. Reading this file waits for that switch. */
	WAIT_UNTIL(strcmp(read_text(text("/proc/%d/syscall", child)), "running\n"));
}

void child__reap(pid_t child)
{
	int status;

	TRY(waitpid(child, &status, 0));
	MUST_BE(!status, "child %d ended with status %#x", child, status);
}

void child__kill(pid_t child)
{
	TRY(kill(child, SIGKILL));
	TRY(waitpid(child, NULL, 0));
}

pid_t child__steps(const char *const *steps)
{
	return CHILD(TRY(execvp(steps[0], (char **)steps)));
}

struct job {
	const char *name;
	int pages;
	pid_t tid;
};

static void *do_job(void *data)
{
	struct job *job = data;

	job->tid = gettid();
	set_name(job->name);
	if (job->pages)
		touch_pages(job->pages);
	return NULL;
}

pid_t run_thread(const char *name, int pages)
{
	struct job job = { .name = name, .pages = pages };
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, do_job, &job));
	MUST(!pthread_join(thread, NULL));
	return job.tid;
}
