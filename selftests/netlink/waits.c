// SPDX-License-Identifier: GPL-2.0
/* A thread's time off the CPU, and its causes. The audit checks the balance of every record. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/harness.h"

#define CGROUPS	CGROUP_ROOT "/waits"
#define FLAGS	(THREADS | WITH_WAITS)

#define EXPECT_NEAR(expected, percent, seen) do {					\
	int64_t expected_ = (expected), slack_ = expected_ * (percent) / 100;		\
	EXPECT_WITHIN(expected_ - slack_, expected_ + slack_, seen);			\
} while (0)

#define WAITED(records, tid, kind) waited(records, tid, PERFLEDGER_WAIT_##kind)

static int64_t waited(const struct records *records, pid_t tid, int index)
{
	int64_t sum = 0;

	for_each_record(row, records)
		if (HAS(row, WAITS) && row->tid == tid)
			sum += row->waits[index];
	return sum;
}

/* The sum of the causes of one kind. A @by of 0 matches any tid and any cgroup. */
static struct record caused(const struct records *records, pid_t tid, int cause, int64_t by)
{
	struct records *causes = SELECT(records, WAIT_CAUSE, .tid = tid);
	struct record sum = {};

	for_each_record(row, causes) {
		if (row->cause != cause ||
		    (by && by != (cause == PERFLEDGER_CAUSE_THREAD ? row->by_tid : row->by_cgroup)))
			continue;
		sum.nr_waits += row->nr_waits;
		sum.duration += row->duration;
		sum.by_name = row->by_name;
	}
	return sum;
}

/* Returns once the task has left the CPU in that state, since reading its system call waits for that. */
static void wait_for_state(pid_t pid, char state)
{
	WAIT_UNTIL(strrchr(read_text(text("/proc/%d/stat", pid)), ')')[2] == state &&
		   strncmp(read_text(text("/proc/%d/syscall", pid)), "running", 7));
}

static int64_t run_delay(pid_t pid)
{
	return atol(strchr(read_text(text("/proc/%d/schedstat", pid)), ' '));
}

static int64_t snapshot_time(struct session *session)
{
	return records__last(session__snapshot(session))->time;
}

static void ping(int out, int in, int rounds)
{
	char byte = 0;

	while (rounds--)
		MUST(write(out, &byte, 1) == 1 && read(in, &byte, 1) == 1);
}

static void echo(int in, int out)
{
	char byte;

	while (read(in, &byte, 1) == 1)
		MUST(write(out, &byte, 1) == 1);
}

static void work_and_nap(void)
{
	for (;; usleep(1000))
		loop(100000);
}

/* The parent sleeps uninterruptibly until its child ends. */
static void block_in_vfork(void)
{
	if (!syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0))
		pause();
}

FIXTURE(waits) {};

FIXTURE_SETUP(waits)
{
	cgroup_make(CGROUPS);
}

FIXTURE_TEARDOWN_PARENT(waits)
{
	write_text(AT_FDCWD, CGROUPS "/cgroup.kill", "1");
	cgroup_remove_tree(CGROUPS);
}

TEST_F(waits, threads_that_never_run_fill_every_interval_with_their_state)
{
	pid_t sleeper = CHILD(pause()), stopped = CHILD(raise(SIGSTOP)), frozen = CHILD(pause());
	pid_t blocked = CHILD(cgroup_move(CGROUPS, 0); block_in_vfork());
	struct session *session;
	int64_t start, end;

	wait_for_state(sleeper, 'S');
	child__wait_stopped(stopped);
	WAIT_UNTIL(*read_text(text("/proc/%d/task/%d/children", blocked, blocked)));
	wait_for_state(blocked, 'D');
	cgroup_make(CGROUPS "/frozen");
	cgroup_move(CGROUPS "/frozen", frozen);
	write_text(AT_FDCWD, CGROUPS "/frozen/cgroup.freeze", "1");
	WAIT_UNTIL(strstr(read_text(CGROUPS "/frozen/cgroup.events"), "frozen 1"));
	wait_for_state(frozen, 'S');

	session = session__new(OPTIONS(.flags = FLAGS));
	end = snapshot_time(session);
	for (int i = 0; i < 2; i++) {
		usleep(500000);
		start = end;
		end = snapshot_time(session);
		EXPECT_NEAR(end - start, 1, WAITED(session->records, sleeper, SLEEPING));
		EXPECT_NEAR(end - start, 1, WAITED(session->records, stopped, STOPPED));
		EXPECT_NEAR(end - start, 1, WAITED(session->records, frozen, STOPPED));
		EXPECT_NEAR(end - start, 1, WAITED(session->records, blocked, UNINTERRUPTIBLE));
		EXPECT_EQ(0, COUNT(session->records, THREAD_COUNTS, .tid = sleeper));
	}
}

/* The child's own clock bounds the sleep: it cannot tell a late timer from a wait for the CPU. */
TEST_F(waits, a_sleep_across_snapshots_is_counted_once_and_ended_by_a_timer)
{
	int64_t *slept = map_fd(-1, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, 0);
	struct session *session = session__new(OPTIONS(.flags = FLAGS));
	struct records *all = session__snapshot(session);
	pid_t child = CHILD(*slept = -now(); usleep(600000); *slept += now(); raise(SIGSTOP));
	struct record timer;

	for (int i = 0; i < 3; i++) {
		usleep(100000);
		records__extend(all, session__snapshot(session));
	}
	child__wait_stopped(child);
	records__extend(all, session__snapshot(session));

	timer = caused(all, child, PERFLEDGER_CAUSE_TIMER, 0);
	EXPECT_EQ(1, timer.nr_waits);
	EXPECT_EQ(WAITED(all, child, SLEEPING), timer.duration);
	EXPECT_WITHIN(594 * MSEC - WAITED(all, child, RUNNABLE) - SUM(all, THREAD_COUNTS, .tid = child).runtime,
		      *slept * 101 / 100, timer.duration);
	EXPECT_EQ(0, WAITED(all, child, UNKNOWN));
}

TEST_F(waits, a_lifetime_runs_from_the_fork_to_the_exit_across_an_exec)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS));
	int64_t forking = now();
	pid_t child = CHILD(usleep(300000); TRY(execlp("sleep", "sleep", "0.3", NULL)));
	struct records *all;
	int64_t exited;

	child__reap(child);
	all = session__read_past_exit(session, child);
	exited = ONLY(all, EXIT, .tid = child)->time;
	/* The exit's time is only an upper bound, since it is read after the last slice has ended. */
	EXPECT_WITHIN(594 * MSEC, (exited - forking) * 101 / 100, WAITED(all, child, LIFETIME));
	EXPECT_EQ(0, COUNT(all, OPEN_WAIT, .tid = child));
}

static bool kernel_is_preemptible(void)
{
	const char *path = "/sys/kernel/debug/sched/preempt";
	const char *models = access(path, F_OK) ? "" : read_text(path);

	return !strstr(models, "(none)") && !strstr(models, "(voluntary)");
}

TEST_F(waits, runnable_time_agrees_with_schedstat_and_names_the_neighbour)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS));
	int64_t neighbours = cgroup_make(CGROUPS "/neighbours"), delays[3], turns;
	pid_t children[3];
	struct records *all;

	if (access("/proc/self/schedstat", F_OK))
		SKIP(return, "the kernel has no CONFIG_SCHED_INFO");
	/*
	 * schedstat dates a switch back to the wake-up that asked for it. That is a long way back
	 * if the wake-up comes from another CPU, and the emulator runs the CPUs in turns.
	 */
	pin_to(0);
	children[0] = CHILD(spin_forever());
	children[1] = CHILD(cgroup_move(CGROUPS "/neighbours", 0); spin_forever());
	children[2] = CHILD(TRY(setpriority(PRIO_PROCESS, 0, 10)); work_and_nap());
	while (run_delay(children[0]) < 2 * SEC || run_delay(children[2]) < 2 * SEC)
		usleep(300000);
	for (int i = 0; i < 3; i++) {
		TRY(kill(children[i], SIGSTOP));
		child__wait_stopped(children[i]);
		delays[i] = run_delay(children[i]);
	}

	all = session__snapshot(session);
	for (int i = 0; i < 3; i++) {
		int64_t runnable = WAITED(all, children[i], RUNNABLE);

		TH_LOG("runnable %ld ns, schedstat %ld ns", runnable, delays[i]);
		/* schedstat misses the wait of a task that is preempted as it goes to sleep. */
		EXPECT_LE(delays[i] * 98 / 100, runnable);
		EXPECT_TRUE(runnable <= delays[i] * 102 / 100 || (i == 2 && kernel_is_preemptible()));
		EXPECT_EQ(runnable, caused(all, children[i], PERFLEDGER_CAUSE_PREEMPTED, 0).duration +
				    caused(all, children[i], PERFLEDGER_CAUSE_QUEUED, 0).duration);
	}
	EXPECT_LT(0, caused(all, children[0], PERFLEDGER_CAUSE_PREEMPTED, neighbours).nr_waits +
		     caused(all, children[2], PERFLEDGER_CAUSE_PREEMPTED, neighbours).nr_waits +
		     caused(all, children[2], PERFLEDGER_CAUSE_QUEUED, neighbours).nr_waits);
	/* The last field counts the task's turns, but misses those after a preemption as it stops. */
	turns = atol(strrchr(read_text(text("/proc/%d/schedstat", children[0])), ' '));
	EXPECT_WITHIN(turns, turns + 3 * kernel_is_preemptible(), WAITED(all, children[0], COUNT));
}

TEST_F(waits, each_wake_up_names_the_thread_that_made_it)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS));
	int there[2], back[2];
	struct records *causes;
	pid_t child;
	int nr = 0;

	TRY(pipe(there));
	TRY(pipe(back));
	set_name("the-waker");
	child = CHILD(echo(there[0], back[1]));
	for (int i = 0; i < 20; i++) {
		wait_for_state(child, 'S');
		ping(there[1], back[0], 1);
	}
	/* The child may also wait for the pipe's locks, but that is no interruptible sleep. */
	causes = SELECT(session__snapshot(session), WAIT_CAUSE, .tid = child);
	for_each_record(row, causes) {
		if (row->by_tid != getpid() || row->wait_state != PERFLEDGER_WAIT_SLEEPING)
			continue;
		nr += row->nr_waits;
		EXPECT_STREQ("the-waker", row->by_name);
	}
	EXPECT_EQ(20, nr);
}

TEST_F(waits, without_threads_a_cgroup_has_the_waits_within_it)
{
	int64_t cgroup = inode_of(CGROUPS), runnable = 0;
	pid_t children[2];
	struct session *session;
	struct records *all;
	int64_t start, end;

	for (int i = 0; i < 2; i++)
		children[i] = CHILD(pin_to(0); cgroup_move(CGROUPS, 0); raise(SIGSTOP); spin_forever());
	for (int i = 0; i < 2; i++)
		child__wait_stopped(children[i]);
	session = session__new(OPTIONS(.flags = WITH_WAITS));
	for (int i = 0; i < 2; i++)
		TRY(kill(children[i], SIGCONT));
	start = snapshot_time(session);
	sleep(1);
	end = snapshot_time(session);

	all = session->records;
	for_each_record(row, all)
		if (HAS(row, WAITS) && row->cgroup == cgroup)
			runnable += row->waits[PERFLEDGER_WAIT_RUNNABLE];
	/* Two threads share a CPU, so at least one is waiting at any time. */
	EXPECT_LE((end - start) * 9 / 10, runnable);
	EXPECT_EQ(0, caused(all, 0, PERFLEDGER_CAUSE_THREAD, getpid()).nr_waits);
}

static void start_sleepers(pid_t *sleepers, int nr)
{
	for (int i = 0; i < nr; i++)
		sleepers[i] = CHILD(pause());
	for (int i = 0; i < nr; i++)
		wait_for_state(sleepers[i], 'S');
}

TEST_F(waits, threads_that_end_without_an_account_are_counted)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS, .table_size = 16));

	/* One at a time, so that there is always a waiter for it, and soon no account. */
	for (int i = 0; i < 48; i++)
		run_thread("brief", 0);
	EXPECT_LE(16, records__last(session__snapshot(session))->lost_waits);
}

TEST_F(waits, threads_without_room_are_counted_and_get_room_when_others_end)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS, .table_size = 16));
	pid_t sleepers[48], last;

	start_sleepers(sleepers, 48);
	last = sleepers[47];
	EXPECT_LE(16, records__last(session__snapshot(session))->lost_waits);
	EXPECT_EQ(0, COUNT(session->records, OPEN_WAIT, .tid = last));

	for (int i = 0; i < 47; i++)
		child__kill(sleepers[i]);
	WAIT_UNTIL(WAITED(session__snapshot(session), last, SLEEPING));
}

TEST_F(waits, time_without_an_account_is_kept_for_a_later_record)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS, .table_size = 16));
	int64_t forked;
	pid_t child;

	pin_to(0);
	for (int i = 0; i < 20; i++)
		run_thread("filler", 1);
	child = CHILD(spin_for(100 * MSEC); raise(SIGSTOP));
	forked = now();
	child__wait_stopped(child);
	forked = snapshot_time(session) - forked;

	EXPECT_EQ(0, COUNT(session->records, THREAD_COUNTS, .tid = child));
	EXPECT_LE(99 * MSEC, WAITED(session->records, child, UNKNOWN));
	EXPECT_LE(forked * 99 / 100, WAITED(session->records, child, LIFETIME));
}

TEST_F(waits, causes_without_room_are_counted)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS, .table_size = 16));
	int there[2], back[2];
	pid_t child;

	pin_to(0);
	TRY(pipe(there));
	TRY(pipe(back));
	child = CHILD(echo(there[0], back[1]));
	session__snapshot(session);
	ping(there[1], back[0], 1);
	for (int i = 0; i < 80; i++) {
		wait_for_state(child, 'S');
		child__reap(CHILD(ping(there[1], back[0], 1)));
	}
	EXPECT_LE(16, records__last(session__snapshot(session))->lost_causes);
}

int main(int argc, char **argv)
{
	session__new(OPTIONS(.flags = WITH_WAITS | PERFLEDGER_SESSION_NO_WAKE));
	return run_with_warm_hooks(argc, argv);
}
