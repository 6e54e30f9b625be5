/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording holds of samples. These ids count within one file of a rotated run. */
#ifndef PL_STORE_SAMPLE_ROWS_H
#define PL_STORE_SAMPLE_ROWS_H

#include "store/rows.h"

/* In meta. A recording has samples if it has the first. */
#define META_SAMPLE_EVENT	"sample_event"
#define META_SAMPLE_FREQUENCY	"sample_frequency"
#define META_SAMPLE_PERIOD	"sample_period"
#define META_SAMPLE_CALLERS	"sample_callers"

struct binary_row {
	uint64_t id;
	const char *path;
	enum binary_kind kind;
	enum symbols_status status;
	const uint8_t *build_id;
	size_t build_id_len;
	const uint8_t *content_id;
};

struct symbol_row {
	uint64_t id, binary;
	const char *name;
	const char *linkage_name;	/* NULL unless @name was demangled */
	uint64_t addr, size, code_hash;
};

struct location_row {
	uint64_t id, binary;
	uint64_t offset;	/* in the file; for code without one, the address in memory */
	bool resolved;		/* the rest is known */
	uint64_t addr;		/* counted as its symbol's is */
	uint64_t symbol, source;
	unsigned int line;
};

struct sample_row {
	uint64_t thread, cgroup, frame;
	uint64_t count;
	uint64_t period;	/* the events that they stand for */
};

struct writer;

/* These two replace an earlier row with the same id. */
void writer__put_binary(struct writer *writer, const struct binary_row *row);
void writer__put_location(struct writer *writer, const struct location_row *row);

void writer__add_symbol(struct writer *writer, const struct symbol_row *row);
void writer__add_source(struct writer *writer, uint64_t id, const char *path);
/* Stacks form a tree. A frame's caller has a lower id, or is none. */
void writer__add_frame(struct writer *writer, uint64_t id, uint64_t caller, uint64_t location);
/* Belongs to the interval that the next commit ends. */
void writer__add_samples(struct writer *writer, const struct sample_row *row);

#endif
