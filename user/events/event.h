/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_EVENTS_EVENT_H
#define PL_EVENTS_EVENT_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

struct event {
	char *name;		/* as the user typed it; the key in reports */
	bool optional;		/* a default: a run goes on without it, and says why */

	/* private to events/ */
	GArray *encodings;
	bool software;
	bool must_lead;
	bool lacks_pmu;
	char *leader;
	char *filter;
};

struct event *event__parse(const char *name, GError **err);
struct event *event__copy(const struct event *event);
void event__free(struct event *event);

/* Makes a tracepoint count only the hits that pass @filter. Its name becomes "NAME if FILTER". */
int event__set_filter(struct event *event, const char *filter, GError **err);

/* Gives the event's filter, if it has one, to the kernel. */
int event__apply_filter(const struct event *event, int fd, GError **err);

/* Software events, tracepoints, msr and the like take no counter and are never multiplexed. */
bool event__is_software(const struct event *event);

/* The event that must lead a group with this one, as slots for Intel's topdown-*; or NULL. */
const char *event__leader(const struct event *event);
bool event__must_lead(const struct event *event);

/* Whether two names program the same thing. */
bool event__equal(const struct event *a, const struct event *b);

/* NULL where the event does not exist on that CPU. Hybrid CPUs get the attr of their core type. */
const struct perf_event_attr *event__attr(const struct event *event, int cpu);

bool event__is_pinned(const struct event *event);

/* Whether it exists on some CPUs only, or differs between them. */
bool event__depends_on_cpu(const struct event *event);

/* Whether it is a hardware event, and the machine has no PMU at all. */
bool event__lacks_pmu(const struct event *event);

/*
 * perf_event_open(), close-on-exec. If the PMU refuses @attr for a known reason, this changes @attr
 * to the form that the PMU takes, and tries again.
 */
int event_attr__open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);

/* Like event__open(), for one thread. A leader is pinned, so it counts all the time or fails. */
int event__open_on_thread(const struct event *event, pid_t tid, int cpu, int group_fd, GError **err);

/*
 * Opens a system-wide counting event on one CPU, close-on-exec. A leader (group_fd -1) starts
 * disabled, a member enabled. On failure errno is that of perf_event_open(), or ENOENT where
 * event__attr() is NULL.
 */
int event__open(const struct event *event, int cpu, int group_fd, GError **err);

/*
 * Appends one GPtrArray of struct event, which owns its events, for each {group} or lone event
 * in an -e argument. Make @groups with g_ptr_array_unref() as its free function.
 */
int event_groups__parse(GPtrArray *groups, const char *spec, GError **err);

#endif
