// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "output/backend.h"
#include "output/stream.h"

#define WRITE_SIZE (64 << 10)

static size_t width_of(FILE *out)
{
	struct winsize size;
	guint64 columns;

	if (!ioctl(fileno(out), TIOCGWINSZ, &size) && size.ws_col)
		return size.ws_col;
	if (g_ascii_string_to_unsigned(g_getenv("COLUMNS") ?: "", 10, 1, INT_MAX, &columns, NULL))
		return columns;
	return LISTING_WIDTH;
}

struct listing *listing__new(FILE *out, const struct listing_options *opts)
{
	static const struct backend *const backends[] = {
		[FORMAT_TABLE] = &table_backend,
		[FORMAT_CSV] = &csv_backend,
		[FORMAT_JSON] = &json_backend,
	};
	struct listing *listing = g_new0(struct listing, 1);

	listing->out = out;
	listing->format = opts->format;
	listing->backend = opts->sheet ? &sheet_backend : backends[opts->format];
	listing->state = opts->sheet;
	listing->limit = opts->limit ?:
			 opts->format == FORMAT_TABLE ? LISTING_TABLE_ROWS : LISTING_ALL;
	listing->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
	listing->names = g_string_chunk_new(256);
	listing->pending = g_string_new(NULL);
	listing->members = json_object_new_object();
	listing->legends = g_ptr_array_new_with_free_func(g_free);
	listing->width = opts->fits && !opts->wide ? width_of(out) : 0;
	return listing;
}

enum format listing__format(const struct listing *listing)
{
	return listing->format;
}

/* Equal names get the same address. */
static const char *keep_name(struct listing *listing, const char *name)
{
	g_autofree char *valid = name ? text__to_utf8(name) : NULL;

	return valid ? g_string_chunk_insert_const(listing->names, valid) : NULL;
}

void listing__add_column(struct listing *listing, const struct column *column)
{
	struct column copy = *column;

	g_assert(!listing->started);
	copy.name = keep_name(listing, column->name);
	copy.title = keep_name(listing, column->title ?: column->name);
	copy.object = keep_name(listing, column->object);
	copy.legend = keep_name(listing, column->legend);
	g_array_append_val(listing->columns, copy);
}

void listing__add_legend(struct listing *listing, const char *line)
{
	g_autofree char *safe = line ? text__printable(line) : NULL;

	if (safe && !g_ptr_array_find_with_equal_func(listing->legends, safe, g_str_equal, NULL))
		g_ptr_array_add(listing->legends, g_steal_pointer(&safe));
}

static void start(struct listing *listing)
{
	if (!listing->started)
		listing->backend->start(listing);
	listing->started = true;
}

static void write_pending(struct listing *listing)
{
	fwrite(listing->pending->str, 1, listing->pending->len, listing->out);
	g_string_truncate(listing->pending, 0);
}

size_t listing__room(const struct listing *listing)
{
	return listing->in_footer ? LISTING_ALL : listing->limit - listing->shown;
}

static void put(struct listing *listing, const struct cell *cell)
{
	unsigned int column = listing->next_column++;

	g_assert(column < listing->columns->len);
	start(listing);
	if (listing__room(listing) && listing__shows(listing, column))
		listing->backend->cell(listing, column, cell);
}

void listing__null(struct listing *listing, const char *why)
{
	put(listing, &(struct cell){ .kind = CELL_NULL, .text = why ?: "-" });
}

void listing__absent(struct listing *listing)
{
	put(listing, &(struct cell){ .kind = CELL_ABSENT });
}

void listing__text(struct listing *listing, const char *text)
{
	g_autofree char *valid = NULL;

	if (!text) {
		listing__null(listing, NULL);
		return;
	}
	if (!g_utf8_validate(text, -1, NULL))
		valid = text__to_utf8(text);
	put(listing, &(struct cell){ .kind = CELL_TEXT, .text = valid ?: text });
}

void listing__texts(struct listing *listing, const char *const *texts, size_t nr)
{
	g_auto(GStrv) valid = g_new0(char *, nr + 1);
	g_autofree char *joined = NULL;

	for (size_t i = 0; i < nr; i++)
		valid[i] = text__to_utf8(texts[i]);
	joined = g_strjoinv(" ", valid);
	put(listing, &(struct cell){
		.kind = CELL_TEXTS, .text = joined, .texts = (const char *const *)valid,
	});
}

void listing__json(struct listing *listing, struct json_object *value)
{
	put(listing, &(struct cell){
		.kind = listing->format == FORMAT_JSON ? CELL_JSON : CELL_ABSENT, .json = value,
	});
	json_object_put(value);
}

void listing__uint(struct listing *listing, uint64_t value)
{
	char hex[sizeof("0x") + 16];

	if (listing__column_at(listing, listing->next_column)->type != COLUMN_HEX) {
		put(listing, &(struct cell){ .kind = CELL_INT, .magnitude = value });
		return;
	}
	snprintf(hex, sizeof(hex), "0x%" PRIx64, value);
	listing__text(listing, hex);
}

void listing__int(struct listing *listing, int64_t value)
{
	put(listing, &(struct cell){
		.kind = CELL_INT, .negative = value < 0,
		.magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value,
	});
}

void listing__real(struct listing *listing, double value)
{
	if (isfinite(value))
		put(listing, &(struct cell){ .kind = CELL_REAL, .real = value });
	else
		listing__null(listing, NULL);
}

void listing__change(struct listing *listing, double value)
{
	if (isfinite(value) && value > 0)
		put(listing, &(struct cell){ .kind = CELL_REAL, .real = value, .plus = true });
	else
		listing__real(listing, value);
}

void listing__bool(struct listing *listing, bool value)
{
	put(listing, &(struct cell){ .kind = CELL_BOOL, .magnitude = value });
}

void listing__depth(struct listing *listing, unsigned int depth)
{
	listing->depth = depth;
}

void listing__leave_out(struct listing *listing, size_t rows)
{
	listing->left_out += rows;
	listing->total_left_out += rows;
}

void listing__end_row(struct listing *listing)
{
	g_assert(listing->next_column == listing->columns->len);
	if (listing__room(listing)) {
		listing->backend->end_row(listing);
		listing->shown++;
		listing->total_shown++;
	} else {
		listing__leave_out(listing, 1);
	}
	listing->next_column = 0;
	listing->depth = 0;
	if (listing->pending->len >= WRITE_SIZE)
		write_pending(listing);
}

void listing__footer(struct listing *listing)
{
	start(listing);
	if (listing->backend->footer)
		listing->backend->footer(listing);
	listing->in_footer = true;
}

void listing__break(struct listing *listing)
{
	start(listing);
	if (listing->backend->section)
		listing->backend->section(listing);
	listing->shown = 0;
	listing->left_out = 0;
	listing->in_footer = false;
}

int listing__flush(struct listing *listing, GError **err)
{
	write_pending(listing);
	return stream__flush(listing->out, err);
}

void listing__remark(struct listing *listing, const char *fmt, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, fmt);
	line = g_strdup_vprintf(fmt, args);
	va_end(args);
	start(listing);
	if (listing->backend->remark)
		listing->backend->remark(listing, line);
}

void listing__member(struct listing *listing, const char *key, struct json_object *value)
{
	json_object_object_add(listing->members, key, value);
}

void listing__abandon(struct listing *listing)
{
	if (listing->started)
		listing->backend->release(listing);
	json_object_put(listing->members);
	g_ptr_array_unref(listing->legends);
	g_string_free(listing->pending, TRUE);
	g_string_chunk_free(listing->names);
	g_array_unref(listing->columns);
	g_free(listing);
}

int listing__finish(struct listing *listing, GError **err)
{
	int ret;

	start(listing);
	if (listing->backend->finish)
		listing->backend->finish(listing);
	ret = listing__flush(listing, err);
	listing__abandon(listing);
	return ret;
}
