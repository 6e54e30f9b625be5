// SPDX-License-Identifier: GPL-2.0
/* A full queue and a full table. lib/audit.c checks that each READ still adds up. */
#include "lib/harness.h"
#include "lib/mapping.h"

#define SMALL_QUEUE .queue_size = PERFLEDGER_MIN_QUEUE_SIZE
#define SMALL_TABLE .table_size = PERFLEDGER_MIN_TABLE_SIZE
#define EVENTS 1000

/* Kernel threads come and go at any time, so the count of others comes from a roomy session. */
TEST(task_records_are_received_or_counted)
{
	struct session *roomy = session__new(OPTIONS(.flags = THREADS));
	struct session *session = session__new(OPTIONS(.flags = THREADS, SMALL_QUEUE));
	struct records *records;
	struct record *status;
	int64_t others;
	int received;

	for (int i = 0; i < EVENTS; i++)
		set_name(text("%d", i));
	records = session__read(session);
	others = records__last(session__read(roomy))->produced - EVENTS;
	EXPECT_EQ(EVENTS, COUNT(roomy->records, RENAME, .tid = gettid()));

	status = records__last(records);
	received = COUNT(records, RENAME, .tid = gettid());
	TH_LOG("%d received, %ld lost, %ld of others", received, status->lost_task, others);
	EXPECT_WITHIN(1, EVENTS - 1, received);
	EXPECT_WITHIN(EVENTS, EVENTS + others, received + status->lost_task);
	EXPECT_EQ(0, status->lost_mmap + status->lost_cgroup);
}

TEST(mmap_records_are_received_or_counted)
{
	struct session *session = session__new(OPTIONS(.flags = EXEC_MAPS, SMALL_QUEUE));
	int64_t received = 0;
	struct record *status;

	/* Several rounds, since the totals run from OPEN and the queue wraps around. */
	for (int round = 1; round <= 3; round++) {
		map_many(EVENTS);
		received += COUNT(session__read(session), MMAP);
		status = records__last(session->records);
		EXPECT_LT(1, session->records->nr);
		EXPECT_LT(0, status->lost_mmap);
		EXPECT_EQ(round * EVENTS, status->produced);
		EXPECT_EQ(round * EVENTS, received + status->lost_mmap);
	}
}

TEST(cgroup_records_are_received_or_counted)
{
	struct session *session = session__new(OPTIONS(SMALL_QUEUE));
	const char *path = text(CGROUP_ROOT "/%0250d", 0);
	struct record *status;

	for (int i = 0; i < 50; i++) {
		cgroup_make(path);
		cgroup_remove(path);
	}
	status = records__last(session__read(session));
	EXPECT_LT(0, status->lost_cgroup);
	EXPECT_EQ(100, status->produced);
	EXPECT_EQ(100, session->received + status->lost_cgroup);
}

TEST(reading_during_a_storm_adds_up)
{
	struct session *session = session__start(OPTIONS(.flags = EXEC_MAPS, SMALL_QUEUE));
	pid_t child = CHILD(map_many(3 * EVENTS));

	while (!TRY(waitpid(child, NULL, WNOHANG)))
		session__snapshot(session);
	EXPECT_EQ(3 * EVENTS, records__last(session__read(session))->produced);
}

TEST(full_queue_loses_no_counts)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS, SMALL_QUEUE));
	struct records *snapshot;
	pid_t tid;

	for (int i = 0; i < EVENTS; i++)
		set_name("filler");
	tid = run_thread("unannounced", 300);
	snapshot = session__snapshot(session);
	EXPECT_EQ(0, COUNT(snapshot, FORK, .tid = tid));
	EXPECT_FAULTS(300, SUM(snapshot, THREAD_COUNTS, .tid = tid, .comm = "unannounced"));
}

TEST(full_table_charges_unattributed)
{
	struct session *session;
	struct records *snapshot;
	struct record *cpu;
	int rows;
	pid_t tid;

	pin_to(0);
	session = session__start(OPTIONS(.flags = THREADS, SMALL_TABLE));
	for (int i = 0; i < 50; i++)
		run_thread("crowd", 20);
	snapshot = session__snapshot(session);
	cpu = records__cpu(snapshot, 0);
	rows = COUNT(snapshot, THREAD_COUNTS, .comm = "crowd");
	TH_LOG("%d of 50 threads have rows; %ld faults in %ld slices are unattributed", rows,
	       cpu->unattributed_counts[FAULTS], cpu->unattributed_slices);
	EXPECT_WITHIN(1, PERFLEDGER_MIN_TABLE_SIZE - 1, rows);
	EXPECT_LE(50 - rows, cpu->unattributed_slices);
	EXPECT_LT(0, cpu->unattributed_runtime);
	EXPECT_WITHIN(50 * 20, 50 * 20 + STRAY_FAULTS, cpu->unattributed_counts[FAULTS] +
		      SUM(snapshot, THREAD_COUNTS, .comm = "crowd").counts[FAULTS]);

	tid = run_thread("after", 100);
	snapshot = session__snapshot(session);
	EXPECT_FAULTS(100, SUM(snapshot, THREAD_COUNTS, .tid = tid));
	EXPECT_EQ(0, records__cpu(snapshot, 0)->unattributed_slices);
}

/* Nothing reads meanwhile, as when the client does not get to run. */
TEST(default_table_grows)
{
	struct session *session;
	struct records *snapshot;
	int crowd;

	pin_to(0);
	/* With this many counters, a table starts with room for 256. */
	session = session__new(OPTIONS(.flags = THREADS, .nr_counters = 128));
	crowd = 2 * session->reply[PERFLEDGER_A_TABLE_SIZE];
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < crowd; i++)
			run_thread("crowd", 0);
		snapshot = session__snapshot(session);
		EXPECT_EQ(0, records__cpu(snapshot, 0)->unattributed_slices);
		EXPECT_LE(crowd, COUNT(snapshot, THREAD_COUNTS, .comm = "crowd"));
	}
}

TEST(threads_take_no_room_in_a_session_without_them)
{
	struct session *session = session__start(OPTIONS(SMALL_TABLE));
	struct records *snapshot;

	for (int i = 0; i < 50; i++)
		run_thread("crowd", 20);
	snapshot = session__snapshot(session);
	EXPECT_LE(50 * 20, SUM(snapshot, CGROUP_COUNTS).counts[FAULTS]);
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		EXPECT_EQ(0, records__cpu(snapshot, cpu)->unattributed_slices);
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
