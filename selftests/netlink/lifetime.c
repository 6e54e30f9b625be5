// SPDX-License-Identifier: GPL-2.0
/* How many sessions there may be, when one ends, and what it leaves behind. */
#include <pthread.h>

#include "lib/harness.h"
#include "lib/mapping.h"
#include "lib/module.h"

#define TRACING "/sys/kernel/tracing"

static bool lists_mmap_hook(const char *path)
{
	return !access(path, R_OK) && strstr(read_text(path), "perf_event_mmap");
}

static bool mmap_is_hooked(void)
{
	return lists_mmap_hook(TRACING "/enabled_functions") ||
	       lists_mmap_hook("/sys/kernel/debug/kprobes/list");
}

/* Counts the calls of a kernel function on any CPU; the list ends with 0. */
static int *count_calls(const char *function)
{
	int *fds = calloc(nr_cpus() + 1, sizeof(*fds));

	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		fds[cpu] = TRY(kprobe_counter(function, cpu));
	return fds;
}

static int64_t calls(const int *fds)
{
	return *fds ? counter_value(*fds) + calls(fds + 1) : 0;
}

TEST(ninth_session_waits_for_one_of_eight)
{
	struct session *sessions[PERFLEDGER_MAX_SESSIONS], *ninth = session__connect();
	struct session_options options = { .flags = THREADS, .queue_size = 65536 };
	pid_t tid;

	for (size_t i = 0; i < ARRAY_SIZE(sessions); i++)
		sessions[i] = session__start(options);
	EXPECT_REFUSED(EUSERS, ninth, session__open(ninth, options));

	tid = run_thread("seen-by-all", 100);
	for (size_t i = 0; i < ARRAY_SIZE(sessions); i++) {
		struct records *records = session__read_past_exit(sessions[i], tid);

		EXPECT_EQ(1, COUNT(records, FORK, .tid = tid));
		EXPECT_FAULTS(100, SUM(records, THREAD_COUNTS, .tid = tid));
	}

	close(sessions[3]->fd);
	EXPECT_EQ(0, session__open(ninth, options));
}

TEST(session_outlives_another)
{
	struct session *first = session__start(OPTIONS(.flags = THREADS | EXEC_MAPS));
	struct session *second = session__start(OPTIONS(.flags = THREADS | EXEC_MAPS));
	struct records *records;
	int64_t addr;
	pid_t tid;

	close(first->fd);
	addr = (long)map_anonymous(PAGE, PROT_RX);
	tid = run_thread("survivor", 100);
	records = session__read_past_exit(second, tid);
	EXPECT_EQ(1, COUNT(records, MMAP, .addr = addr));
	EXPECT_FAULTS(100, SUM(records, THREAD_COUNTS, .tid = tid));
}

TEST(session_pins_the_module_until_its_last_descriptor_closes)
{
	struct session *session;
	int copy;

	WAIT_UNTIL(!module_users());
	session = session__new(OPTIONS());
	copy = TRY(dup(session->fd));
	close(session->fd);
	session->fd = copy;
	session__snapshot(session);
	EXPECT_LT(0, module_users());
	close(copy);
	WAIT_UNTIL(!module_users());
}

TEST(session_ends_with_its_process)
{
	pid_t child = CHILD(session__start(OPTIONS(.flags = THREADS)); raise(SIGSTOP));

	child__wait_stopped(child);
	EXPECT_LT(0, module_users());
	child__kill(child);
	WAIT_UNTIL(!module_users());
}

TEST(new_owner_of_a_port_id_has_no_session)
{
	struct session *old = session__new(OPTIONS()), *new;

	/* A process's first socket is bound to its pid. */
	close(old->fd);
	new = session__connect();
	EXPECT_EQ(ENOTCONN, session__call(new, request__new(PERFLEDGER_CMD_READ)));
}

static void *sleep_forever(void *unused)
{
	pause();
	return NULL;
}

#define MANY 800
#define CGROUPS CGROUP_ROOT "/mid-dump"

FIXTURE(long_dumps) {};

FIXTURE_SETUP(long_dumps)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 32 * PAGE);
	cgroup_make(CGROUPS);
	for (int i = 0; i < MANY; i++)
		ASSERT_EQ(0, pthread_create(&thread, &small, sleep_forever, NULL));
	for (int i = 0; i < MANY / 4; i++)
		cgroup_make(text(CGROUPS "/%0250d", i));
}

FIXTURE_TEARDOWN_PARENT(long_dumps)
{
	cgroup_remove_tree(CGROUPS);
}

TEST_F(long_dumps, socket_closed_in_the_middle)
{
	for (int cmd = PERFLEDGER_CMD_READ; cmd <= PERFLEDGER_CMD_GET_CGROUPS; cmd++) {
		struct session *session = session__new(OPTIONS(.flags = THREADS | DATA_MAPS));
		struct request *request = request__typical(cmd);

		if (cmd == PERFLEDGER_CMD_READ) {
			for (int i = 0; i < MANY; i++)
				set_name("again");
			request__put(request, PERFLEDGER_A_SNAPSHOT, "", 0);
		}
		/* The kernel writes the next datagram only when one is taken. */
		session__send(session, request);
		EXPECT_LT(0, module_users());
		close(session->fd);
		WAIT_UNTIL(!module_users());
	}
}

TEST_F(long_dumps, miss_nothing_between_datagrams)
{
	struct session *session = session__new(OPTIONS(.flags = THREADS));
	struct records *tasks = session__dump(session, PERFLEDGER_CMD_GET_TASKS);
	struct records *cgroups = session__dump(session, PERFLEDGER_CMD_GET_CGROUPS);

	EXPECT_EQ(MANY + 1, COUNT(tasks, TASK, .pid = getpid()));
	for_each_record(task, tasks)
		ASSERT_EQ(1, COUNT(tasks, TASK, .tid = task->tid));
	for (int i = 0; i < MANY / 4; i++)
		ASSERT_EQ(1, COUNT(cgroups, CGROUP, .name = text("%0250d", i)));
}

TEST(nothing_stays_hooked_without_a_session)
{
	int *registered = count_calls("tracepoint_probe_register_prio");
	int *unregistered = count_calls("tracepoint_probe_unregister");
	struct session *session;

	WAIT_UNTIL(!module_users());
	EXPECT_FALSE(mmap_is_hooked());
	session = session__new(OPTIONS(.flags = THREADS | EXEC_MAPS));
	EXPECT_TRUE(mmap_is_hooked());
	EXPECT_LT(0, calls(registered));

	close(session->fd);
	WAIT_UNTIL(!module_users());
	EXPECT_FALSE(mmap_is_hooked());
	EXPECT_EQ(calls(registered), calls(unregistered));
}

static bool change_probes(const char *command)
{
	int fd = TRY(open(TRACING "/kprobe_events", O_WRONLY | O_APPEND));
	bool done = write(fd, command, strlen(command)) > 0;

	close(fd);
	return done;
}

/* The kernel refuses to remove a probe while a perf event counts it. */
TEST(counters_are_released)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	struct session *session = session__new(OPTIONS());
	int fd;

	ASSERT_TRUE(change_probes("p:selftest/held ksys_sync"));
	attr.config = atoi(read_text(TRACING "/events/selftest/held/id"));
	fd = TRY(perf_open(attr, -1, 0, -1, 0));
	EXPECT_EQ(0, session__attach_one(session, 0, 0, fd));
	close(fd);
	EXPECT_FALSE(change_probes("-:selftest/held"));
	close(session->fd);
	WAIT_UNTIL(change_probes("-:selftest/held"));
}

TEST_HARNESS_MAIN
