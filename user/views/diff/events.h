/* SPDX-License-Identifier: GPL-2.0 */
/* Which events several runs have in common, however each spells them. */
#ifndef PL_VIEWS_DIFF_EVENTS_H
#define PL_VIEWS_DIFF_EVENTS_H

#include "views/diff/runs.h"

bool is_same_event(const char *a, const char *b);

/* NULL if @run did not count it. */
const struct recorded_event *run__event(const struct run *run, const char *name);

/* The first run that did not count it, or NULL. */
const struct run *runs__lacking(const struct runs *runs, const char *event);

bool runs__share_counter(const struct runs *runs);

/* The event that they all sampled, or NULL. */
const char *runs__sampled_event(const struct runs *runs);

/* "a.db has cycles, samples of cycles; b.db has page-faults", with each set of events once. */
char *runs__describe_events(const struct runs *runs);

#endif
