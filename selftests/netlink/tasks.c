// SPDX-License-Identifier: GPL-2.0
/* FORK, EXEC, RENAME, EXIT and TASK records, and what names one thread. */
#include <pthread.h>

#include "lib/harness.h"

FIXTURE(tasks) {
	struct session *session;
	struct record *me;
};

FIXTURE_SETUP(tasks)
{
	set_name("tester");
	self->session = session__start(OPTIONS(.flags = THREADS | EXEC_MAPS));
	self->me = ONLY(session__dump(self->session, PERFLEDGER_CMD_GET_TASKS), TASK,
			.tid = gettid());
}

FIXTURE_TEARDOWN(tasks)
{
}

static struct records *finish(struct session *session, pid_t child)
{
	child__reap(child);
	return session__read_past_exit(session, child);
}

TEST_F(tasks, process_from_fork_to_exit)
{
	int64_t before = now();
	pid_t child = CHILD(set_name("renamed"));
	struct records *records = finish(self->session, child);
	struct record *birth = ONLY(records, FORK, .tid = child);
	struct record *rename = ONLY(records, RENAME, .tid = child);
	struct record *death = ONLY(records, EXIT, .tid = child);
	struct record *life[] = { birth, rename, death };

	EXPECT_STREQ("tester", birth->comm);
	EXPECT_STREQ("renamed", rename->comm);
	EXPECT_STREQ("renamed", death->comm);
	EXPECT_EQ(getpid(), birth->parent_pid);
	EXPECT_EQ(gettid(), birth->parent_tid);
	EXPECT_EQ(inode_of(CGROUP_ROOT), birth->cgroup);
	EXPECT_WITHIN(before, birth->time, birth->start_time);
	EXPECT_WITHIN(birth->time, death->time, rename->time);
	EXPECT_GE(now(), death->time);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(child, life[i]->pid);
		EXPECT_EQ(birth->start_time, life[i]->start_time);
		EXPECT_EQ(self->me->exec_id, life[i]->exec_id);
	}
}

TEST_F(tasks, parent_is_the_thread_that_made_it)
{
	pid_t child = STEPS("thread", "name=maker", "thread", "end", "fork", "end", "end");
	struct records *records = finish(self->session, child);
	struct records *made = SELECT(records, FORK, .comm = "maker");
	struct record *maker = ONLY(records, RENAME, .comm = "maker");

	ASSERT_EQ(2, made->nr);
	EXPECT_EQ(child, made->at[0]->pid);
	EXPECT_NE(child, made->at[0]->tid);
	EXPECT_EQ(made->at[1]->tid, made->at[1]->pid);
	for_each_record(birth, made) {
		EXPECT_EQ(child, birth->parent_pid);
		EXPECT_EQ(maker->tid, birth->parent_tid);
	}
}

TEST_F(tasks, names_are_any_bytes)
{
	const char *name = "\xff\n\"\\ 0123456789";
	pid_t tid = run_thread(text("%s is cut here", name), 0);

	EXPECT_STREQ(name, ONLY(session__read(self->session), RENAME, .tid = tid)->comm);
}

static void *rename_leader(void *name)
{
	write_text(AT_FDCWD, text("/proc/self/task/%d/comm", getpid()), name);
	return NULL;
}

TEST_F(tasks, rename_by_another_thread_names_the_one_renamed)
{
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, rename_leader, "by-another"));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_EQ(gettid(), ONLY(session__read(self->session), RENAME, .comm = "by-another")->tid);
}

TEST_F(tasks, exec_comes_before_its_mappings)
{
	pid_t child = STEPS("touch=1");
	struct records *records = finish(self->session, child);
	struct record *exec = ONLY(records, EXEC, .tid = child);
	bool after_exec = false;

	EXPECT_STREQ("pl-steps", exec->comm);
	EXPECT_EQ(child, exec->pid);
	EXPECT_EQ(self->me->exec_id + 1, exec->exec_id);
	EXPECT_EQ(ONLY(records, FORK, .tid = child)->start_time, exec->start_time);
	EXPECT_EQ(inode_of(CGROUP_ROOT), exec->cgroup);
	EXPECT_EQ(exec->exec_id, ONLY(records, EXIT, .tid = child)->exec_id);
	EXPECT_EQ(0, COUNT(records, RENAME, .tid = child, .exec_id = self->me->exec_id));

	/* The program, its loader, libc and the vDSO. */
	EXPECT_LE(4, COUNT(records, MMAP, .pid = child));
	for_each_record(record, records) {
		after_exec |= record == exec;
		if (record->type == PERFLEDGER_A_MMAP && record->pid == child) {
			EXPECT_TRUE(after_exec);
			EXPECT_EQ(exec->exec_id, record->exec_id);
		}
	}
}

TEST_F(tasks, exec_cuts_the_counts)
{
	pid_t child = CHILD(touch_pages(700); TRY(execlp("pl-steps", "x", "touch=2000", NULL)));
	struct records *rows = SELECT(finish(self->session, child), THREAD_COUNTS, .tid = child);

	EXPECT_FAULTS(700, SUM(rows, THREAD_COUNTS, .exec_id = self->me->exec_id, .comm = "tester"));
	EXPECT_WITHIN(2000, 2200, SUM(rows, THREAD_COUNTS, .exec_id = self->me->exec_id + 1,
				      .comm = "pl-steps").counts[FAULTS]);
}

TEST_F(tasks, failed_exec_leaves_no_record)
{
	pid_t child = CHILD(execl("/etc/passwd", "passwd", NULL));
	struct records *records = finish(self->session, child);

	EXPECT_EQ(0, COUNT(records, EXEC, .tid = child));
	EXPECT_EQ(self->me->exec_id, ONLY(records, EXIT, .tid = child)->exec_id);
}

TEST_F(tasks, exec_from_a_thread_takes_the_leaders_identity)
{
	pid_t child = STEPS("name=leader", "thread", "name=execer", "touch=700", "exec",
			    "touch=2000", "end");
	int64_t old = self->me->exec_id + 1, new = old + 1;
	struct records *records;
	struct record *exec;
	pid_t execer;

	child__reap(child);
	records = session__snapshot(self->session);
	exec = ONLY(records, EXEC, .pid = child, .exec_id = new);
	execer = ONLY(records, RENAME, .comm = "execer")->tid;
	EXPECT_EQ(child, exec->tid);
	EXPECT_EQ(ONLY(records, FORK, .tid = child)->start_time, exec->start_time);
	EXPECT_FAULTS(700, SUM(records, THREAD_COUNTS, .tid = execer, .exec_id = old));
	EXPECT_WITHIN(1, 200, SUM(records, THREAD_COUNTS, .tid = child, .exec_id = old).counts[FAULTS]);
	EXPECT_WITHIN(2000, 2200,
		      SUM(records, THREAD_COUNTS, .tid = child, .exec_id = new).counts[FAULTS]);
}

TEST_F(tasks, reused_tid_has_another_start_time)
{
	pid_t child = STEPS("fork=30000", "touch=300", "end", "fork=30000", "touch=900", "end");
	struct records *records = finish(self->session, child);
	struct records *births = SELECT(records, FORK, .tid = 30000);

	ASSERT_EQ(2, births->nr);
	for (int i = 0; i < 2; i++)
		EXPECT_FAULTS(300 + 600 * i, SUM(records, THREAD_COUNTS, .tid = 30000,
						 .start_time = births->at[i]->start_time));
}

TEST_F(tasks, no_counts_follow_the_snapshot_after_exit)
{
	for (int i = 0; i < 10; i++) {
		pid_t child = CHILD(touch_pages(100));

		EXPECT_FAULTS(100, SUM(finish(self->session, child), THREAD_COUNTS, .tid = child));
		EXPECT_EQ(0, COUNT(session__snapshot(self->session), THREAD_COUNTS, .tid = child));
	}
}

/* Takes every other number as its name, in turns with a process on another CPU. */
static void take_turns(int first, int from, int to)
{
	char token;

	pin_to(first % nr_cpus());
	for (int i = first; i < 200; i += 2) {
		TRY(read(from, &token, 1));
		set_name(text("turn-%d", i));
		TRY(write(to, &token, 1));
	}
}

TEST_F(tasks, records_are_in_the_order_they_happened)
{
	int even[2], odd[2], turn = 0;
	struct records *renames;
	int64_t time = 0;
	pid_t child;

	TRY(pipe(even));
	TRY(pipe(odd));
	TRY(write(even[1], "", 1));
	child = CHILD(take_turns(1, odd[0], even[1]));
	take_turns(0, even[0], odd[1]);
	child__reap(child);

	renames = SELECT(session__read(self->session), RENAME);
	for_each_record(rename, renames) {
		if (rename->tid != child && rename->tid != gettid())
			continue;
		ASSERT_STREQ(text("turn-%d", turn++), rename->comm);
		ASSERT_LT(time, rename->time);
		time = rename->time;
	}
	EXPECT_EQ(200, turn);
}

TEST_F(tasks, dump_has_the_living)
{
	pid_t child = CHILD(set_name("sleeper"); raise(SIGSTOP)), dead = CHILD();
	struct record *birth, *task;
	struct records *tasks;
	int64_t before;

	child__wait_stopped(child);
	birth = ONLY(finish(self->session, dead), FORK, .tid = child);
	before = now();
	tasks = session__dump(self->session, PERFLEDGER_CMD_GET_TASKS);
	task = ONLY(tasks, TASK, .tid = child);
	EXPECT_WITHIN(before, now(), task->time);
	EXPECT_STREQ("sleeper", task->comm);
	EXPECT_EQ(child, task->pid);
	EXPECT_EQ(getpid(), task->parent_pid);
	EXPECT_EQ(birth->start_time, task->start_time);
	EXPECT_EQ(birth->exec_id, task->exec_id);
	EXPECT_EQ(inode_of(CGROUP_ROOT), task->cgroup);

	EXPECT_EQ(tasks->nr, COUNT(tasks, TASK));
	EXPECT_EQ(0, COUNT(tasks, TASK, .tid = dead));
	EXPECT_EQ(0, ONLY(tasks, TASK, .tid = 1)->parent_pid);
	EXPECT_STREQ("kthreadd", ONLY(tasks, TASK, .tid = 2)->comm);
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
