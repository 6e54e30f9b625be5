// SPDX-License-Identifier: GPL-2.0
/* Snapshots: who is charged, and how much. lib/audit.c checks the balance of each. */
#include <linux/futex.h>
#include <setjmp.h>

#include "lib/harness.h"

FIXTURE(counts) {
	struct session *session;
};

FIXTURE_SETUP(counts)
{
	pin_to(0);
	self->session = session__start(OPTIONS(.flags = THREADS));
}

FIXTURE_TEARDOWN(counts)
{
}

static void fault_sleep_and_move(int rounds)
{
	raise(SIGSTOP);
	for (int round = 0; round < rounds; round++) {
		touch_pages(7);
		usleep(500);
		pin_to(round % nr_cpus());
	}
	raise(SIGSTOP);
}

/* The children stand still at both ends, so there is no edge effect. */
TEST_F(counts, equal_per_task_counters)
{
	struct {
		pid_t pid;
		int faults, switches, migrations;
	} children[3];
	struct records *snapshot;

	for (int i = 0; i < 3; i++) {
		pid_t pid = CHILD(fault_sleep_and_move(40 * (i + 1)));

		child__wait_stopped(pid);
		children[i].pid = pid;
		children[i].faults = task_counter(pid, PERF_COUNT_SW_PAGE_FAULTS);
		children[i].switches = task_counter(pid, PERF_COUNT_SW_CONTEXT_SWITCHES);
		children[i].migrations = task_counter(pid, PERF_COUNT_SW_CPU_MIGRATIONS);
	}
	session__snapshot(self->session);
	for (int i = 0; i < 3; i++)
		TRY(kill(children[i].pid, SIGCONT));
	for (int i = 0; i < 3; i++)
		child__wait_stopped(children[i].pid);
	snapshot = session__snapshot(self->session);

	for (int i = 0; i < 3; i++) {
		struct sum sum = SUM(snapshot, THREAD_COUNTS, .tid = children[i].pid);

		TH_LOG("%ld faults, %ld switches, %ld migrations", sum.counts[FAULTS],
		       sum.counts[SWITCHES], sum.counts[MIGRATIONS]);
		EXPECT_FAULTS(7 * 40 * (i + 1), sum);
		EXPECT_EQ(counter_value(children[i].faults), sum.counts[FAULTS]);
		EXPECT_EQ(counter_value(children[i].switches), sum.counts[SWITCHES]);
		EXPECT_EQ(counter_value(children[i].migrations), sum.counts[MIGRATIONS]);
	}
}

static sigjmp_buf after_fault;

static void skip_fault(int signal)
{
	siglongjmp(after_fault, 1);
}

/* Each of these counts differently in perf, in the task's own min_flt, or as an exception. */
static void fault_oddly(void)
{
	static const uintptr_t forbidden[] = { 0, -PAGE, 0xffffffffff600000 };
	char *untouched = fresh_pages(8), *none = map_anonymous(PAGE, PROT_NONE);
	int zero = TRY(open("/dev/zero", O_RDONLY)), pipes[2];

	TRY(pipe(pipes));
	signal(SIGSEGV, skip_fault);
	raise(SIGSTOP);
	for (volatile size_t i = 0; i < 30; i++)
		if (!sigsetjmp(after_fault, 1))
			*(volatile char *)forbidden[i % 3] = 1; /* NOLINT */
	map_fd(-1, 50 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, 0);
	TRY(read(zero, untouched, 4 * PAGE));
	MUST(write(pipes[1], none, 1) < 0);
	/* A futex is first read with faults disabled. */
	MUST(syscall(SYS_futex, untouched + 6 * PAGE, FUTEX_WAIT_PRIVATE, 1, NULL) < 0);
	raise(SIGSTOP);
}

TEST_F(counts, of_odd_faults_equal_perf_s)
{
	pid_t child = CHILD(fault_oddly());
	int64_t ours;
	int faults;

	child__wait_stopped(child);
	faults = task_counter(child, PERF_COUNT_SW_PAGE_FAULTS);
	session__snapshot(self->session);
	TRY(kill(child, SIGCONT));
	child__wait_stopped(child);
	ours = SUM(session__snapshot(self->session), THREAD_COUNTS, .tid = child).counts[FAULTS];
	EXPECT_LE(10 + 4, ours);
	EXPECT_EQ(counter_value(faults), ours);
	child__kill(child);
}

static void call_getppid(int times)
{
	while (times--)
		getppid();
}

TEST_F(counts, of_a_tracepoint_are_exact)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.config = atoi(read_text("/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id")),
	};
	struct records *snapshot;
	pid_t first, second;

	ASSERT_EQ(0, session__attach_one(self->session, 0, 0, TRY(perf_open(attr, -1, 0, -1, 0))));
	session__snapshot(self->session);
	first = CHILD(call_getppid(1234));
	second = CHILD(call_getppid(4321));
	child__reap(first);
	child__reap(second);
	snapshot = session__snapshot(self->session);
	EXPECT_EQ(1234, SUM(snapshot, THREAD_COUNTS, .tid = first).counts[0]);
	EXPECT_EQ(4321, SUM(snapshot, THREAD_COUNTS, .tid = second).counts[0]);
	EXPECT_EQ(0, SUM(snapshot, THREAD_COUNTS, .tid = gettid()).counts[0]);
}

TEST_F(counts, of_a_cpu_are_what_its_counter_and_the_clock_advanced)
{
	int fd = cpu_counter(0, PERF_COUNT_SW_PAGE_FAULTS);
	int64_t count[4], time[4];
	struct records *snapshot;

	for (int i = 0; i < 4; i += 2) {
		child__reap(CHILD(touch_pages(500)));
		count[i] = counter_value(fd);
		time[i] = now();
		snapshot = session__snapshot(self->session);
		time[i + 1] = now();
		count[i + 1] = counter_value(fd);
	}
	EXPECT_WITHIN(count[2] - count[1], count[3] - count[0],
		      records__cpu(snapshot, 0)->counts[FAULTS]);
	EXPECT_WITHIN(time[2], time[3], records__last(snapshot)->time);
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		struct record *totals = records__cpu(snapshot, cpu);

		/* The scheduler's clock need not keep the very pace of CLOCK_MONOTONIC. */
		EXPECT_WITHIN((time[2] - time[1]) * 999 / 1000, (time[3] - time[0]) * 1001 / 1000,
			      totals->runtime);
		EXPECT_WITHIN((time[2] - time[1]) * 999 / 1000, (time[3] - time[0]) * 1001 / 1000,
			      totals->counts[CLOCK]);
		EXPECT_EQ(0, totals->cpu_flags);
		EXPECT_EQ(0, totals->unattributed_runtime);
	}
}

static void wander(void)
{
	set_name("wanderer");
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		pin_to(cpu);
		touch_pages(200 * (cpu + 1));
	}
}

TEST_F(counts, name_the_thread_and_each_cpu_it_ran_on)
{
	pid_t child = CHILD(wander());
	struct records *rows, *records;
	struct record *birth;

	child__reap(child);
	records = session__read_past_exit(self->session, child);
	birth = ONLY(records, FORK, .tid = child);
	rows = SELECT(records, THREAD_COUNTS, .tid = child);
	EXPECT_EQ(nr_cpus(), rows->nr);
	for_each_record(row, rows) {
		EXPECT_FAULTS(200 * (row->cpu + 1), *row);
		EXPECT_EQ(child, row->pid);
		EXPECT_EQ(birth->start_time, row->start_time);
		EXPECT_EQ(birth->exec_id, row->exec_id);
		EXPECT_EQ(inode_of(CGROUP_ROOT), row->cgroup);
		EXPECT_STREQ("wanderer", row->comm);
	}
}

TEST_F(counts, are_given_once)
{
	touch_pages(500);
	EXPECT_EQ(0, COUNT(session__read(self->session), THREAD_COUNTS));
	EXPECT_FAULTS(500, SUM(session__snapshot(self->session), THREAD_COUNTS, .tid = gettid()));
	EXPECT_FAULTS(0, SUM(session__snapshot(self->session), THREAD_COUNTS, .tid = gettid()));
}

static void count_turns(int64_t *turns)
{
	for (int64_t turn = 1;; turn++)
		__atomic_store_n(turns, turn, __ATOMIC_RELAXED);
}

TEST_F(counts, of_a_spinner_advance_in_every_snapshot)
{
	int64_t *turns = map_fd(-1, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, 0);
	pid_t spinner = CHILD(pin_to(nr_cpus() - 1); count_turns(turns));

	for (int i = 0; i < 20; i++) {
		int64_t before = __atomic_load_n(turns, __ATOMIC_RELAXED);
		struct sum sum;

		WAIT_UNTIL(__atomic_load_n(turns, __ATOMIC_RELAXED) > before);
		sum = SUM(session__snapshot(self->session), THREAD_COUNTS, .tid = spinner);
		EXPECT_LT(0, sum.runtime);
		EXPECT_LT(0, sum.counts[CLOCK]);
	}
	child__kill(spinner);
}

TEST_F(counts, of_idle_are_apart_from_threads)
{
	int64_t idle = 0, idle_clock = 0, deadline = now() + PATIENCE;

	while (idle < 50 * MSEC && now() < deadline) {
		struct records *snapshot;

		usleep(20000);
		snapshot = session__snapshot(self->session);
		idle += records__cpu(snapshot, 0)->idle_runtime;
		idle_clock += records__cpu(snapshot, 0)->idle_counts[CLOCK];
		EXPECT_EQ(0, records__cpu(snapshot, 0)->idle_counts[FAULTS]);
		for_each_record(row, snapshot)
			EXPECT_TRUE(row->type != PERFLEDGER_A_THREAD_COUNTS || row->tid);
	}
	EXPECT_LE(50 * MSEC, idle);
	EXPECT_LT(0, idle_clock);
}

TEST_F(counts, of_a_busy_cpu_have_no_idle)
{
	pid_t spinner = CHILD(spin_forever());
	struct records *snapshot;

	session__snapshot(self->session);
	spin_for(20 * MSEC);
	snapshot = session__snapshot(self->session);
	child__kill(spinner);
	EXPECT_EQ(0, records__cpu(snapshot, 0)->idle_runtime);
	/* The kernel's CPU clock and ours differ on whose the time within a switch is. */
	EXPECT_LE(19 * MSEC, records__cpu(snapshot, 0)->runtime);
	EXPECT_LT(0, SUM(snapshot, THREAD_COUNTS, .tid = gettid()).runtime);
}

TEST_F(counts, of_threads_gone_between_snapshots_are_there_by_name)
{
	struct records *records;
	pid_t tids[100];

	for (int i = 0; i < 100; i++)
		tids[i] = run_thread(text("short-%d", i), 16 + i);
	records = session__read_past_exit(self->session, tids[99]);
	for (int i = 0; i < 100; i++) {
		struct record *row = ONLY(records, THREAD_COUNTS, .tid = tids[i]);

		EXPECT_STREQ(text("short-%d", i), row->comm);
		EXPECT_EQ(getpid(), row->pid);
		EXPECT_WITHIN(16 + i, 16 + i + 8, row->counts[FAULTS]);
	}
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
