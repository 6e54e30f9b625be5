// SPDX-License-Identifier: GPL-2.0
/* Each allocation fails in turn. What a failure leaks, kmemleak finds when the guest ends. */
/* Kernels: debug */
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

/* Marks the threads that run the hotplug callbacks. */
static void mark_hotplug_threads(bool marked)
{
	for (int pid = 2, found = 0; found < nr_cpus(); pid++) {
		char *dir = text("/proc/%d/", pid);

		MUST(pid < getpid());
		if (access(dir, F_OK) || strncmp(read_text(text("%scomm", dir)), "cpuhp/", 6))
			continue;
		set(dir, "make-it-fail", marked);
		found++;
	}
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
	mark_hotplug_threads(false);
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

/* These are allocated in other threads, where only a budget of bytes or pages can pick the step. */
static void fail_tables(const char *allocator, int stride)
{
	struct session_options options = { .queue_size = 16384, .table_size = 16 };
	struct session *witness = session__start(OPTIONS(.flags = THREADS));
	int steps = 0, refusals = 0;

	mark_hotplug_threads(true);
	set(allocator, "probability", 100);
	for (;; steps++) {
		struct session *session = session__connect();
		int error;

		set(allocator, "space", steps * stride);
		set(allocator, "times", 1);
		error = session__open(session, options);
		MUST(!error || (error == ENOMEM && *session->error));
		refusals += !!error;
		if (!error)
			session__snapshot(session);
		close(session->fd);
		if (atoi(read_text(text("%stimes", allocator))))
			break;
	}
	set(allocator, "probability", 0);
	must_count(witness);
	report(steps, refusals);
	MUST(refusals);
}

TEST_F(failing, tables_from_the_slab)
{
	fail_tables(SLAB, LONG_FORM ? 32 : 200);
}

TEST_F(failing, tables_from_pages)
{
	fail_tables(PAGES, 1);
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

/* As the first session, so that the hooks are attached too. That is slow: the short form skips. */
TEST_F(failing, first_open)
{
	struct request *request = request__typical(PERFLEDGER_CMD_OPEN);
	int step = 0, tries = 0, refusals = 0, error;
	bool failed;

	seed_random(0);
	request__u32(request, PERFLEDGER_A_FLAGS, THREADS | EXEC_MAPS);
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
