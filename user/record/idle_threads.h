/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Most threads sleep through most intervals. A recording has no counts for such an interval, only
 * a row where a run of them begins and one where it ends. store/waits.c reads those.
 */
#ifndef PL_RECORD_IDLE_THREADS_H
#define PL_RECORD_IDLE_THREADS_H

#include "record/counts.h"

struct idle_threads;

struct idle_threads *idle_threads__new(struct outfile *outfile, struct counts *counts);
void idle_threads__free(struct idle_threads *idle);

/* Keeps @amounts, of a thread that did not run, if they are one sleep. Otherwise returns false. */
bool idle_threads__take(struct idle_threads *idle, uint64_t thread, uint64_t cgroup,
			const struct amounts *amounts);

/* Passes on to the counts the sleeps that did not last for all of @duration. */
void idle_threads__end_interval(struct idle_threads *idle, uint64_t duration);

#endif
