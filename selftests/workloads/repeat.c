// SPDX-License-Identifier: GPL-2.0
/* Does one cheap thing COUNT times, for the benchmarks: pl-repeat OPERATION COUNT [CGROUP...] */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREAD_PAGES	16
#define SMALL_STACK	(128 << 10)

static void enter(const char *cgroup)
{
	int dir = open(cgroup, O_PATH);
	int procs = openat(dir, "cgroup.procs", O_WRONLY);

	if (write(procs, "0", 1) < 0)
		err(1, "cannot move to %s", cgroup);
	close(procs);
	close(dir);
}

static void pass(int from, int to)
{
	char token;

	if (read(from, &token, 1) != 1 || write(to, &token, 1) != 1)
		exit(0);
}

/* One process in each cgroup, all on one CPU, passes a token on. Each pass is one switch. */
static void switches(long count, char **cgroups, int nr)
{
	int first[2], next[2], from;
	cpu_set_t cpu;

	CPU_ZERO(&cpu);
	CPU_SET(sched_getcpu(), &cpu);
	if (sched_setaffinity(0, sizeof(cpu), &cpu) || pipe(first))
		err(1, "set-up");

	from = first[0];
	for (int i = 1; i < nr; i++) {
		if (pipe(next))
			err(1, "pipe");
		if (!fork()) {
			close(first[1]);
			enter(cgroups[i]);
			for (;;)
				pass(from, next[1]);
		}
		close(from);
		close(next[1]);
		from = next[0];
	}

	enter(cgroups[0]);
	if (write(first[1], "", 1) != 1)
		err(1, "write");
	for (; count > 0; count -= nr)
		pass(from, first[1]);
	close(first[1]);
	while (wait(NULL) > 0)
		;
}

static int run_true(void *arg)
{
	return execv("/bin/true", (char *[]){ "true", NULL });
}

static int do_nothing(void *arg)
{
	return 0;
}

static void run_child(int (*fn)(void *))
{
	static char stack[SMALL_STACK] __attribute__((aligned(16)));
	int status;

	if (clone(fn, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL) < 0 ||
	    wait(&status) < 0 || status)
		errx(1, "a child failed");
}

static void one_exec(void)
{
	run_child(run_true);
}

static void one_process(void)
{
	run_child(do_nothing);
}

static char *map(size_t len, int prot)
{
	char *pages = mmap(NULL, len, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	return pages;
}

static void one_mmap(void)
{
	munmap(map(1, PROT_READ), 1);
}

static void *name_and_fault(void *arg)
{
	size_t page = getpagesize(), len = THREAD_PAGES * page;
	char *pages = map(len, PROT_READ | PROT_WRITE);

	prctl(PR_SET_NAME, "short");
	for (size_t at = 0; at < len; at += page)
		pages[at] = 1;
	munmap(pages, len);
	return NULL;
}

static pthread_t start_thread(void *(*fn)(void *), const pthread_attr_t *attr)
{
	pthread_t thread;

	if (pthread_create(&thread, attr, fn, NULL))
		errx(1, "cannot make a thread");
	return thread;
}

static void one_thread(void)
{
	pthread_join(start_thread(name_and_fault, NULL), NULL);
}

static void one_nap(void)
{
	usleep(10000);
}

static void *sleep_for_good(void *arg)
{
	pause();
	return NULL;
}

/* Closes its output once the threads exist, and exits at the end of its input. */
static void sleepers(long count)
{
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, SMALL_STACK);
	while (count--)
		start_thread(sleep_for_good, &attr);
	close(STDOUT_FILENO);
	getchar();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*once)(void);
	} operations[] = {
		{ "exec", one_exec }, { "process", one_process }, { "mmap", one_mmap },
		{ "thread", one_thread }, { "nap", one_nap },
	};
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : -1;

	/* perf stat leaks a descriptor for each cgroup, which every child would copy. */
	closefrom(STDERR_FILENO + 1);

	if (count >= 0 && argc > 4 && !strcmp(argv[1], "switch")) {
		switches(count, argv + 3, argc - 3);
		return 0;
	}
	if (count >= 0 && !strcmp(argv[1], "sleepers")) {
		sleepers(count);
		return 0;
	}
	for (size_t i = 0; count >= 0 && i < sizeof(operations) / sizeof(*operations); i++) {
		if (strcmp(argv[1], operations[i].name) != 0)
			continue;
		while (count--)
			operations[i].once();
		return 0;
	}
	errx(2, "usage: pl-repeat exec|process|mmap|thread|nap|sleepers|switch COUNT [CGROUP...]");
}
