/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_EVENTS_PMU_H
#define PL_EVENTS_PMU_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

/* A directory of /sys/bus/event_source/devices. */
struct pmu {
	char *name;
	char *path;
	__u32 type;
	bool core;
	GArray *cpus;		/* of a core type on a hybrid machine, else NULL */
	const char *refusal;	/* why its events cannot be charged to a thread, or NULL */
	GPtrArray *aliases;	/* the names in events/ */
};

#define REFUSAL_UNCORE "counts for a whole core, socket or device, not for the thread that runs"

/* All PMUs under @root, sorted by name. */
GPtrArray *pmus__read(const char *root);

/* The terms of an event that sysfs names, whatever its case. NULL if there is none. */
char *pmu__alias(const struct pmu *pmu, const char *name);

bool pmu__has_term(const struct pmu *pmu, const char *key);

/* Whether the term leaves a count as it is: it is empty, a sampling rate, or a label of perf's. */
bool term__is_ignored(const char *term);

/* Applies one "key=value", or "key" for 1, in place of what that field held. */
int pmu__set_term(const struct pmu *pmu, const char *term, struct perf_event_attr *attr,
		  GError **err);

#endif
