/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_EVENTS_LIBPFM_H
#define PL_EVENTS_LIBPFM_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

/* Vendors' event names, from libpfm4's tables for the CPU that we run on. */

/* Encodes @name for the core PMU of that perf type, or for any if @pmu_type is negative. */
bool libpfm__encode(const char *name, int pmu_type, struct perf_event_attr *attr);

bool libpfm__is_uncore(const char *name);

/* How many programmable counters each type of core has at least. 0 if that is not known. */
unsigned int libpfm__counters(void);

/* Calls @fn for each core event, spelt EVENT or EVENT.UMASK. */
void libpfm__for_each(void (*fn)(const char *name, const char *description, void *data),
		      void *data);

#endif
