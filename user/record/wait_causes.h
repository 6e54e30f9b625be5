/* SPDX-License-Identifier: GPL-2.0 */
/* Sums the causes of waits over CPUs and snapshots, until their interval ends. */
#ifndef PL_RECORD_WAIT_CAUSES_H
#define PL_RECORD_WAIT_CAUSES_H

#include "record/outfile.h"
#include "source/event.h"

struct wait_causes;

struct wait_causes *wait_causes__new(struct outfile *outfile);
void wait_causes__free(struct wait_causes *causes);

/* @thread is an id, or 0 in a recording of cgroups only. */
void wait_causes__add(struct wait_causes *causes, uint64_t thread, const struct cause_event *event);
void wait_causes__write(struct wait_causes *causes);

#endif
