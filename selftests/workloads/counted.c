// SPDX-License-Identifier: GPL-2.0
/*
 * pl-counted: four threads that fault, sleep and loop, each a different amount.
 * Prints for each what perf's own per-task counters saw: "TID FAULTS SWITCHES
 * INSTRUCTIONS", the last -1 without a PMU. They miss the thread's first moments,
 * before they are opened, and its last, after exit has detached them. A fifth
 * column has the scheduler's count of switches in those first moments.
 */
#include <pthread.h>
#include <sys/resource.h>

#include "lib/work.h"

#define NR_THREADS 4

struct worker {
	pthread_t thread;
	pid_t tid;
	int share;
	int faults, switches, instructions;
	struct rusage early;
};

static void *work(void *data)
{
	struct perf_event_attr instructions = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
	};
	struct worker *worker = data;

	worker->tid = gettid();
	worker->instructions = perf_open(instructions, 0, -1, -1, 0);
	worker->switches = task_counter(0, PERF_COUNT_SW_CONTEXT_SWITCHES);
	worker->faults = task_counter(0, PERF_COUNT_SW_PAGE_FAULTS);
	TRY(getrusage(RUSAGE_THREAD, &worker->early));
	for (int round = 0; round < 25 * worker->share; round++) {
		touch_pages(10);
		usleep(1000);
	}
	/* Long enough to make an interrupt during those moments negligible. */
	if (worker->instructions >= 0)
		loop(10000000L * (4 + worker->share));
	return NULL;
}

int main(void)
{
	struct worker workers[NR_THREADS];

	/* The first counter of a kind is slow to open, so open it before the threads start. */
	task_counter(0, PERF_COUNT_SW_CONTEXT_SWITCHES);
	task_counter(0, PERF_COUNT_SW_PAGE_FAULTS);

	for (int i = 0; i < NR_THREADS; i++) {
		workers[i].share = i + 1;
		MUST(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
	}
	for (struct worker *worker = workers; worker < workers + NR_THREADS; worker++) {
		MUST(!pthread_join(worker->thread, NULL));
		printf("%d %ld %ld %ld %ld\n", worker->tid, counter_value(worker->faults),
		       counter_value(worker->switches),
		       worker->instructions < 0 ? -1 : counter_value(worker->instructions),
		       worker->early.ru_nvcsw + worker->early.ru_nivcsw);
	}
	return 0;
}
