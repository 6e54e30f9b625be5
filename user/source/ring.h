/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's sampling event, and the ring buffer that perf fills for it. */
#ifndef PL_SOURCE_RING_H
#define PL_SOURCE_RING_H

#include "events/event.h"
#include "source/event.h"

struct sampling {
	struct event *event;
	unsigned int frequency;		/* samples a second; 0 to use the period */
	unsigned int period;		/* events a sample */
	const GArray *cpus;		/* NULL for all */
	bool callers;
	bool frame_pointers_only;
	unsigned int stack_size;	/* bytes of each user stack to copy, or 0 */
	unsigned int ring_size;		/* bytes for each CPU, a power of two */
};

static inline bool sampling__is_on(const struct sampling *sampling)
{
	return sampling->frequency || sampling->period;
}

struct ring_stats {
	uint64_t lost;
	uint64_t throttles;		/* times the kernel stopped the event to protect itself */
	uint64_t unsampled_ns;		/* multiplexed out */
	bool new_code;			/* a BPF program or a trampoline came or went */
};

struct ring;

/* It starts disabled. On failure errno is that of perf_event_open(). */
struct ring *ring__open(const struct sampling *sampling, int cpu, GError **err);
void ring__close(struct ring *ring);
void ring__enable(struct ring *ring, bool on);

/* Readable when the ring is a quarter full. */
int ring__fd(const struct ring *ring);

/* Delivers the samples up to @until. Returns the time of the next one, or UINT64_MAX. */
uint64_t ring__read(struct ring *ring, uint64_t until, const struct event_handler *handler);

/* Since the last call. */
struct ring_stats ring__take_stats(struct ring *ring);

#endif
