// SPDX-License-Identifier: GPL-2.0
/* The samples at the ends of waits, and the stacks of waits that have not ended. */
#include "lib/harness.h"

#define FLAGS		(THREADS | WITH_WAITS)
#define RING_SIZE	(4 << 20)

#ifdef __x86_64__
#define REG_SP 7
#else
#define REG_SP 31
#endif

/* What stack_event() asks for. */
struct sample {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t period, nr, chain[];
};

struct tally {
	int64_t period, nr, nr_long, nr_user;
};

static struct perf_event_mmap_page *attach_ring(struct session *session)
{
	int fd = TRY(stack_event(0));
	void *ring = map_fd(fd, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, 0);

	MUST(!session__attach_stacks(session, fd));
	close(fd);
	return ring;
}

static struct tally tally(const struct perf_event_mmap_page *ring, pid_t tid)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	const struct sample *sample;
	struct tally sum = {};

	for (uint64_t at = 0; at < head; at += sample->header.size) {
		sample = (const void *)((const char *)ring + ring->data_offset + at);
		MUST(sample->header.type == PERF_RECORD_SAMPLE);
		if (sample->tid != (uint32_t)tid)
			continue;
		sum.period += sample->period;
		sum.nr++;
		sum.nr_long += sample->period > PERFLEDGER_STACK_PERIOD;
		MUST(sample->chain[0] == (uint64_t)PERF_CONTEXT_KERNEL);
		for (uint64_t i = 0; i < sample->nr; i++)
			sum.nr_user += sample->chain[i] == (uint64_t)PERF_CONTEXT_USER;
	}
	return sum;
}

static int64_t time_off_cpu(const struct records *records, pid_t tid)
{
	int64_t sum = 0;

	for_each_record(row, records)
		if (HAS(row, WAITS) && row->tid == tid)
			sum += row->waits[PERFLEDGER_WAIT_LIFETIME] - row->runtime;
	return sum;
}

static void sleep_often(int times, int microseconds)
{
	prctl(PR_SET_TIMERSLACK, 1);
	while (times--)
		usleep(microseconds);
}

/* A sleep does not count if the CPU stalled for most of it, before the thread had left. */
static void wait_long(int times)
{
	while (times) {
		int64_t used = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		sleep_often(1, 3000);
		times -= clock_ns(CLOCK_THREAD_CPUTIME_ID) - used < MSEC;
	}
}

TEST(every_long_wait_has_a_sample_of_its_length)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS));
	void *ring = attach_ring(session);
	int64_t waited;
	struct tally sum;
	pid_t child;

	pin_to(0);
	child = CHILD(wait_long(50); raise(SIGSTOP); sleep_often(1, 3000));
	child__wait_stopped(child);
	sum = tally(ring, child);
	EXPECT_LE(50, sum.nr_long);
	EXPECT_EQ(sum.nr, sum.nr_user);

	/* Only the few short waits of its start are left to chance. */
	waited = time_off_cpu(SELECT(session__snapshot(session), THREAD_COUNTS), child);
	EXPECT_WITHIN(waited - 10 * MSEC, waited + 10 * MSEC, sum.period);
	child__kill(child);
}

TEST(short_waits_are_sampled_without_bias)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS));
	void *ring = attach_ring(session);
	int64_t waited, error;
	pid_t child;

	pin_to(0);
	child = CHILD(sleep_often(3000, 200); raise(SIGSTOP));
	child__wait_stopped(child);
	waited = time_off_cpu(SELECT(session__snapshot(session), THREAD_COUNTS), child);
	error = tally(ring, child).period - waited;

	/* Six standard deviations of 3,000 draws are at most 165 samples. */
	EXPECT_LE(500 * MSEC, waited);
	EXPECT_WITHIN(-165 * MSEC, 165 * MSEC, error);
	child__kill(child);
}

TEST(an_open_wait_has_its_stack_and_is_counted_once)
{
	struct session *session = session__start(OPTIONS(.flags = FLAGS));
	volatile char mark[] = "on the stack";
	void *ring = attach_ring(session);
	int64_t before, taken;
	struct record *stack;
	pid_t child;

	pin_to(0);
	child = CHILD(raise(SIGSTOP); raise(SIGSTOP));
	child__wait_stopped(child);
	before = tally(ring, child).period;
	usleep(200000);
	taken = clock_ns(CLOCK_MONOTONIC);
	stack = ONLY(session__dump(session, PERFLEDGER_CMD_GET_STACKS), WAIT_STACK, .tid = child);
	EXPECT_LE(199 * MSEC, stack->duration);
	ASSERT_LE((intptr_t)mark - stack->user_regs[REG_SP] + (long)sizeof(mark),
		  stack->user_stack_len);
	EXPECT_STREQ("on the stack", stack->user_stack + ((intptr_t)mark - stack->user_regs[REG_SP]));

	kill(child, SIGCONT);
	child__wait_stopped(child);
	taken = clock_ns(CLOCK_MONOTONIC) - taken;
	EXPECT_GE(taken + 10 * MSEC, tally(ring, child).period - before);
	child__kill(child);
}

TEST(refusals)
{
	struct session *plain = session__new(OPTIONS(.flags = THREADS));
	struct session *session = session__new(OPTIONS(.flags = FLAGS));
	int event = TRY(stack_event(0));

	EXPECT_REFUSED(EINVAL, plain, session__attach_stacks(plain, event));
	EXPECT_REFUSED(EINVAL, plain, session__call(plain, request__new(PERFLEDGER_CMD_GET_STACKS)));
	EXPECT_REFUSED(EBADF, session, session__attach_stacks(session, session->fd));
	EXPECT_REFUSED(EINVAL, session,
		       session__attach_stacks(session, cpu_counter(0, PERF_COUNT_SW_DUMMY)));
	EXPECT_REFUSED(EINVAL, session,
		       session__attach_stacks(session, task_counter(0, PERF_COUNT_SW_CPU_CLOCK)));
	EXPECT_EQ(0, session__attach_stacks(session, event));
	EXPECT_EQ(0, session__attach_stacks(session, event));
}

int main(int argc, char **argv)
{
	session__new(OPTIONS(.flags = WITH_WAITS | PERFLEDGER_SESSION_NO_WAKE));
	return run_with_warm_hooks(argc, argv);
}
