/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rows of typed cells, as a table, CSV or JSON. Add the columns, then give each row one cell
 * for each column, in order, and end it. CSV and JSON are written as they come. Text may be any
 * bytes: each format escapes it.
 */
#ifndef PL_OUTPUT_LISTING_H
#define PL_OUTPUT_LISTING_H

#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* No listing has FORMAT_HTML: a verb that offers it makes a page of sheets. */
enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_HTML };

#define LISTING_ALL		SIZE_MAX
#define LISTING_TABLE_ROWS	40
#define LISTING_WIDTH		100

struct listing_options {
	enum format format;
	size_t limit;		/* 0: LISTING_TABLE_ROWS in a table, all in CSV and JSON */
	struct sheet *sheet;	/* takes a table instead of the stream; or NULL */
	/* Unless @wide, a table that @fits is no wider than the terminal, $COLUMNS or LISTING_WIDTH. */
	bool fits, wide;
};

/* How a table shows a column. CSV and JSON have the plain value, except for COLUMN_HEX. */
enum column_type {
	COLUMN_TEXT,
	COLUMN_ID,		/* 1234567 */
	COLUMN_COUNT,		/* 1,234,567 */
	COLUMN_MSEC,		/* nanoseconds, as 1,234.57 */
	COLUMN_SECONDS,		/* nanoseconds, as 1.235; seconds in CSV and JSON too */
	COLUMN_HEX,		/* text in every format: "0x7f00" */
	COLUMN_REAL,		/* 1,234.57 or 0.00123 */
	COLUMN_PERCENT,		/* a fraction of 1, as 12.3% */
};

enum column_flags {
	COLUMN_NO_TABLE	= 1 << FORMAT_TABLE,
	COLUMN_NO_CSV	= 1 << FORMAT_CSV,
	COLUMN_NO_JSON	= 1 << FORMAT_JSON,
	COLUMN_TABLE_ONLY = COLUMN_NO_CSV | COLUMN_NO_JSON,
	COLUMN_TREE	= 1 << 3,	/* carries a table's branches: see listing__depth() */
	COLUMN_BARE	= 1 << 4,	/* its CSV heading leaves out the object */
	COLUMN_IF_USED	= 1 << 5,	/* a table drops it if no row has a value there */
	COLUMN_SPARE	= 1 << 6,	/* a table drops it, and says so, to fit its width */
	COLUMN_DETAIL	= 1 << 7,	/* the same, but only once the spare ones are gone */
	COLUMN_WHOLE	= 1 << 8,	/* text that is never cut to fit */
	COLUMN_ATTACHED	= 1 << 9,	/* says more of the amount before it, and stays beside that */
	COLUMN_NAME	= 1 << 10,	/* text that gets as much room as the main name */
};

struct column {
	const char *name;
	enum column_type type;
	unsigned int flags;
	const char *title;	/* in a table; by default the name */
	/* JSON nests neighbouring columns in this object; CSV heads them "object.name". */
	const char *object;
	const char *legend;	/* a line below a table that shows this column; or NULL */
};

struct listing;

struct listing *listing__new(FILE *out, const struct listing_options *opts);
enum format listing__format(const struct listing *listing);
void listing__add_column(struct listing *listing, const struct column *column);

#define listing__column(listing, ...) \
	listing__add_column(listing, &(const struct column){ .name = __VA_ARGS__ })

/* NULL text and a real that is not finite are null. */
void listing__text(struct listing *listing, const char *text);
void listing__uint(struct listing *listing, uint64_t value);
void listing__int(struct listing *listing, int64_t value);
void listing__real(struct listing *listing, double value);
/* A real that a table shows with its sign. */
void listing__change(struct listing *listing, double value);
void listing__bool(struct listing *listing, bool value);
/* An array in JSON, and joined with spaces elsewhere. */
void listing__texts(struct listing *listing, const char *const *texts, size_t nr);
/* Takes ownership of @value, which only JSON shows. */
void listing__json(struct listing *listing, struct json_object *value);
/* null in JSON, empty in CSV, and @why (by default "-") in a table. */
void listing__null(struct listing *listing, const char *why);
/* Does not apply to this row: no key in JSON, and empty elsewhere. */
void listing__absent(struct listing *listing);

/* Makes this row a child of the latest one at @depth - 1. */
void listing__depth(struct listing *listing, unsigned int depth);
void listing__end_row(struct listing *listing);

/* Rows past the limit are counted and dropped. These let a caller save the work. */
size_t listing__room(const struct listing *listing);
void listing__leave_out(struct listing *listing, size_t rows);

/* Counts the limit from zero again. A table prints what it has, and starts again with its headings. */
void listing__break(struct listing *listing);

/* Writes out what is ready, for output that is read live. A table's rows are ready after a break. */
int listing__flush(struct listing *listing, GError **err);

/* Rows after this ignore the limit, and a table sets them off with an empty line. */
void listing__footer(struct listing *listing);

/* A line after the rows so far: under a table, on stderr beside CSV, and nowhere for JSON. */
void listing__remark(struct listing *listing, const char *fmt, ...) G_GNUC_PRINTF(2, 3);

/* Adds a member beside "rows" to JSON. It owns @value in every format. */
void listing__member(struct listing *listing, const char *key, struct json_object *value);

/* For a member: nanoseconds as seconds, with the digits that COLUMN_SECONDS gives them. */
struct json_object *listing__json_seconds(int64_t ns);

/* Prints the rest, and frees @listing. Fails if any write did. */
int listing__finish(struct listing *listing, GError **err);

/* Frees @listing after an error, and leaves its JSON unclosed, so that no parser accepts it. */
void listing__abandon(struct listing *listing);

#endif
