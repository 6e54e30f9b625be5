/* SPDX-License-Identifier: GPL-2.0 */
/* The rings of all CPUs, watched from GLib's main loop. */
#ifndef PL_SAMPLES_RINGS_H
#define PL_SAMPLES_RINGS_H

#include "collect/journal.h"
#include "samples/ring.h"

struct rings;

/* Chooses the event if @sampling has none. They start disabled. */
struct rings *rings__new(struct sampling *sampling, struct journal *journal,
			 void (*fn)(const struct raw_sample *sample, void *arg), void *arg,
			 GError **err);
void rings__free(struct rings *rings);
void rings__enable(struct rings *rings, bool on);

/* Going offline kills a CPU's event for good. */
int rings__reopen(struct rings *rings, int cpu);

/* Whether one has passed half full since the last rings__read(). */
bool rings__are_filling(const struct rings *rings);

/* Calls the function for each sample up to @until. Cheap if there is none. */
void rings__read(struct rings *rings, uint64_t until);

/* Writes the losses since the last call. Returns whether the kernel has generated code since. */
bool rings__settle(struct rings *rings);

#endif
