/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that have a short form, and a long one for "make stress". */
#ifndef SELFTESTS_STRESS_H
#define SELFTESTS_STRESS_H

#include "harness.h"

#define LONG_FORM (getenv("PERFLEDGER_STRESS") != NULL)

/* selftests/run has a limit of its own, which "make stress" lifts. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT (4 * 3600)

/* These tests load the guest themselves. */
#undef PATIENCE
#define PATIENCE (300 * SEC)

/* Each process passes its own @stream, so that it gets its own random numbers. */
static inline void seed_random(int stream)
{
	srandom(atoi(getenv("PERFLEDGER_SEED") ?: "1") * 1000003U + stream);
}

static inline long below(long limit)
{
	return random() % limit;
}

static inline bool one_in(long odds)
{
	return !below(odds);
}

#define ANY_OF(...) ({				\
	int64_t values_[] = { __VA_ARGS__ };	\
	values_[below(ARRAY_SIZE(values_))];	\
})

static inline struct session_options small_session(void)
{
	int often = ANY_OF(0, THREADS | EXEC_MAPS, THREADS | EXEC_MAPS, PERFLEDGER_SESSION_NO_WAKE);

	return OPTIONS(.flags = below(2 * ALL_FILES) | often | ANY_OF(0, PERFLEDGER_SESSION_ARGV) |
				ANY_OF(0, WITH_WAITS, WITH_WAITS) | ANY_OF(0, WITH_TICKS) |
				ANY_OF(0, WITH_IRQS) | ANY_OF(0, PACKED),
		       .queue_size = ANY_OF(16384, 20000, 262144),
		       .table_size = ANY_OF(16, 17, 100, 0));
}

#endif
