/* SPDX-License-Identifier: GPL-2.0 */
/* The threads whose counts "doctor --verify" compares. Between jobs they are all asleep. */
#ifndef PL_DOCTOR_WORKERS_H
#define PL_DOCTOR_WORKERS_H

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

#define NR_WORKERS 4

enum job {
	JOB_MIXED,	/* each does a different kind of work, and all move between the CPUs */
	JOB_SWITCHES,	/* two of them do nothing but wake each other, on the first CPU */
};

struct job_result {
	uint64_t switches;	/* of all workers, by the scheduler's count */
	uint64_t elapsed;	/* for JOB_SWITCHES, the nanoseconds that those took */
};

struct workers;

/* @cpus must outlive the workers. */
struct workers *workers__start(const GArray *cpus, GError **err);
void workers__stop(struct workers *workers);
pid_t workers__tid(const struct workers *workers, int index);

/* Returns once every worker has left its CPU again. */
struct job_result workers__run(struct workers *workers, enum job job);

#endif
