/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_EVENTS_NAMES_H
#define PL_EVENTS_NAMES_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

/* What the spelling of an event says by itself, on any machine. */

/* Sets type and config if @name is one of the kernel's hardware, cache or software events. */
bool event_name__generic(const char *name, struct perf_event_attr *attr);

/* Appends the usual name of each generic event, newly allocated. */
void event_name__list_generic(GPtrArray *names);

/* Returns @name without its modifiers, and points @modifiers at them ("" if none). */
char *event_name__split(const char *name, const char **modifiers);

/* @name with more modifiers. */
char *event_name__modify(const char *name, const char *modifiers);

/* The same string for all spellings of an event: "cs" and "Context-Switches", ":uk" and ":ku". */
char *event_name__key(const char *name);

/*
 * Drops the PMU and the labels from an event of perf's software or tool PMU, so that
 * "software/cs,name=x/" becomes "cs", and "tool/slots/" the literal "#slots". Copies other names.
 */
char *event_name__plain(const char *name);

/* Whether the name alone shows that the event needs no hardware counter. */
bool event_name__is_software(const char *name);

/* Whether @name is a literal without its '#', such as num_cpus. perf accepts those as events. */
bool event_name__is_literal(const char *name);

/* What a row has without a counter. Metrics use them like events. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION_TIME,
	TOOL_CPU_TIME,
	TOOL_STAT,	/* one of base/task_stats.h */
};

enum tool_event event_name__tool(const char *name);

#endif
