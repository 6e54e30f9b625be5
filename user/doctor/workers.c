// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/sysfs.h"
#include "base/units.h"
#include "doctor/workers.h"

#define NR_STEPS	6
#define STEP_NS		(4 * NSEC_PER_MSEC)
#define SWITCHES_NS	(30 * NSEC_PER_MSEC)
/* More than most last-level caches and TLBs cover. */
#define MEMORY_SIZE	(128 << 20)

struct worker {
	struct workers *all;
	int index;
	pid_t tid;
	GThread *thread;
	sem_t start, turn;
	uint64_t random;
	uint64_t switches;
};

struct workers {
	const GArray *cpus;
	char *memory;
	enum job job;
	bool last_turn, stopping;
	uint64_t elapsed;
	sem_t done;
	struct worker worker[NR_WORKERS];
};

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore) && errno == EINTR)
		;
}

static void move_to(int cpu)
{
	cpu_set_t set[CPUS_MAX / CPU_SETSIZE];
	size_t size = CPU_ALLOC_SIZE(cpu + 1);

	CPU_ZERO_S(size, set);
	CPU_SET_S(cpu, size, set);
	sched_setaffinity(0, size, set);
}

static uint64_t next_random(struct worker *worker)
{
	worker->random = worker->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return worker->random >> 33;
}

static void mispredict_branches(struct worker *worker)
{
	for (int i = 0; i < 20000; i++)
		if (next_random(worker) & 1)
			asm volatile("nop");
}

static void miss_caches(struct worker *worker)
{
	for (int i = 0; i < 100; i++)
		worker->all->memory[next_random(worker) % MEMORY_SIZE]++;
}

static void enter_the_kernel(struct worker *worker)
{
	for (int i = 0; i < 100; i++)
		getppid();
}

static void compute(struct worker *worker)
{
	for (int i = 0; i < 50000; i++)
		next_random(worker);
}

/* No two workers count alike, so counts that go to the wrong one do not cancel out. */
static void do_mixed_work(struct worker *worker)
{
	static void (*const kinds[NR_WORKERS])(struct worker *worker) = {
		compute, mispredict_branches, miss_caches, enter_the_kernel,
	};
	const GArray *cpus = worker->all->cpus;

	for (int step = 0; step < NR_STEPS; step++) {
		uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + (1 + worker->index) * STEP_NS;

		move_to(cpus__at(cpus, (step + worker->index) % cpus->len));
		while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
			kinds[worker->index](worker);
		usleep(200);
	}
}

static void lead_turns(struct workers *all)
{
	uint64_t start;

	move_to(cpus__at(all->cpus, 0));
	start = clock_ns(CLOCK_MONOTONIC);
	for (unsigned int turn = 1; !all->last_turn; turn++) {
		/* In a virtual machine, reading the clock can cost more than a switch. */
		all->last_turn = turn % 32 == 0 && clock_ns(CLOCK_MONOTONIC) - start > SWITCHES_NS;
		sem_post(&all->worker[1].turn);
		wait_for(&all->worker[0].turn);
	}
	all->elapsed = clock_ns(CLOCK_MONOTONIC) - start;
}

static void follow_turns(struct workers *all)
{
	bool last;

	move_to(cpus__at(all->cpus, 0));
	do {
		wait_for(&all->worker[1].turn);
		last = all->last_turn;
		sem_post(&all->worker[0].turn);
	} while (!last);
}

static uint64_t own_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void *worker_main(void *arg)
{
	struct worker *worker = arg;
	struct workers *all = worker->all;

	worker->tid = gettid();
	for (;;) {
		uint64_t before;

		sem_post(&all->done);
		wait_for(&worker->start);
		if (all->stopping)
			return NULL;

		before = own_switches();
		if (all->job == JOB_MIXED)
			do_mixed_work(worker);
		else if (worker->index == 0)
			lead_turns(all);
		else if (worker->index == 1)
			follow_turns(all);
		/* One more is to come, when it goes back to sleep. */
		worker->switches = own_switches() - before + 1;
	}
}

/* The kernel says more than "running" in this file only once the thread is off its CPU. */
static bool is_running(const struct worker *worker)
{
	g_autofree char *state = sysfs__read("/proc/self/task/%d/syscall", worker->tid);

	return state && !strcmp(state, "running");
}

static void wait_until_asleep(struct workers *workers)
{
	for (int i = 0; i < NR_WORKERS; i++)
		wait_for(&workers->done);
	for (int i = 0; i < NR_WORKERS; i++)
		while (is_running(&workers->worker[i]))
			usleep(100);
}

struct workers *workers__start(const GArray *cpus, GError **err)
{
	char *memory = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	struct workers *workers;

	if (memory == MAP_FAILED)
		return fail_null(err, "cannot map %d MiB for the workloads: %s", MEMORY_SIZE >> 20,
				 g_strerror(errno));
	madvise(memory, MEMORY_SIZE, MADV_NOHUGEPAGE);

	workers = g_new0(struct workers, 1);
	workers->cpus = cpus;
	workers->memory = memory;
	sem_init(&workers->done, 0, 0);
	for (int i = 0; i < NR_WORKERS; i++) {
		struct worker *worker = &workers->worker[i];

		worker->all = workers;
		worker->index = i;
		sem_init(&worker->start, 0, 0);
		sem_init(&worker->turn, 0, 0);
		worker->thread = g_thread_new("verify", worker_main, worker);
	}
	wait_until_asleep(workers);
	return workers;
}

void workers__stop(struct workers *workers)
{
	workers->stopping = true;
	for (int i = 0; i < NR_WORKERS; i++) {
		sem_post(&workers->worker[i].start);
		g_thread_join(workers->worker[i].thread);
	}
	munmap(workers->memory, MEMORY_SIZE);
	g_free(workers);
}

pid_t workers__tid(const struct workers *workers, int index)
{
	return workers->worker[index].tid;
}

struct job_result workers__run(struct workers *workers, enum job job)
{
	struct job_result result = {};

	/* Half of the memory is dropped, so that every job has page faults. */
	if (job == JOB_MIXED)
		madvise(workers->memory, MEMORY_SIZE / 2, MADV_DONTNEED);
	workers->job = job;
	workers->last_turn = false;
	for (int i = 0; i < NR_WORKERS; i++)
		sem_post(&workers->worker[i].start);
	wait_until_asleep(workers);

	for (int i = 0; i < NR_WORKERS; i++)
		result.switches += workers->worker[i].switches;
	result.elapsed = workers->elapsed;
	return result;
}
