/* SPDX-License-Identifier: GPL-2.0 */
/* Checks for code that runs outside the harness: helpers, children and workloads. */
#ifndef SELFTESTS_MUST_H
#define SELFTESTS_MUST_H

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MSEC	1000000LL
#define SEC	1000000000LL

/* A timeout that only a failing test reaches. */
#define PATIENCE (60 * SEC)

#define MUST_BE(condition, format, ...) do {						\
	if (!(condition)) {								\
		fprintf(stderr, "# %s:%d: " format "\n", __FILE__, __LINE__, ##__VA_ARGS__); \
		abort();								\
	}										\
} while (0)

#define MUST(condition) MUST_BE(condition, "not so: %s (errno %d)", #condition, errno)

/* Yields a call's result, and fails the test if that is negative. */
#define TRY(call) ({									\
	long result_ = (call);								\
	MUST_BE(result_ >= 0, "%s: errno %d", #call, errno);				\
	result_;									\
})

/* Polls for a condition that has no notification. */
#define WAIT_UNTIL(condition) do {							\
	int64_t deadline_ = now() + PATIENCE;						\
	while (!(condition)) {								\
		MUST_BE(now() < deadline_, "gave up waiting for %s", #condition);	\
		usleep(2000);								\
	}										\
} while (0)

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	TRY(clock_gettime(clock, &time));
	return time.tv_sec * SEC + time.tv_nsec;
}

static inline int64_t now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

#endif
