/* SPDX-License-Identifier: GPL-2.0 */
/* What ends an interval or the run. The main loop raises the flags; the caller lowers them. */
#ifndef PL_RECORD_ALARMS_H
#define PL_RECORD_ALARMS_H

#include <signal.h>
#include <stdint.h>

#include "record/workload.h"

struct alarms {
	bool tick;		/* an interval is over */
	bool stop;
	int signal;		/* stop, on this signal */
	bool from_terminal;	/* it was Ctrl-C, which the command got as well */

	/* private */
	struct workload *workload;
	GArray *watches;
	unsigned int live_pids;
	const GArray *tids;
	guint tid_timer;
	sigset_t old_mask;
};

/* Blocks the signals that stop a run, so call it before any thread is made. */
int alarms__init(struct alarms *alarms, struct workload *workload, GError **err);

/* Works on zeroed alarms too. */
void alarms__release(struct alarms *alarms);

/* Stops the run when all watched processes have ended. */
int alarms__watch_pid(struct alarms *alarms, pid_t pid, GError **err);

/* Stops the run soon after all these threads have ended. */
void alarms__watch_tids(struct alarms *alarms, const GArray *tids);

/* @duration is 0 for no end. */
int alarms__start_timers(struct alarms *alarms, uint64_t start, uint64_t interval,
			 uint64_t duration, GError **err);

#endif
