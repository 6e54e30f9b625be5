/* SPDX-License-Identifier: GPL-2.0 */
/* Private to export/: the parts of the trace export. */
#ifndef PL_VIEWS_EXPORT_TRACE_H
#define PL_VIEWS_EXPORT_TRACE_H

#include "views/export/export.h"

/* Prints trace events, each after a comma. */
struct trace_json {
	FILE *out;
	struct interval time;	/* of the whole trace */
};

void trace_json__text(const struct trace_json *json, const char *text);

/* @what is "process_name" or "thread_name". */
void trace_json__name(const struct trace_json *json, size_t pid, size_t tid, const char *what,
		      const char *name);
void trace_json__counter(const struct trace_json *json, size_t pid, const char *name, uint64_t time,
			 double value);

/* The caller may add members, and must print the closing brace. */
void trace_json__open_slice(const struct trace_json *json, size_t pid, size_t tid, const char *name,
			    struct interval time);

/* A slice for the life of each process, in the trace's process @pid, with tids from @pid up. */
int trace__print_lives(struct export *export, const struct trace_json *json, size_t pid,
		       GError **err);

#endif
