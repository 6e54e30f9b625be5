// SPDX-License-Identifier: GPL-2.0
/*
 * pl-steps STEP...: does what its arguments say, in order.
 *
 *   touch=PAGES      take that many page faults
 *   spin=MS          use that much CPU time
 *   spin             never sleep again
 *   loop=TURNS       go round an empty loop, with no system call
 *   work=UNITS,...   advance the counters of selftests/modules/test_pmu.c
 *   realtime         take the policy SCHED_FIFO
 *   yield            let another thread run
 *   name=NAME        rename the thread
 *   cpu=N            move to a CPU and stay there
 *   cd=DIR, mkdir=DIR, rmdir=DIR
 *   join=DIR         move the process to a cgroup
 *   join-thread=DIR  move the thread alone
 *   tid              print the thread's id
 *   wait             read a byte of standard input
 *   exec             run the remaining steps in a new program
 *   times=N ... end  run steps N times
 *   thread ... end   run steps in a thread, and wait for it
 *   fork ... end     the same in a process; fork=PID chooses its id
 *   vfork ... end    the same in a process that shares this one's memory
 */
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/work.h"

#define STACK_SIZE (64 * PAGE)

static int run(void *steps);

static bool is(const char *step, const char *verb)
{
	size_t len = strcspn(step, "=");

	return len == strlen(verb) && !strncmp(step, verb, len);
}

static bool opens_block(const char *step)
{
	return is(step, "thread") || is(step, "fork") || is(step, "vfork") || is(step, "times");
}

static char **end_of_block(char **step)
{
	for (; *step && !is(*step, "end"); step++)
		if (opens_block(*step))
			step = end_of_block(step + 1);
	return step;
}

static void join(const char *cgroup, const char *file)
{
	int dir = TRY(open(cgroup, O_PATH));

	write_text(dir, file, "0");
	close(dir);
}

static void exec_steps(char **steps)
{
	char *argv[64] = { "pl-steps" };
	long nr = end_of_block(steps) - steps;

	MUST(nr < 63);
	memcpy(argv + 1, steps, nr * sizeof(*steps));
	TRY(execvp(argv[0], argv));
}

static void *thread_main(void *steps)
{
	run(steps);
	return NULL;
}

static void in_thread(char **steps)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, thread_main, steps));
	MUST(!pthread_join(thread, NULL));
}

static void reap(pid_t child)
{
	int status;

	TRY(waitpid(child, &status, 0));
	MUST(!status);
}

static void in_process(char **steps, pid_t wanted)
{
	struct clone_args args = {
		.exit_signal = SIGCHLD,
		.set_tid = wanted ? (uintptr_t)&wanted : 0,
		.set_tid_size = !!wanted,
	};
	pid_t child;

	/* The pid of a process that was just reaped may stay in use for a moment. */
	WAIT_UNTIL((child = syscall(SYS_clone3, &args, sizeof(args))) >= 0 || errno != EEXIST);
	if (!TRY(child))
		_exit(run(steps));
	reap(child);
}

static void in_shared_memory(char **steps)
{
	char *stack = map_anonymous(STACK_SIZE, PROT_READ | PROT_WRITE);

	reap(TRY(clone(run, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, steps)));
}

static void work(const char *units)
{
	static int pmu;

	if (!pmu)
		pmu = TRY(open("/sys/kernel/debug/test_pmu", O_WRONLY | O_CLOEXEC));
	TRY(write(pmu, units, strlen(units)));
}

static void repeat(char **steps, long times)
{
	while (times--)
		run(steps);
}

static void do_step(const char *step, char **rest)
{
	const char *value = strchr(step, '=') ? strchr(step, '=') + 1 : "";
	char byte;

	if (is(step, "touch"))
		touch_pages(atol(value));
	else if (is(step, "spin"))
		*value ? spin_for(atol(value) * MSEC) : spin_forever();
	else if (is(step, "yield"))
		sched_yield();
	else if (is(step, "loop"))
		loop(atol(value));
	else if (is(step, "work"))
		work(value);
	else if (is(step, "times"))
		repeat(rest, atol(value));
	else if (is(step, "realtime"))
		TRY(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	else if (is(step, "name"))
		set_name(value);
	else if (is(step, "cpu"))
		pin_to(atoi(value));
	else if (is(step, "cd"))
		TRY(chdir(value));
	else if (is(step, "mkdir"))
		TRY(mkdir(value, 0755));
	else if (is(step, "rmdir"))
		TRY(rmdir(value));
	else if (is(step, "join"))
		join(value, "cgroup.procs");
	else if (is(step, "join-thread"))
		join(value, "cgroup.threads");
	else if (is(step, "tid"))
		dprintf(STDOUT_FILENO, "%d\n", gettid());
	else if (is(step, "wait"))
		TRY(read(STDIN_FILENO, &byte, 1));
	else if (is(step, "exec"))
		exec_steps(rest);
	else if (is(step, "thread"))
		in_thread(rest);
	else if (is(step, "fork"))
		in_process(rest, atoi(value));
	else if (is(step, "vfork"))
		in_shared_memory(rest);
	else
		MUST_BE(false, "unknown step %s", step);
}

static int run(void *steps)
{
	for (char **step = steps; *step && !is(*step, "end"); step++) {
		do_step(*step, step + 1);
		if (opens_block(*step))
			step = end_of_block(step + 1);
	}
	return 0;
}

int main(int argc, char **argv)
{
	return run(argv + 1);
}
