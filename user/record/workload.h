/* SPDX-License-Identifier: GPL-2.0 */
/* The user's command. */
#ifndef PL_RECORD_WORKLOAD_H
#define PL_RECORD_WORKLOAD_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct workload {
	pid_t pid;		/* 0 without a command, and once it has been reaped */
	int status;		/* as a shell would give it */

	/* private */
	const char *name;
	bool is_waiting;	/* for workload__start(), on @sock */
	bool is_stopped;
	int sock;
};

/*
 * Forks a child that waits for workload__start(). Do it first, so that it has
 * none of our descriptors, threads, limits, signal mask or priority.
 */
int workload__prepare(struct workload *workload, char **argv, GError **err);

/* Returns once the command has been executed. If it cannot be, status is 126 or 127. */
int workload__start(struct workload *workload, GError **err);

/* Reaps every child that has died. Returns whether the command was among them. */
bool workload__reap(struct workload *workload);

/*
 * Sends the command @signal, gives it a few seconds to exit, and then kills it. Pass 0 if the
 * terminal has sent it Ctrl-C: it may have a use for that key, so it is left running instead.
 */
void workload__finish(struct workload *workload, int signal);

#endif
