/* SPDX-License-Identifier: GPL-2.0 */
/* The data section of a perf.data file: samples, each after the records of its thread and code. */
#ifndef PL_VIEWS_EXPORT_PERF_RECORDS_H
#define PL_VIEWS_EXPORT_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "views/export/perf_maps.h"
#include "views/export/single_samples.h"

/* The fields of a sample. PERF_SAMPLE_CALLCHAIN is added to them if it has callers. */
#define PERF_SAMPLE_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)

struct perf_records {
	const struct export *export;
	struct samples *samples;
	struct perf_maps *maps;
	bool has_callers;
	uint64_t lost_samples;

	/* Set by perf_records__write(). */
	uint64_t size;
	bool has_kernel;	/* some frame is in it */
	uint64_t cut_stacks;	/* samples whose stacks were too deep for a record */
};

/* With a NULL @out it only measures them. */
int perf_records__write(struct perf_records *records, FILE *out, GError **err);

#define perf_bytes__add(bytes, type, ...) \
	g_byte_array_append(bytes, (const guint8 *)(const type[]) { __VA_ARGS__ }, \
			    sizeof((const type[]) { __VA_ARGS__ }))

/* Appends at most PATH_MAX bytes of @text, and then zeros up to a multiple of 8. */
void perf_bytes__add_text(GByteArray *bytes, const char *text);

#endif
