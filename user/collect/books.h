/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of the present interval, summed over CPUs and over its snapshots. */
#ifndef PL_COLLECT_BOOKS_H
#define PL_COLLECT_BOOKS_H

#include "collect/journal.h"
#include "collect/record.h"

struct books;

struct books *books__new(struct journal *journal, unsigned int nr_counters);
void books__free(struct books *books);

/* Both take a THREAD_COUNTS or CGROUP_COUNTS record. @thread is a row's id, or 0. */
void books__charge(struct books *books, uint64_t thread, const struct record *rec);
void books__charge_other(struct books *books, const struct record *rec);

/* A CPU_COUNTS record. */
void books__add_cpu(struct books *books, const struct record *rec);

/* Writes the interval's counts and balance, and starts the next. */
void books__close_interval(struct books *books);

#endif
