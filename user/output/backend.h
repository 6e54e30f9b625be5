/* SPDX-License-Identifier: GPL-2.0 */
/* Private to output/: what a listing and its formats share. */
#ifndef PL_OUTPUT_BACKEND_H
#define PL_OUTPUT_BACKEND_H

#include <string.h>

#include "output/listing.h"

enum cell_kind {
	CELL_ABSENT, CELL_NULL, CELL_TEXT, CELL_TEXTS, CELL_INT, CELL_REAL, CELL_BOOL, CELL_JSON
};

struct cell {
	enum cell_kind kind;
	const char *text;		/* valid UTF-8; for a null, the reason */
	const char *const *texts;	/* the same, NULL-terminated; @text has them joined */
	uint64_t magnitude;
	bool plus;		/* a table shows its sign */
	bool negative;
	double real;
	struct json_object *json;
};

struct listing {
	FILE *out;
	enum format format;
	const struct backend *backend;
	void *state;			/* the backend's */
	GArray *columns;
	GStringChunk *names;
	GString *pending;		/* output that is not yet written */
	struct json_object *members;
	GPtrArray *legends;		/* lines that go below a table, each once */
	size_t width;			/* that a table must fit; 0 for any */
	size_t limit, shown, left_out;	/* since the last break */
	size_t total_shown, total_left_out;
	unsigned int next_column, depth;
	bool started, in_footer;
};

struct backend {
	void (*start)(struct listing *listing);
	void (*cell)(struct listing *listing, unsigned int column, const struct cell *cell);
	void (*end_row)(struct listing *listing);
	void (*footer)(struct listing *listing);	/* optional */
	void (*section)(struct listing *listing);	/* optional */
	void (*remark)(struct listing *listing, const char *line);	/* optional */
	void (*finish)(struct listing *listing);	/* optional */
	void (*release)(struct listing *listing);
};

extern const struct backend table_backend, csv_backend, json_backend, sheet_backend;

#define listing__column_at(listing, i) (&g_array_index((listing)->columns, struct column, i))

static inline bool listing__shows(const struct listing *listing, unsigned int column)
{
	return !(listing__column_at(listing, column)->flags & (1 << listing->format));
}

/* Does nothing if @line is NULL, or has been added before. */
void listing__add_legend(struct listing *listing, const char *line);

/* As g_string_append_len(), whose call is a fifth of a large report's time before GLib 2.76. */
static inline void append_bytes(GString *to, const char *bytes, size_t len)
{
	size_t at = to->len;

	if (at + len >= to->allocated_len)
		g_string_set_size(to, at + len);
	memcpy(to->str + at, bytes, len);
	to->len = at + len;
	to->str[to->len] = '\0';
}

static inline double cell__number(const struct cell *cell)
{
	if (cell->kind == CELL_REAL)
		return cell->real;
	return cell->negative ? -(double)cell->magnitude : cell->magnitude;
}

/* As a table has it, or NULL if it is absent. Free it with g_free(). */
char *cell__format(const struct cell *cell, enum column_type type);

/* A number or a truth value, as CSV and JSON have it. */
void cell__append_plain(const struct cell *cell, enum column_type type, GString *to);

#endif
