// SPDX-License-Identifier: GPL-2.0
/* Each allocation fails in turn. What a failure leaks, kmemleak finds when the guest ends. */
/* Kernels: debug */
#include <limits.h>
#include <sys/socket.h>

#include "lib/mapping.h"
#include "lib/module.h"
#include "lib/stress.h"

#define SLAB	"/sys/kernel/debug/failslab/"
#define PAGES	"/sys/kernel/debug/fail_page_alloc/"

static void set(const char *dir, const char *name, long value)
{
	write_text(AT_FDCWD, text("%s%s", dir, name), text("%lu", value));
}

static void set_both(const char *name, long value)
{
	set(SLAB, name, value);
	set(PAGES, name, value);
}

FIXTURE(failing) {
	int nth;	/* /proc/thread-self/fail-nth */
};

FIXTURE_SETUP(failing)
{
	if (access(SLAB, F_OK))
		SKIP(return, "the kernel has no fault injection");
	set_both("verbose", 0);
	set_both("task-filter", 1);
	set_both("ignore-gfp-wait", 0);
	set(PAGES, "ignore-gfp-highmem", 0);
	set(PAGES, "min-order", 0);
	self->nth = TRY(open("/proc/thread-self/fail-nth", O_RDWR));
	/* vmalloc() tells of each failure at length, and the console is slow. */
	write_text(AT_FDCWD, "/proc/sys/kernel/printk", "4");
}

FIXTURE_TEARDOWN_PARENT(failing)
{
	set_both("probability", 0);
	set_both("require-start", 0);
	set_both("require-end", -1);
	write_text(AT_FDCWD, "/proc/sys/kernel/printk", "5");
}

/* Fails allocation number @step of the statement. False if it made fewer. */
#define FAILS_AT(step, statement) ({					\
	char left_[16] = "";						\
	TRY(dprintf(self->nth, "%d", step));				\
	statement;							\
	TRY(pread(self->nth, left_, sizeof(left_) - 1, 0));		\
	TRY(write(self->nth, "0", 1));					\
	!atoi(left_);							\
})

/* Only allocations with this function on the stack count. */
static void only_below(const char *function)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[256], *wanted = text(" %s\n", function);

	do {
		MUST(fgets(line, sizeof(line), symbols));
	} while (!strstr(line, wanted));
	set_both("require-start", strtoul(line, NULL, 16));
	MUST(fgets(line, sizeof(line), symbols));
	set_both("require-end", strtoul(line, NULL, 16));
	fclose(symbols);
}

static void must_count(struct session *session)
{
	pid_t tid = run_thread("afterwards", 100);

	MUST(SUM(session__read_past_exit(session, tid), THREAD_COUNTS, .tid = tid).counts[FAULTS] >= 100);
}

static void report(int steps, int refusals)
{
	printf("# %d allocations failed, of which %d made the call fail\n", steps, refusals);
	fflush(stdout);
	MUST(steps);
}

/* Without the loader's own allocations, which come before any of the module's code. */
TEST_F(failing, load)
{
	struct module_image image = module__read();
	int step = 0, refusals = 0, error;
	bool failed;

	only_below("do_one_initcall");
	WAIT_UNTIL(!module__unload());
	do {
		failed = FAILS_AT(++step, error = module__load(image));
		refusals += !!error;
		ASSERT_EQ(error ? ENOENT : 0, module__unload());
	} while (failed);
	ASSERT_EQ(0, module__load(image));
	must_count(session__start(OPTIONS(.flags = THREADS)));
	report(step - 1, refusals);
}

/* The failure may hit the request itself or its acknowledgement, so replies are only drained. */
static int first_error(const struct session *session)
{
	struct {
		struct nlmsghdr header;
		int error;
	} reply;
	int error = 0;

	while (recv(session->fd, &reply, sizeof(reply), MSG_DONTWAIT) > 0 || errno == ENOBUFS) {
		if (reply.header.nlmsg_type == NLMSG_ERROR || reply.header.nlmsg_type == NLMSG_DONE)
			error = error ?: -reply.error;
		errno = 0;
	}
	return error;
}

static int try_call(const struct session *session, struct request *request)
{
	request->header.nlmsg_type = session->family;
	if (send(session->fd, request, request->header.nlmsg_len, 0) < 0)
		return errno;
	return first_error(session);
}

/* Another session is open, so the hooks are attached already and every step can be tried. */
TEST_F(failing, second_open)
{
	struct session *witness = session__start(OPTIONS(.flags = THREADS | WITH_WAITS));
	struct request *request = request__typical(PERFLEDGER_CMD_OPEN);
	int step = 0, refusals = 0, error;
	bool failed;

	request__u32(request, PERFLEDGER_A_QUEUE_SIZE, PERFLEDGER_MIN_QUEUE_SIZE);
	request__u32(request, PERFLEDGER_A_FLAGS, WITH_WAITS);
	request__u32(request, PERFLEDGER_A_TABLE_SIZE, PERFLEDGER_MIN_TABLE_SIZE);
	do {
		struct session *session = session__connect();

		failed = FAILS_AT(++step, error = try_call(session, request));
		ASSERT_TRUE(!error || error == ENOMEM || error == ENOBUFS);
		refusals += !!error;
		close(session->fd);
	} while (failed);
	must_count(witness);
	report(step - 1, refusals);
	EXPECT_LE(2 * nr_cpus(), refusals);
}

/* A table grows in an interrupt, where no task can be marked to fail. */
TEST_F(failing, growth)
{
	struct session *session;

	pin_to(0);
	session = session__new(OPTIONS(.flags = THREADS, .nr_counters = 128));
	only_below("irq_work_single");
	set(SLAB, "task-filter", 0);
	set(SLAB, "times", INT_MAX);
	set(SLAB, "probability", 100);
	for (int i = 0; i < session->reply[PERFLEDGER_A_TABLE_SIZE] + 10; i++)
		run_thread("crowd", 0);
	set(SLAB, "probability", 0);
	EXPECT_LE(10, records__cpu(session__snapshot(session), 0)->unattributed_slices);
	close(session->fd);
	must_count(session__start(OPTIONS(.flags = THREADS)));
}

/* Each new thread takes a spare waiter, so the next snapshot wants more of them. */
TEST_F(failing, growth_of_waits)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS | WITH_WAITS));
	struct request *request = request__new(PERFLEDGER_CMD_READ);
	pid_t sleeper = 0;

	for (int i = 0; i < 300; i++)
		sleeper = CHILD(pause());
	request__put(request, PERFLEDGER_A_SNAPSHOT, "", 0);
	/* A failed step leaves the need, so the first few steps each fail a part of the growth. */
	for (int step = 1; step <= 8; step++) {
		EXPECT_TRUE(FAILS_AT(step, try_call(session, request)) || step > 3);
		first_error(session);
	}
	/* The records of those reads were dropped, so this one cannot be audited. */
	ASSERT_EQ(0, session__call(session, request));
	EXPECT_EQ(0, records__last(session->records)->lost_waits);
	EXPECT_LT(0, COUNT(session->records, OPEN_WAIT, .tid = sleeper) +
		     COUNT(session->records, THREAD_COUNTS, .tid = sleeper));
}

TEST_F(failing, other_commands)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS | EXEC_MAPS));
	int counter = cpu_counter(0, PERF_COUNT_SW_PAGE_FAULTS), steps = 0, refusals = 0, error;

	for (int cmd = PERFLEDGER_CMD_ATTACH; cmd <= PERFLEDGER_CMD_TAKE_FILE; cmd++) {
		struct request *request = request__typical(cmd);

		if (cmd == PERFLEDGER_CMD_ATTACH)
			request__counter(request, FAULTS, counter);
		for (int step = 1; FAILS_AT(step, error = try_call(session, request)); step++) {
			steps++;
			refusals += !!error;
			first_error(session);
		}
	}
	/* Whatever was drained above is gone, but the session is whole. */
	EXPECT_LT(0, COUNT(session__dump(session, PERFLEDGER_CMD_GET_TASKS), TASK, .tid = getpid()));
	close(session->fd);
	WAIT_UNTIL(!module_users());
	report(steps, refusals);
	EXPECT_LT(0, refusals);
}

TEST_F(failing, stacks_of_waits)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS | WITH_WAITS));
	struct request *requests[] = {
		request__u32(request__new(PERFLEDGER_CMD_ATTACH_STACKS), PERFLEDGER_A_FD,
			     TRY(stack_event(0))),
		request__new(PERFLEDGER_CMD_GET_STACKS),
	};
	int steps = 0, refusals = 0, error;

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		for (int step = 1; FAILS_AT(step, error = try_call(session, requests[i])); step++) {
			steps++;
			refusals += !!error;
			first_error(session);
		}
	}
	WAIT_UNTIL(COUNT(session__dump(session, PERFLEDGER_CMD_GET_STACKS), WAIT_STACK, .tid = 1));
	close(session->fd);
	WAIT_UNTIL(!module_users());
	report(steps, refusals);
	EXPECT_LT(0, refusals);
}

/* As the first session, so that the hooks are attached too. That is slow: the short form skips. */
TEST_F(failing, first_open)
{
	struct request *request = request__typical(PERFLEDGER_CMD_OPEN);
	int step = 0, tries = 0, refusals = 0, error;
	bool failed;

	seed_random(0);
	request__u32(request, PERFLEDGER_A_FLAGS, THREADS | EXEC_MAPS | WITH_WAITS | WITH_IRQS);
	request__u32(request, PERFLEDGER_A_QUEUE_SIZE, PERFLEDGER_MIN_QUEUE_SIZE);
	do {
		struct session *session = session__connect();

		step += LONG_FORM ? 1 : 1 + step / 8 + below(8);
		failed = FAILS_AT(step, error = try_call(session, request));
		tries += failed;
		refusals += !!error;
		close(session->fd);
		WAIT_UNTIL(!module_users());
		ASSERT_STREQ("", read_text("/sys/kernel/debug/kprobes/list"));
	} while (failed);
	must_count(session__start(OPTIONS(.flags = THREADS)));
	report(tries, refusals);
	EXPECT_LT(0, refusals);
}

TEST_HARNESS_MAIN
