/* SPDX-License-Identifier: GPL-2.0 */
/* The counters of a recording: which there are, and opening them for the module. */
#ifndef PL_RECORD_COUNTERS_H
#define PL_RECORD_COUNTERS_H

#include "source/session.h"
#include "store/rows.h"

struct counters;

/*
 * These append the default events, as event_groups__parse() does. Hardware events are left out
 * only if there is no PMU.
 */
int counters__add_software_defaults(GPtrArray *groups, GError **err);
void counters__add_hardware_defaults(GPtrArray *groups);

/* @groups, each a GPtrArray of struct event, must outlive the result. */
struct counters *counters__new(const GPtrArray *groups, GError **err);
void counters__free(struct counters *counters);

/* Adds columns for the stats of @groups, which has a bit for each enum stat_group. Call it once. */
void counters__add_stats(struct counters *counters, unsigned int groups);

/* The module has the first counters__nr() columns as its counters. The rest are stats. */
unsigned int counters__nr(const struct counters *counters);
unsigned int counters__nr_columns(const struct counters *counters);
const struct counter *counters__columns(const struct counters *counters);

/* Sentences on what is not counted, or not everywhere. */
const GPtrArray *counters__warnings(const struct counters *counters);

/* Leaves no descriptor open. */
int counters__attach(const struct counters *counters, struct session *session, int cpu,
		     GError **err);
int counters__attach_all(const struct counters *counters, struct session *session, GError **err);

#endif
