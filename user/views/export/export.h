/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a recording in the formats of other tools. */
#ifndef PL_VIEWS_EXPORT_EXPORT_H
#define PL_VIEWS_EXPORT_EXPORT_H

#include "query/caveats.h"
#include "views/report/report.h"

#define TRACE_ROWS 200

enum export_format { EXPORT_PPROF, EXPORT_FOLDED, EXPORT_TRACE, EXPORT_PERF, EXPORT_SCRIPT };

struct export_options {
	enum export_format format;
	struct report_options report;	/* its keys, filter, limit, metrics and strict */
	bool counts;			/* stacks of counts, even if there are samples */
	bool no_callers;		/* in perf's formats, only the innermost frames */
	const char *event;		/* the weight of a stack; may be NULL */
};

/* Reports what was lost, estimated or left out, both in the output and on stderr. */
int export__write(struct recording *rec, const struct export_options *opts, FILE *out,
		  GError **err);

/* The rest is private to export/. */
struct export {
	const struct export_options *opts;
	FILE *out;
	struct query query;		/* with the keys of @rows */
	struct aggregate *rows;		/* of the whole span */
	struct caveats caveats;
};

#define export__remark(export, ...) \
	g_ptr_array_add((export)->caveats.lines, g_strdup_printf(__VA_ARGS__))

int export__pprof(struct export *export, GError **err);
int export__folded(struct export *export, GError **err);
int export__trace(struct export *export, GError **err);
int export__perf(struct export *export, GError **err);
int export__script(struct export *export, GError **err);

#endif
