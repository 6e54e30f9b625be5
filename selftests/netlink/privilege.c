// SPDX-License-Identifier: GPL-2.0
/* Who may use the family. Each case gives up privileges of its own process. */
#include <linux/capability.h>

#include "lib/harness.h"
#include "lib/mapping.h"

#define NOBODY 65534
#define CAP(name) (1ULL << CAP_##name)

static void keep_only(uint64_t caps)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {
		{ .effective = caps, .permitted = caps },
		{ .effective = caps >> 32, .permitted = caps >> 32 },
	};

	TRY(prctl(PR_SET_KEEPCAPS, 1));
	TRY(setresuid(NOBODY, NOBODY, NOBODY));
	TRY(syscall(SYS_capset, &header, data));
}

static void must_refuse_all(struct session *session, int expected)
{
	for (int cmd = PERFLEDGER_CMD_OPEN; cmd <= PERFLEDGER_CMD_TAKE_FILE; cmd++) {
		int error = session__call(session, request__typical(cmd));

		MUST_BE(error == expected, "command %d: errno %d", cmd, error);
		MUST(*session->error && !session->records->nr);
		MUST(session->reply[PERFLEDGER_A_FD] < 0);
	}
}

static int take_a_file(struct session *session)
{
	return session__take_file(session,
				  record_of_mapping(session, TRY(memfd_create("x", 0)))->file);
}

TEST(unprivileged_user_gets_nothing)
{
	keep_only(0);
	must_refuse_all(session__connect(), EPERM);
}

TEST(net_admin_gets_nothing)
{
	keep_only(CAP(NET_ADMIN));
	must_refuse_all(session__connect(), EPERM);
}

TEST(checkpoint_restore_gets_nothing)
{
	keep_only(CAP(CHECKPOINT_RESTORE));
	must_refuse_all(session__connect(), EPERM);
}

TEST(root_of_a_user_namespace_gets_nothing)
{
	TRY(unshare(CLONE_NEWUSER));
	write_text(AT_FDCWD, "/proc/self/uid_map", "0 0 1");
	ASSERT_EQ(0, (int)getuid());
	must_refuse_all(session__connect(), EPERM);
}

TEST(open_session_is_no_use_without_the_privilege)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS | EXEC_MAPS));

	child__reap(CHILD(keep_only(0); must_refuse_all(session, EPERM)));
	EXPECT_EQ(0, take_a_file(session));
}

TEST(another_pid_namespace_gets_nothing)
{
	struct session *session = session__new(OPTIONS(.flags = THREADS));

	TRY(unshare(CLONE_NEWPID));
	child__reap(CHILD(must_refuse_all(session__connect(), EXDEV);
			  must_refuse_all(session, EXDEV)));
}

TEST(perfmon_gets_a_session_but_no_file)
{
	struct session *session;
	pid_t tid;

	keep_only(CAP(PERFMON));
	/* Without counters: Debian's kernel.perf_event_paranoid=3 keeps them for CAP_SYS_ADMIN. */
	session = session__new(OPTIONS(.flags = THREADS | EXEC_MAPS));
	tid = run_thread("perfmon", 0);
	EXPECT_LT(0, SUM(session__snapshot(session), THREAD_COUNTS, .tid = tid).runtime);
	EXPECT_REFUSED(EPERM, session, take_a_file(session));
	EXPECT_EQ(-1, session->reply[PERFLEDGER_A_FD]);
}

TEST(perfmon_gets_no_stacks)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS | WITH_WAITS));

	WAIT_UNTIL(COUNT(session__dump(session, PERFLEDGER_CMD_GET_STACKS), WAIT_STACK, .tid = 1));
	keep_only(CAP(PERFMON));
	EXPECT_REFUSED(EPERM, session, session__call(session, request__new(PERFLEDGER_CMD_GET_STACKS)));
	EXPECT_EQ(0, session->records->nr);
}

/* /proc is the judge of who may reach the file behind a mapping of root's. */
static void must_follow_proc(uint64_t caps, bool allowed)
{
	struct session *session = session__new(OPTIONS(.flags = EXEC_MAPS));
	struct record *map = record_of_mapping(session, TRY(memfd_create("x", 0)));
	int64_t addr = map_code(TRY(memfd_create("y", 0)));
	char *link = text("/proc/%d/map_files/%lx-%lx", getpid(), addr, addr + PAGE);

	/* Its directory's mode is no part of the question. */
	child__reap(CHILD(keep_only(CAP(PERFMON) | CAP(DAC_READ_SEARCH) | caps);
			  MUST((open(link, O_PATH) >= 0) == allowed);
			  MUST(session__take_file(session, map->file) == (allowed ? 0 : EPERM))));
}

TEST(file_takes_what_map_files_takes)
{
	must_follow_proc(CAP(CHECKPOINT_RESTORE), false);
	must_follow_proc(CAP(SYS_PTRACE), false);
	must_follow_proc(CAP(CHECKPOINT_RESTORE) | CAP(SYS_PTRACE), true);
}

TEST(sys_admin_gets_a_file)
{
	keep_only(CAP(SYS_ADMIN));
	EXPECT_EQ(0, take_a_file(session__new(OPTIONS(.flags = EXEC_MAPS))));
}

TEST(handle_does_not_lift_the_files_permissions)
{
	struct session *session;
	int fd;

	enter_scratch_dir();
	fd = create_file("roots", "contents", 8);
	keep_only(CAP(PERFMON) | CAP(CHECKPOINT_RESTORE) | CAP(SYS_PTRACE));
	session = session__new(OPTIONS(.flags = EXEC_MAPS));
	ASSERT_EQ(0, session__take_file(session, record_of_mapping(session, fd)->file));
	fd = session->reply[PERFLEDGER_A_FD];
	EXPECT_STREQ("contents", read_text(text("/proc/self/fd/%d", fd)));
	EXPECT_TRUE(open(text("/proc/self/fd/%d", fd), O_WRONLY) < 0 && errno == EACCES);
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
