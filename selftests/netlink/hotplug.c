// SPDX-License-Identifier: GPL-2.0
/* A CPU that goes off and on. */
#include "lib/harness.h"

FIXTURE(hotplug) {};

FIXTURE_SETUP(hotplug)
{
	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	pin_to(0);
}

FIXTURE_TEARDOWN_PARENT(hotplug)
{
	cpu_set_online(1, true);
}

static pid_t work_on_cpu_1(int pages)
{
	pid_t child = CHILD(pin_to(1); touch_pages(pages));

	child__reap(child);
	return child;
}

static int64_t faults_on_cpu_1(struct session *session, pid_t tid)
{
	struct records *rows = SELECT(session__snapshot(session), THREAD_COUNTS, .tid = tid);
	int64_t faults = 0;

	for_each_record(row, rows)
		faults += row->cpu == 1 ? row->counts[FAULTS] : 0;
	return faults;
}

TEST_F(hotplug, counts_from_before_going_offline_are_kept)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS));
	pid_t child = work_on_cpu_1(500);

	cpu_set_online(1, false);
	EXPECT_WITHIN(500, 500 + STRAY_FAULTS, faults_on_cpu_1(session, child));
	EXPECT_TRUE(records__cpu(session->records, 1)->cpu_flags & PERFLEDGER_CPU_OFFLINE);
	EXPECT_REFUSED(ENODEV, session, session__call(session, request__attach(1)));

	/* Time offline is not time unmeasured: nothing ran. */
	session__snapshot(session);
	for_each_record(record, session->records)
		if (HAS(record, CPU) && record->cpu == 1)
			EXPECT_EQ(0, record->runtime);
}

TEST_F(hotplug, cpu_is_unmeasured_until_attached_again)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS));
	struct record *cpu;
	pid_t child;

	cpu_set_online(1, false);
	cpu_set_online(1, true);
	while (!session->snapshot_wakes)
		session__receive(session);

	child = work_on_cpu_1(500);
	EXPECT_EQ(0, faults_on_cpu_1(session, child));
	cpu = records__cpu(session->records, 1);
	EXPECT_EQ(PERFLEDGER_CPU_DETACHED, cpu->cpu_flags);
	EXPECT_LT(0, cpu->unmeasured);

	session__attach(session, 1);
	session__snapshot(session);
	EXPECT_WITHIN(500, 500 + STRAY_FAULTS, faults_on_cpu_1(session, work_on_cpu_1(500)));
	cpu = records__cpu(session->records, 1);
	EXPECT_EQ(0, cpu->cpu_flags);
	EXPECT_EQ(0, cpu->unmeasured);
}

TEST_F(hotplug, cpu_that_was_offline_at_open_joins)
{
	struct session *session;

	cpu_set_online(1, false);
	session = session__start(OPTIONS(.flags = THREADS));
	cpu_set_online(1, true);
	while (!session->snapshot_wakes)
		session__receive(session);
	EXPECT_EQ(PERFLEDGER_CPU_DETACHED, records__cpu(session__snapshot(session), 1)->cpu_flags);
	session__attach(session, 1);
	EXPECT_WITHIN(500, 500 + STRAY_FAULTS, faults_on_cpu_1(session, work_on_cpu_1(500)));
}

TEST_F(hotplug, counter_from_before_is_refused)
{
	struct session *session = session__new(OPTIONS());
	int dead = cpu_counter(1, PERF_COUNT_SW_PAGE_FAULTS);

	cpu_set_online(1, false);
	cpu_set_online(1, true);
	EXPECT_REFUSED(EINVAL, session, session__attach_one(session, 1, FAULTS, dead));
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
