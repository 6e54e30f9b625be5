/* SPDX-License-Identifier: GPL-2.0 */
/* The rings of all CPUs, watched from GLib's main loop. */
#ifndef PL_SOURCE_RINGS_H
#define PL_SOURCE_RINGS_H

#include "source/ring.h"
#include "source/source.h"

struct rings;

/* Chooses the event if @sampling has none. They start disabled. */
struct rings *rings__new(struct sampling *sampling, struct source *source, GError **err);
void rings__free(struct rings *rings);
void rings__enable(struct rings *rings, bool on);

/* For a CPU that has come online: its earlier event died when it went offline. */
int rings__reopen(struct rings *rings, int cpu);

/* The descriptor of a CPU's event, or -1. */
int rings__fd(const struct rings *rings, int cpu);

/* Whether one has passed half full since the last rings__read(). */
bool rings__are_filling(const struct rings *rings);

/* Delivers the samples up to @until. This is cheap if there are none. */
void rings__read(struct rings *rings, uint64_t until);

/* Delivers the EVENT_LOST and EVENT_KSYMBOL since the last call. */
void rings__poll(struct rings *rings);

#endif
