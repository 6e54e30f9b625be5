/* SPDX-License-Identifier: GPL-2.0 */
/* Events that the kernel opens, but whose count for a thread is not what their name suggests. */
#ifndef PL_EVENTS_CHECKS_H
#define PL_EVENTS_CHECKS_H

#include "events/catalog.h"

/* Fails if sysfs says that the event's value cannot be added up over threads and CPUs. */
int event__check_additive(const struct event *event, const struct catalog *catalog, GError **err);

/*
 * Appends to @warnings one newly allocated sentence for each way in which the events of @groups
 * would mislead. @groups is as event_groups__parse() fills it.
 */
void event_groups__warn(const GPtrArray *groups, const struct catalog *catalog,
			GPtrArray *warnings);

#endif
