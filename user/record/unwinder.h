/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives each sample its callchain, and says how that ends. A user stack is unwound straight from
 * perf's ring if the rules of all its frames are cached. Otherwise the sample waits, with a copy of
 * its stack and of its process's mappings, and is delivered from the main loop.
 */
#ifndef PL_RECORD_UNWINDER_H
#define PL_RECORD_UNWINDER_H

#include "machine/callchain.h"
#include "store/rows.h"

struct unwinder_client {
	/* @row is the submitted one, with its stack_end. */
	void (*fn)(struct unwinder_client *client, const struct sample_row *row,
		   const struct callchain *callchain);
	unsigned int nr_waiting;	/* not counting the one that is being delivered */
};

struct unwinder;

struct unwinder *unwinder__new(struct machine *machine);

/* Every client must have been flushed. */
void unwinder__free(struct unwinder *unwinder);

/* @process is NULL if the sample's thread is unknown. */
void unwinder__submit(struct unwinder *unwinder, struct unwinder_client *client,
		      struct process *process, const struct sample_event *sample,
		      const struct sample_row *row);

/* Call this after a batch of samples, and when a binary has been copied. */
void unwinder__resume(struct unwinder *unwinder);

bool unwinder__is_busy(const struct unwinder *unwinder);

/* Delivers the client's waiting samples now, with the frames that they have so far. */
void unwinder__flush(struct unwinder *unwinder, struct unwinder_client *client);

#endif
