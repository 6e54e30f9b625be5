// SPDX-License-Identifier: GPL-2.0
/* User and system time, and the accounts of interrupts. The audit checks that they balance. */
#include <arpa/inet.h>
#include <sys/utsname.h>

#include "lib/harness.h"

#define CGROUP CGROUP_ROOT "/cpu_time"

enum { USER, SYSTEM };

static int64_t ticks(const struct records *rows, int mode)
{
	int64_t sum = 0;

	for_each_record(row, rows)
		sum += HAS(row, TICKS) ? row->ticks[mode] : 0;
	return sum;
}

/* A process's own clocks 0 and 1 are the kernel's sums of its ticks: all, and those in user mode. */
static int64_t kernel_ticks(pid_t pid, int mode)
{
	int64_t user = clock_ns(~(unsigned int)pid << 3 | 1);

	return mode == USER ? user : clock_ns(~(unsigned int)pid << 3) - user;
}

static void run_in_both_modes(void)
{
	static char buffer[1 << 20];
	int zero = TRY(open("/dev/zero", O_RDONLY));

	while (kernel_ticks(0, USER) < 100 * MSEC)
		loop(1000000);
	while (kernel_ticks(0, SYSTEM) < 50 * MSEC)
		TRY(read(zero, buffer, sizeof(buffer)));
}

FIXTURE(modes) {
	int unused;
};

FIXTURE_VARIANT(modes) {
	int flags;
};

FIXTURE_VARIANT_ADD(modes, threads) { THREADS };
FIXTURE_VARIANT_ADD(modes, cgroups_only) { 0 };
FIXTURE_VARIANT_ADD(modes, with_irqs) { THREADS | WITH_IRQS | WITH_WAITS };

FIXTURE_SETUP(modes)
{
	cgroup_remove_tree(CGROUP);
}

FIXTURE_TEARDOWN(modes)
{
}

TEST_F(modes, equal_the_kernels_own_ticks)
{
	struct session *session = session__start(OPTIONS(.flags = variant->flags | WITH_TICKS));
	pid_t child = CHILD(raise(SIGSTOP); run_in_both_modes(); raise(SIGSTOP));
	int64_t cgroup = cgroup_make(CGROUP), before[2];
	struct records *all;

	child__wait_stopped(child);
	cgroup_move(CGROUP, child);
	for (int mode = USER; mode <= SYSTEM; mode++)
		before[mode] = kernel_ticks(child, mode);
	session__snapshot(session);
	kill(child, SIGCONT);
	child__wait_stopped(child);
	all = session__snapshot(session);

	for (int mode = USER; mode <= SYSTEM; mode++) {
		int64_t expected = kernel_ticks(child, mode) - before[mode];

		EXPECT_LT(0, expected);
		EXPECT_EQ(expected, ticks(SELECT(all, CGROUP_COUNTS, .cgroup = cgroup), mode));
		if (variant->flags & THREADS)
			EXPECT_EQ(expected, ticks(SELECT(all, THREAD_COUNTS, .tid = child), mode));
	}
	child__kill(child);
	cgroup_remove(CGROUP);
}

TEST(a_session_that_does_not_ask_gets_neither)
{
	struct session *asking = session__start(OPTIONS(.flags = WITH_TICKS | WITH_IRQS));
	struct session *plain = session__start(OPTIONS(.flags = THREADS));

	run_in_both_modes();
	EXPECT_LT(0, COUNT(session__snapshot(asking), IRQ_COUNTS));
	EXPECT_EQ(0, COUNT(session__snapshot(plain), IRQ_COUNTS));
	EXPECT_EQ(0, ticks(plain->records, USER));
}

TEST(interrupts_have_exactly_the_time_that_they_took_from_a_busy_cpu)
{
	struct session *session = session__start(OPTIONS(.flags = THREADS | WITH_IRQS));
	int64_t taken = 0, given = 0;
	struct records *all;

	pin_to(0);
	CHILD(spin_forever());
	session__snapshot(session);
	spin_for(200 * MSEC);
	all = session__snapshot(session);

	ASSERT_EQ(0, records__cpu(all, 0)->idle_runtime);
	for_each_record(row, all) {
		if (row->type == PERFLEDGER_A_THREAD_COUNTS && !row->cpu)
			taken += row->interrupted;
		if (row->type == PERFLEDGER_A_IRQ_COUNTS && !row->cpu)
			given += row->runtime;
	}
	EXPECT_LT(0, given);
	EXPECT_EQ(given, taken);
#ifdef __x86_64__
	EXPECT_LT(0, SUM(all, IRQ_COUNTS, .comm = "timer").runtime);
#else
	EXPECT_LT(0, SUM(all, IRQ_COUNTS, .comm = "arch_timer").runtime);
#endif
}

/* The loopback device receives each datagram in a softirq, where a tracepoint counts it. */
TEST(what_happens_in_a_softirq_is_charged_to_it)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct session *session = session__new(OPTIONS(.flags = THREADS | WITH_IRQS));
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	int sock = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t size = sizeof(address);
	struct utsname host;
	char byte = 0;

	if (sock < 0 && errno == EAFNOSUPPORT)
		SKIP(return, "the kernel has no IP");
	uname(&host);
	if (strstr(host.version, "PREEMPT_RT"))
		SKIP(return, "softirqs stay with their threads on PREEMPT_RT");
	attr.config = atoi(read_text("/sys/kernel/tracing/events/net/netif_receive_skb/id"));
	pin_to(0);
	ASSERT_EQ(0, session__attach_one(session, 0, FAULTS, TRY(perf_open(attr, -1, 0, -1, 0))));
	TRY(bind(sock, (void *)&address, size));
	TRY(getsockname(sock, (void *)&address, &size));
	TRY(connect(sock, (void *)&address, size));
	session__snapshot(session);
	for (int i = 0; i < 100; i++)
		MUST(write(sock, &byte, 1) == 1 && read(sock, &byte, 1) == 1);
	session__snapshot(session);

	EXPECT_EQ(100, SUM(session->records, IRQ_COUNTS, .comm = "NET_RX").counts[FAULTS]);
	EXPECT_EQ(0, SUM(session->records, THREAD_COUNTS, .tid = getpid()).counts[FAULTS]);
}

int main(int argc, char **argv)
{
	session__new(OPTIONS(.flags = WITH_IRQS | PERFLEDGER_SESSION_NO_WAKE));
	return run_with_warm_hooks(argc, argv);
}
