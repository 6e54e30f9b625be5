/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module and perf stamp their records with the host's CLOCK_MONOTONIC. In a time namespace,
 * clock_gettime() and absolute timers are offset from that clock. Use these functions for any
 * time that is compared with a record's.
 */
#ifndef PL_BASE_CLOCK_H
#define PL_BASE_CLOCK_H

#include <stdint.h>

/* A smaller step of the wall clock goes unnoticed. */
#define CLOCK_STEP_MIN_NS 10000000

/* Finds the offset. Call it before any thread is created; until then the offset is 0. */
void clock__init(void);

/* Nanoseconds of the host's CLOCK_MONOTONIC. */
uint64_t clock__now(void);

/*
 * The wall clock minus clock__now(). It changes only when the clock is set, or the machine was
 * suspended. Call it from one thread.
 */
int64_t clock__wall_offset(void);

/* Converts a time of the host to this process's CLOCK_MONOTONIC, for an absolute timer. */
uint64_t clock__to_local(uint64_t host_ns);

#endif
