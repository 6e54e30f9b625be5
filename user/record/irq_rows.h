/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording stores each interrupt as a thread without a tid, in a cgroup of its own below
 * "[interrupts]". So it is a row of its own by every key, and no view has to know of interrupts.
 */
#ifndef PL_RECORD_IRQ_ROWS_H
#define PL_RECORD_IRQ_ROWS_H

#include "machine/threads.h"
#include "record/counts.h"

struct irq_rows;

/* @threads gives the ids. It is NULL for a recording of cgroups only. */
struct irq_rows *irq_rows__new(struct outfile *outfile, struct counts *counts,
			       struct threads *threads);
void irq_rows__free(struct irq_rows *rows);
void irq_rows__add(struct irq_rows *rows, const struct irq_event *event);

#endif
