// SPDX-License-Identifier: GPL-2.0
/* ATTACH: which descriptors are counters, and what a CPU says of them. */
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "lib/harness.h"

FIXTURE(attach) {
	struct session *session;
};

FIXTURE_SETUP(attach)
{
	pin_to(0);
	self->session = session__new(OPTIONS(.flags = THREADS));
}

FIXTURE_TEARDOWN(attach)
{
}

static int fault_counter(void)
{
	return cpu_counter(0, PERF_COUNT_SW_PAGE_FAULTS);
}

/* One that the module reads. It counts page-faults by itself, and lets go of their event. */
static int kept_counter(void)
{
	return cpu_counter(0, PERF_COUNT_SW_PAGE_FAULTS_MIN);
}

/* CPU 0 over a stretch in which this thread touches pages. */
static struct record *measure(struct session *session, int pages)
{
	session__snapshot(session);
	touch_pages(pages);
	return records__cpu(session__snapshot(session), 0);
}

static int64_t own_count(struct session *session, int index)
{
	int64_t count = 0;

	for_each_record(row, session->records)
		if (row->type == PERFLEDGER_A_THREAD_COUNTS && row->tid == gettid())
			count += row->counts[index];
	return count;
}

TEST_F(attach, time_before_it_is_unmeasured)
{
	struct record *cpu = measure(self->session, 100);

	EXPECT_EQ(PERFLEDGER_CPU_DETACHED, cpu->cpu_flags);
	EXPECT_LT(0, cpu->runtime);
	EXPECT_EQ(cpu->runtime, cpu->unmeasured);
	EXPECT_EQ(0, cpu->counts[FAULTS]);

	session__attach(self->session, 0);
	cpu = records__cpu(session__snapshot(self->session), 0);
	EXPECT_EQ(0, cpu->cpu_flags);
	EXPECT_WITHIN(1, cpu->runtime - 1, cpu->unmeasured);

	cpu = measure(self->session, 100);
	EXPECT_EQ(0, cpu->unmeasured);
	EXPECT_LE(100, cpu->counts[FAULTS]);
}

TEST_F(attach, earlier_counts_are_not_charged)
{
	int fd = fault_counter();

	touch_pages(1000);
	ASSERT_EQ(0, session__attach_one(self->session, 0, FAULTS, fd));
	EXPECT_FAULTS(0, SUM(session__snapshot(self->session), THREAD_COUNTS, .tid = gettid()));
}

TEST_F(attach, replaces_all_counters_of_the_cpu)
{
	struct record *cpu;

	session__attach(self->session, 0);
	ASSERT_EQ(0, session__attach_one(self->session, 0, 3, fault_counter()));
	cpu = measure(self->session, 200);
	for (int index = 0; index < 3; index++)
		EXPECT_EQ(0, cpu->counts[index]);
	EXPECT_WITHIN(200, 200 + STRAY_FAULTS, own_count(self->session, 3));
}

TEST_F(attach, replacing_keeps_what_was_counted)
{
	session__attach(self->session, 0);
	session__snapshot(self->session);
	touch_pages(300);
	session__attach(self->session, 0);
	touch_pages(200);
	EXPECT_FAULTS(500, SUM(session__snapshot(self->session), THREAD_COUNTS, .tid = gettid()));
}

TEST_F(attach, takes_a_group)
{
	int leader = cpu_counter(0, PERF_COUNT_SW_CPU_CLOCK);
	int member = TRY(perf_open(software_event(PERF_COUNT_SW_PAGE_FAULTS), -1, 0, leader, 0));
	struct request *request = request__attach(0);

	/* A member that joins a running group may wait for the group's next start. */
	TRY(ioctl(leader, PERF_EVENT_IOC_DISABLE, 0));
	TRY(ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));
	request__counter(request, FAULTS, member);
	request__counter(request, CLOCK, leader);
	ASSERT_EQ(0, session__call(self->session, request));
	close(leader);
	close(member);
	EXPECT_LT(0, measure(self->session, 200)->counts[CLOCK]);
	EXPECT_WITHIN(200, 200 + STRAY_FAULTS, own_count(self->session, FAULTS));
}

TEST(takes_the_most_counters)
{
	struct session *session = session__new(OPTIONS(.flags = THREADS, .table_size = 64,
						       .nr_counters = PERFLEDGER_MAX_COUNTERS));
	struct request *request = request__attach(0);

	pin_to(0);
	for (int index = 0; index < PERFLEDGER_MAX_COUNTERS; index++)
		request__counter(request, index, fault_counter());
	ASSERT_EQ(0, session__call(session, request));
	measure(session, 100);
	EXPECT_LE(100, own_count(session, 0));
	for (int index = 1; index < PERFLEDGER_MAX_COUNTERS; index++)
		ASSERT_EQ(own_count(session, 0), own_count(session, index));
}

TEST_F(attach, refuses_what_is_no_perf_event)
{
	int fds[] = {
		TRY(open("/dev/null", O_RDONLY)),
		TRY(eventfd(0, 0)),
		TRY(memfd_create("[perf_event]", 0)),
		TRY(open(text("/proc/self/fd/%d", fault_counter()), O_PATH)),
		self->session->fd,
		999,
		-1,
	};

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		int error = session__attach_one(self->session, 0, 0, fds[i]);

		EXPECT_TRUE(error == EBADF || error == EINVAL)
			TH_LOG("descriptor %zu: errno %d", i, error);
		EXPECT_STRNE("", self->session->error);
	}
}

TEST_F(attach, refuses_the_wrong_kinds_of_event)
{
	struct perf_event_attr plain = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	struct perf_event_attr sampling = plain, disabled = plain;
	struct session *session = self->session;
	int cgroup = TRY(open(CGROUP_ROOT, O_RDONLY));
	int fds[5];

	sampling.sample_period = 1000;
	disabled.disabled = 1;
	fds[0] = TRY(perf_open(plain, 0, -1, -1, 0));
	fds[1] = TRY(perf_open(plain, 0, 0, -1, 0));
	fds[2] = TRY(perf_open(plain, cgroup, 0, -1, PERF_FLAG_PID_CGROUP));
	fds[3] = TRY(perf_open(sampling, -1, 0, -1, 0));
	fds[4] = TRY(perf_open(disabled, -1, 0, -1, 0));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		EXPECT_REFUSED(EINVAL, session, session__attach_one(session, 0, 0, fds[i]));
}

TEST_F(attach, refuses_an_event_of_another_cpu)
{
	if (nr_cpus() < 2)
		SKIP(return, "needs two CPUs");
	EXPECT_REFUSED(EINVAL, self->session,
		       session__attach_one(self->session, 1, 0, fault_counter()));
}

TEST_F(attach, refuses_a_cpu_that_is_not_there)
{
	struct session *session = self->session;

	EXPECT_REFUSED(ENODEV, session, session__call(session, request__attach(nr_cpus())));
	EXPECT_REFUSED(ENODEV, session, session__call(session, request__attach(-1)));
}

TEST_F(attach, refuses_bad_indexes_and_keeps_the_old_counters)
{
	struct session *session = self->session;
	struct request *twice = request__attach(0), *empty = request__attach(0);

	session__attach(session, 0);
	request__counter(twice, 1, fault_counter());
	request__counter(twice, 1, fault_counter());
	request__put(empty, PERFLEDGER_A_COUNTER | NLA_F_NESTED, "", 0);
	EXPECT_REFUSED(EINVAL, session, session__call(session, twice));
	EXPECT_EQ(EINVAL, session__call(session, empty));
	EXPECT_REFUSED(EINVAL, session,
		       session__attach_one(session, 0, NR_COUNTERS, fault_counter()));

	EXPECT_EQ(0, measure(session, 200)->cpu_flags);
	EXPECT_WITHIN(200, 200 + STRAY_FAULTS, own_count(session, FAULTS));
}

TEST_F(attach, flags_a_reset)
{
	int fd = kept_counter();
	struct record *cpu;

	ASSERT_EQ(0, session__attach_one(self->session, 0, FAULTS, fd));
	EXPECT_EQ(0, measure(self->session, 1000)->cpu_flags);
	TRY(ioctl(fd, PERF_EVENT_IOC_RESET, 0));
	cpu = records__cpu(session__snapshot(self->session), 0);
	EXPECT_EQ(PERFLEDGER_CPU_COUNTER_RESET, cpu->cpu_flags);
	EXPECT_GT(1000, cpu->counts[FAULTS]);

	EXPECT_EQ(0, measure(self->session, 200)->cpu_flags);
	EXPECT_WITHIN(200, 200 + STRAY_FAULTS, own_count(self->session, FAULTS));
}

TEST_F(attach, flags_a_disabled_counter)
{
	int fd = kept_counter();

	ASSERT_EQ(0, session__attach_one(self->session, 0, FAULTS, fd));
	TRY(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
	EXPECT_EQ(PERFLEDGER_CPU_COUNTER_OFF, measure(self->session, 200)->cpu_flags);
	TRY(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	EXPECT_EQ(0, measure(self->session, 200)->cpu_flags);
}

TEST_F(attach, flags_counters_that_their_opener_disabled)
{
	session__attach(self->session, 0);
	TRY(prctl(PR_TASK_PERF_EVENTS_DISABLE));
	EXPECT_EQ(PERFLEDGER_CPU_COUNTER_OFF, measure(self->session, 200)->cpu_flags);
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
