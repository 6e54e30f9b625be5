// SPDX-License-Identifier: GPL-2.0
/* ARGV records, and the status in EXIT records. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/harness.h"

#define WITH_ARGV (THREADS | PERFLEDGER_SESSION_ARGV)

FIXTURE(argv) {
	struct session *session;
};

FIXTURE_SETUP(argv)
{
	self->session = session__start(OPTIONS(.flags = WITH_ARGV));
}

FIXTURE_TEARDOWN(argv)
{
}

static struct records *finish(struct session *session, pid_t child)
{
	TRY(waitpid(child, NULL, 0));
	return session__read_past_exit(session, child);
}

static char *letters(int len)
{
	char *word = calloc(1, len + 1);

	for (int i = 0; i < len; i++)
		word[i] = 'a' + i % 23;
	return word;
}

TEST_F(argv, any_bytes_follow_the_exec)
{
	static const char expected[] = "not-true\0\0a b\0\"'\n\xff";
	struct session *without = session__start(OPTIONS(.flags = THREADS));
	pid_t child = CHILD(execl("/bin/true", "not-true", "", "a b", "\"'\n\xff", NULL));
	struct records *records = finish(self->session, child);
	struct record *exec = ONLY(records, EXEC, .pid = child);
	struct record *argv = ONLY(records, ARGV, .pid = child);

	EXPECT_EQ(exec->exec_id, argv->exec_id);
	EXPECT_WITHIN(exec->time, ONLY(records, EXIT, .tid = child)->time, argv->time);
	EXPECT_EQ(sizeof(expected), argv->argv_size);
	ASSERT_EQ(sizeof(expected), argv->argv_len);
	EXPECT_EQ(0, memcmp(expected, argv->argv, sizeof(expected)));
	EXPECT_EQ(0, COUNT(session__read(without), ARGV));
	EXPECT_EQ(0, COUNT(session__dump(without, PERFLEDGER_CMD_GET_TASKS), ARGV));
}

TEST_F(argv, is_cut_only_past_the_limit)
{
	static const int sizes[] = {
		PERFLEDGER_MAX_ARGV - 1, PERFLEDGER_MAX_ARGV, PERFLEDGER_MAX_ARGV + 1, 100000
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		char *word = letters(sizes[i] - 1);
		pid_t child = CHILD(execl("/bin/true", word, NULL));
		struct record *argv = ONLY(finish(self->session, child), ARGV, .pid = child);

		EXPECT_EQ(sizes[i], argv->argv_size);
		ASSERT_EQ(i ? PERFLEDGER_MAX_ARGV : sizes[i], argv->argv_len);
		EXPECT_EQ(0, memcmp(word, argv->argv, argv->argv_len));
	}
}

TEST_F(argv, is_lost_before_the_records_of_tasks)
{
	struct session *small = session__start(OPTIONS(.flags = WITH_ARGV, .queue_size = 16384));
	struct records *records;

	for (int i = 0; i < 4; i++)
		child__reap(CHILD(execl("/bin/true", letters(7000), NULL)));
	records = session__read(small);
	EXPECT_EQ(4, COUNT(records, EXEC, .comm = "true"));
	EXPECT_EQ(1, COUNT(records, ARGV));
	EXPECT_EQ(3, records__last(records)->lost_argv);
	EXPECT_EQ(0, records__last(records)->lost_task);
}

/* Together they need several datagrams. */
TEST_F(argv, dump_has_those_of_running_processes)
{
	char *word = letters(7000);
	struct records *records;
	pid_t children[6];

	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = CHILD(execl("/bin/sh", "sh", "-c", "kill -STOP $$", word, NULL));
		child__wait_stopped(children[i]);
	}
	records = session__dump(self->session, PERFLEDGER_CMD_GET_TASKS);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		static const char start[] = "sh\0-c\0kill -STOP $$";
		struct record *argv = ONLY(records, ARGV, .pid = children[i]);

		EXPECT_EQ(ONLY(records, TASK, .tid = children[i])->exec_id, argv->exec_id);
		ASSERT_EQ(sizeof(start) + 7001, argv->argv_len);
		EXPECT_EQ(0, memcmp(start, argv->argv, sizeof(start)));
		EXPECT_STREQ(word, argv->argv + sizeof(start));
	}
	EXPECT_EQ(0, COUNT(records, ARGV, .pid = 2));
	for (int i = 0; i < records->nr; i++)
		EXPECT_EQ(i < COUNT(records, TASK), records->at[i]->type == PERFLEDGER_A_TASK);
}

/* Of two pages of arguments, only the first is in memory. */
static void move_arguments(void)
{
	char *pages = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *start = pages + getpagesize() - 4;

	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result) */
	memcpy(start, "here", 4);
	TRY(prctl(PR_SET_MM, PR_SET_MM_ARG_START, start, 0, 0));
	TRY(prctl(PR_SET_MM, PR_SET_MM_ARG_END, start + 100, 0, 0));
}

TEST_F(argv, dump_takes_no_fault)
{
	pid_t child = CHILD(move_arguments(); raise(SIGSTOP));
	struct record *argv;

	child__wait_stopped(child);
	argv = ONLY(session__dump(self->session, PERFLEDGER_CMD_GET_TASKS), ARGV, .pid = child);
	EXPECT_EQ(100, argv->argv_size);
	ASSERT_EQ(4, argv->argv_len);
	EXPECT_EQ(0, memcmp("here", argv->argv, 4));
}

static void *exit_after(void *leader)
{
	pthread_join(*(pthread_t *)leader, NULL);
	_exit(9);
}

static void outlive_leader(void)
{
	static pthread_t leader, thread;

	leader = pthread_self();
	pthread_create(&thread, NULL, exit_after, &leader);
	syscall(SYS_exit, 1);
}

static int64_t last_status(struct session *session, pid_t child, int nr_threads)
{
	struct records *exits = records__new();
	int64_t status = -1;

	WAIT_UNTIL((records__extend(exits, SELECT(session__read(session), EXIT, .pid = child)),
		    exits->nr == nr_threads));
	for_each_record(each, exits)
		if (HAS(each, WAIT_STATUS))
			status = each->wait_status;
	return status;
}

TEST_F(argv, exit_has_what_wait_gives)
{
	for (int way = 0; way < 5; way++) {
		pid_t child = CHILD(
			if (way == 1)
				_exit(255);
			if (way == 2)
				raise(SIGKILL);
			if (way == 3)
				syscall(SYS_exit, 7);
			if (way == 4)
				outlive_leader());
		int status;

		TRY(waitpid(child, &status, 0));
		EXPECT_EQ(!way, !status);
		EXPECT_EQ(status, last_status(self->session, child, way == 4 ? 2 : 1));
	}
}

TEST_F(argv, exit_of_one_thread_has_no_status)
{
	pid_t tid = run_thread("short", 0);

	EXPECT_FALSE(HAS(ONLY(session__read_past_exit(self->session, tid), EXIT, .tid = tid),
			 WAIT_STATUS));
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
