/* SPDX-License-Identifier: GPL-2.0 */
/* Included by every netlink test. Each case is a process, so it need not free anything. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <kselftest_harness.h>

#include "child.h"
#include "guest.h"
#include "session.h"
#include "work.h"

/* FIXTURE_SETUP() and FIXTURE_TEARDOWN() define functions that are not static. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* An emulated guest on a busy host can be ten times slower than usual. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 180

/* The page faults that a child or thread takes in addition to its deliberate ones. */
#define STRAY_FAULTS 60

#define EXPECT_WITHIN(low, high, seen) do {	\
	int64_t seen_ = (seen);			\
	EXPECT_LE((int64_t)(low), seen_);	\
	EXPECT_GE((int64_t)(high), seen_);	\
} while (0)

#define EXPECT_FAULTS(pages, sum) \
	EXPECT_WITHIN(pages, (pages) + STRAY_FAULTS, (sum).counts[FAULTS])

/* An error that the module itself raises, with an extended-ack message. */
#define EXPECT_REFUSED(expected, session, call) do {	\
	EXPECT_EQ(expected, call);			\
	EXPECT_STRNE("", (session)->error);		\
} while (0)

/*
 * Patching the kernel's text for the first session or counter, and back after
 * the last, takes an emulated CPU far longer than a case does. This pays for it
 * once. Its session holds no files and is never read.
 */
static inline int run_with_warm_hooks(int argc, char **argv)
{
	session__new(OPTIONS(.flags = THREADS | DATA_MAPS,
			     .queue_size = PERFLEDGER_MIN_QUEUE_SIZE));
	task_counter(0, PERF_COUNT_SW_PAGE_FAULTS);
	task_counter(0, PERF_COUNT_SW_CONTEXT_SWITCHES);
	task_counter(0, PERF_COUNT_SW_CPU_MIGRATIONS);
	return test_harness_run(argc, argv);
}

#endif
