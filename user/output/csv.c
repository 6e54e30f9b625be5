// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "output/backend.h"
#include "output/stream.h"

struct csv {
	bool terminal;
	bool in_row;
};

static void separate(struct listing *listing)
{
	struct csv *csv = listing->state;

	if (csv->in_row)
		g_string_append_c(listing->pending, ',');
	csv->in_row = true;
}

static void append_text(struct listing *listing, const char *text)
{
	const struct csv *csv = listing->state;
	g_autofree char *safe = NULL, *defused = NULL;
	GString *to = listing->pending;

	if (csv->terminal)
		text = safe = text__printable(text);
	/* A spreadsheet would run it as a formula. */
	if (*text && strchr("=+-@\t\r", *text))
		text = defused = g_strconcat("'", text, NULL);

	g_string_append_c(to, '"');
	for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
		append_bytes(to, text, quote + 1 - text);
		g_string_append_c(to, '"');
	}
	append_bytes(to, text, strlen(text));
	g_string_append_c(to, '"');
}

static void csv_end_row(struct listing *listing)
{
	struct csv *csv = listing->state;

	g_string_append_c(listing->pending, '\n');
	csv->in_row = false;
}

static void csv_start(struct listing *listing)
{
	struct csv *csv = g_new0(struct csv, 1);

	csv->terminal = isatty(fileno(listing->out));
	listing->state = csv;
	for (guint i = 0; i < listing->columns->len; i++) {
		const struct column *column = listing__column_at(listing, i);
		g_autofree char *heading = NULL;

		if (!listing__shows(listing, i))
			continue;
		if (column->object && !(column->flags & COLUMN_BARE))
			heading = g_strconcat(column->object, ".", column->name, NULL);
		separate(listing);
		append_text(listing, heading ?: column->name);
	}
	csv_end_row(listing);
}

static void csv_cell(struct listing *listing, unsigned int column, const struct cell *cell)
{
	separate(listing);
	if (cell->kind == CELL_TEXT || cell->kind == CELL_TEXTS)
		append_text(listing, cell->text);
	else if (cell->kind != CELL_ABSENT && cell->kind != CELL_NULL)
		cell__append_plain(cell, listing__column_at(listing, column)->type,
				   listing->pending);
}

static void csv_remark(struct listing *listing, const char *line)
{
	listing__flush(listing, NULL);
	notice("%s", line);
}

static void csv_finish(struct listing *listing)
{
	if (listing->total_left_out)
		notice("--limit left out %zu of the rows", listing->total_left_out);
}

static void csv_release(struct listing *listing)
{
	g_free(listing->state);
}

const struct backend csv_backend = {
	.start = csv_start,
	.cell = csv_cell,
	.end_row = csv_end_row,
	.remark = csv_remark,
	.finish = csv_finish,
	.release = csv_release,
};
