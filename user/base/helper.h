/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pools of helper processes, driven from GLib's default main context.
 *
 * Mapped files are untrusted: parsing one may crash, and reading one from FUSE or NFS may hang
 * even past SIGKILL. A hung thread would keep the collector, its session and the module from ever
 * going away, but a hung process can be left behind.
 *
 * A helper runs a hidden verb of this program, with a stream socket as its standard input. It
 * gets one request at a time. Its reply is a 32-bit length followed by that many bytes. A length
 * of 0 only reports progress, which restarts the timeout.
 */
#ifndef PL_BASE_HELPER_H
#define PL_BASE_HELPER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a helper finds the descriptor that its pool was given. */
#define HELPER_FD 3

enum helper_result { HELPER_REPLIED, HELPER_FAILED, HELPER_TIMED_OUT, HELPER_CANCELLED };
enum helper_job_state { JOB_READY, JOB_BLOCKED, JOB_HOPELESS };

/* One kind of helper. A job is whatever these functions take it to be. */
struct helper_type {
	const char *verb;
	unsigned int max_processes;
	unsigned int first_timeout_ms;	/* until the reply or the first progress */
	unsigned int timeout_ms;	/* after each progress */

	/* Optional. A blocked job waits for helpers__dispatch(), and a hopeless one fails. */
	enum helper_job_state (*state)(void *job);
	/* Sends the job's request with helper__send(). */
	int (*send)(void *job, int sock);
	/* Optional. Whether to try again in a new process after this one died or hung. */
	bool (*retry)(void *job, enum helper_result result);
	/* Called once for each job. Only HELPER_REPLIED comes with a reply, which is unaligned. */
	void (*done)(void *job, enum helper_result result, const void *reply, size_t size);
};

struct helpers;

/* Processes are started when they are needed. They get @fd as HELPER_FD, unless it is -1. */
struct helpers *helpers__new(const struct helper_type *type, int fd);

/* Cancels all jobs. Killed helpers are left for the program's SIGCHLD handler to reap. */
void helpers__free(struct helpers *helpers);

/* Starts one process now, so that the first job need not wait for it. */
void helpers__warm_up(struct helpers *helpers);

/* While @idle is set, the pool's processes get only CPU time that nothing else wants. */
void helpers__set_idle(struct helpers *helpers, bool idle);

/* Nanoseconds of CPU time that all helpers of this process have used so far. */
uint64_t helpers__cpu_time(void);

/* An @urgent job goes to the head of the queue. */
void helpers__submit(struct helpers *helpers, void *job, bool urgent);

/* Call this when a blocked job may have become ready. */
void helpers__dispatch(struct helpers *helpers);

/* Whether any job is queued or running. */
bool helpers__are_busy(const struct helpers *helpers);

/* Cancels the jobs that @matches, or all if that is NULL, and kills the helpers that run them. */
void helpers__cancel(struct helpers *helpers, bool (*matches)(void *job, void *arg), void *arg);

/* The request must fit in the socket's buffer. @fd goes with it, unless it is -1. */
int helper__send(int sock, const void *request, size_t size, int fd);

/* The helper's side. helper__receive() fails once the collector has gone. */
int helper__receive(void *request, size_t size, int *fd);
void helper__progress(void);
int helper__reply(const void *reply, size_t size);

#endif
