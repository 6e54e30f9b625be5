/* SPDX-License-Identifier: GPL-2.0 */
/* Processes and threads that do a test's work. */
#ifndef SELFTESTS_CHILD_H
#define SELFTESTS_CHILD_H

#include <signal.h>
#include <sys/types.h>

/* Like fork(), but the child dies with its parent. */
pid_t child__fork(void);
/* Waits until the child has stopped itself and left the CPU. */
void child__wait_stopped(pid_t child);
void child__reap(pid_t child);
void child__kill(pid_t child);

/* Starts a process that runs the statements. */
#define CHILD(...) ({				\
	pid_t child_ = child__fork();		\
	if (!child_) {				\
		__VA_ARGS__;			\
		_exit(0);			\
	}					\
	child_;					\
})

/* Starts the workload pl-steps. */
pid_t child__steps(const char *const *steps);
#define STEPS(...) child__steps((const char *[]){ "pl-steps", __VA_ARGS__, NULL })

/* Runs a thread that takes a name and touches pages, and returns its tid. */
pid_t run_thread(const char *name, int pages);

#endif
