// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "views/report/hotspot_rows.h"

#define ID_DIGITS_SHOWN	8
/* A table cuts longer names, which would push its last columns off any screen. */
#define NAME_SHOWN	80
/* A table's tree leaves out callers with less than this part of their row. */
#define MIN_BRANCH	0.01

struct printer {
	struct listing *listing;
	const struct profile *profile;
	const struct hotspots *hotspots;
	const struct report_options *opts;
	const struct hotspot *row;
	const struct moment *moment;
};

static void declare_table(struct listing *listing, const struct profile *profile,
			  const struct report_options *opts)
{
	g_autofree char *amount = g_strconcat(profile->event, profile->is_time ? " (ms)" : "", NULL);

	listing__column(listing, "share", COLUMN_PERCENT);
	listing__column(listing, "total", COLUMN_PERCENT, COLUMN_IF_USED);
	listing__column(listing, "samples", COLUMN_COUNT);
	listing__column(listing, "period", profile->is_time ? COLUMN_MSEC : COLUMN_COUNT,
			.title = amount);
	if (opts->by == BY_BINARY) {
		listing__column(listing, "binary", COLUMN_TEXT, COLUMN_TREE);
		listing__column(listing, "build id", COLUMN_TEXT);
		listing__column(listing, "path", COLUMN_TEXT);
	} else {
		listing__column(listing, "binary", COLUMN_TEXT);
		listing__column(listing, "symbol", COLUMN_TEXT, COLUMN_TREE);
		listing__column(listing, "source", COLUMN_TEXT, COLUMN_IF_USED,
				opts->by == BY_SYMBOL ? "hottest line" : NULL);
	}
	listing__column(listing, "called by", COLUMN_TEXT, COLUMN_IF_USED);
}

static void declare_data(struct listing *listing, const struct profile *profile,
			 const struct report_options *opts)
{
	if (opts->by == BY_SYMOFF) {
		listing__column(listing, "symoff", COLUMN_TEXT);
		listing__column(listing, "offset", COLUMN_ID);
		listing__column(listing, "address", COLUMN_HEX);
	}
	if (opts->by != BY_BINARY) {
		listing__column(listing, "symbol", COLUMN_TEXT);
		listing__column(listing, "linkage_name", COLUMN_TEXT);
		listing__column(listing, "why_unnamed", COLUMN_TEXT);
		listing__column(listing, "source", COLUMN_TEXT);
		listing__column(listing, "line", COLUMN_ID);
	}
	listing__column(listing, "binary", COLUMN_TEXT);
	listing__column(listing, "path", COLUMN_TEXT);
	listing__column(listing, "build_id", COLUMN_TEXT);
	listing__column(listing, "content_id", COLUMN_TEXT);
	listing__column(listing, "samples", COLUMN_COUNT);
	listing__column(listing, "period", COLUMN_COUNT);
	listing__column(listing, "share", COLUMN_PERCENT);
	if (profile->has_callers) {
		listing__column(listing, "total_samples", COLUMN_COUNT);
		listing__column(listing, "total_period", COLUMN_COUNT);
		listing__column(listing, "total_share", COLUMN_PERCENT);
		listing__column(listing, "called_by", COLUMN_TEXT, COLUMN_NO_JSON);
		listing__column(listing, "callers", COLUMN_TEXT, COLUMN_NO_CSV);
	}
}

void hotspot_rows__declare(struct listing *listing, const struct profile *profile,
			   const struct report_options *opts)
{
	if (opts->intervals) {
		listing__column(listing, "interval", COLUMN_ID, COLUMN_NO_TABLE);
		listing__column(listing, "start", COLUMN_SECONDS, COLUMN_NO_TABLE);
		listing__column(listing, "end", COLUMN_SECONDS, .title = "time");
	}
	if (listing__format(listing) == FORMAT_TABLE)
		declare_table(listing, profile, opts);
	else
		declare_data(listing, profile, opts);
}

static void put_moment(const struct printer *p)
{
	if (!p->opts->intervals)
		return;
	listing__uint(p->listing, p->moment->interval);
	listing__int(p->listing, p->moment->start);
	listing__int(p->listing, p->moment->end);
}

static void put_share(const struct printer *p, struct weight weight)
{
	listing__real(p->listing, (double)weight.period / p->hotspots->all.period);
}

/* Frees @text. */
static void put_if_any(const struct printer *p, char *text)
{
	if (text)
		listing__text(p->listing, text);
	else
		listing__absent(p->listing);
	g_free(text);
}

static char *shorten(const char *name)
{
	if (g_utf8_strlen(name, -1) <= NAME_SHOWN)
		return g_strdup(name);
	return g_strdup_printf("%.*s...", (int)(g_utf8_offset_to_pointer(name, NAME_SHOWN) - name),
			       name);
}

static char *symoff(const char *name, const struct profile_location *location)
{
	if (!location->symbol)
		return g_strdup_printf("0x%" PRIx64, location->addr);
	return g_strdup_printf("%s+0x%" PRIx64, name, location->addr - location->symbol->addr);
}

static char *binary_label(const struct printer *p, const struct profile_binary *binary)
{
	const char *id = binary->build_id ?: binary->content_id;

	if (p->opts->by == BY_BINARY || !id || !hotspots__is_ambiguous(p->hotspots, binary))
		return g_strdup(binary->name);
	return g_strdup_printf("%s (%.*s)", binary->name, ID_DIGITS_SHOWN, id);
}

static char *symbol_label(const struct printer *p, const struct hotspot *spot)
{
	g_autofree char *name = shorten(profile_location__name(spot->location));

	if (p->opts->by == BY_SYMOFF && spot == p->row)
		return symoff(name, spot->location);
	return g_steal_pointer(&name);
}

static char *source_label(const struct profile_location *location)
{
	const char *slash = location->source ? strrchr(location->source, '/') : NULL;

	if (!location->source)
		return NULL;
	return g_strdup_printf("%s:%u", slash ? slash + 1 : location->source, location->line);
}

static const char *caller_name(const struct printer *p, const struct hotspot *caller)
{
	return p->opts->by == BY_BINARY ? caller->binary->name :
					  profile_location__name(caller->location);
}

static char *main_caller(const struct printer *p)
{
	const struct hotspot *caller = p->row->callers ? p->row->callers->pdata[0] : NULL;
	g_autofree char *name = caller ? shorten(caller_name(p, caller)) : NULL;

	if (!caller || caller->self.period == p->row->self.period)
		return g_steal_pointer(&name);
	return g_strdup_printf("%s (%.0f%%)", name, 100.0 * caller->self.period / p->row->self.period);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_CALLER_DEPTH deep */
static void print_branch(const struct printer *p, const struct hotspot *spot, unsigned int depth)
{
	const struct profile_binary *binary = spot->binary;
	struct listing *listing = p->listing;

	put_moment(p);
	put_share(p, spot->self);
	if (!depth && p->profile->has_callers)
		put_share(p, spot->total);
	else
		listing__absent(listing);
	listing__uint(listing, spot->self.samples);
	listing__uint(listing, spot->self.period);
	put_if_any(p, binary_label(p, binary));
	if (p->opts->by == BY_BINARY) {
		listing__text(listing, binary->build_id);
		listing__text(listing, binary->path);
	} else {
		put_if_any(p, symbol_label(p, spot));
		put_if_any(p, source_label(spot->location));
	}
	put_if_any(p, p->opts->callers ? NULL : main_caller(p));
	listing__depth(listing, depth);
	listing__end_row(listing);

	for (guint i = 0; p->opts->callers && spot->callers && i < spot->callers->len; i++) {
		const struct hotspot *caller = spot->callers->pdata[i];

		if (caller->self.period >= MIN_BRANCH * p->row->self.period)
			print_branch(p, caller, depth + 1);
	}
}

static void add_text(struct json_object *json, const char *key, const char *text)
{
	json_object_object_add(json, key, text ? json_object_new_string(text) : NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_CALLER_DEPTH deep */
static struct json_object *callers_to_json(const struct printer *p, const struct hotspot *spot,
					   unsigned int depth)
{
	struct json_object *list = json_object_new_array();

	for (guint i = 0; spot->callers && i < spot->callers->len; i++) {
		const struct hotspot *caller = spot->callers->pdata[i];
		const struct profile_location *location = caller->location;
		struct json_object *json = json_object_new_object();

		if (p->opts->by != BY_BINARY) {
			add_text(json, "symbol", profile_location__name(location));
			add_text(json, "source", location->source);
			json_object_object_add(json, "line", location->source ?
					       json_object_new_uint64(location->line) : NULL);
		}
		add_text(json, "binary", caller->binary->name);
		json_object_object_add(json, "samples", json_object_new_uint64(caller->self.samples));
		json_object_object_add(json, "period", json_object_new_uint64(caller->self.period));
		if (depth < p->opts->callers)
			json_object_object_add(json, "callers", callers_to_json(p, caller, depth + 1));
		json_object_array_add(list, json);
	}
	return list;
}

static void put_uint_if(struct listing *listing, bool known, uint64_t value)
{
	if (known)
		listing__uint(listing, value);
	else
		listing__null(listing, NULL);
}

static void put_place(const struct printer *p, const struct profile_location *location)
{
	const struct profile_symbol *symbol = location->symbol;
	struct listing *listing = p->listing;

	if (p->opts->by == BY_SYMOFF) {
		put_if_any(p, symoff(profile_location__name(location), location));
		put_uint_if(listing, symbol, symbol ? location->addr - symbol->addr : 0);
		listing__uint(listing, location->addr);
	}
	listing__text(listing, profile_location__name(location));
	listing__text(listing, symbol ? symbol->linkage_name : NULL);
	listing__text(listing, symbol ? NULL : symbols_status_names[location->why_unnamed]);
	listing__text(listing, location->source);
	put_uint_if(listing, location->source, location->line);
}

static void put_weight(const struct printer *p, struct weight weight)
{
	listing__uint(p->listing, weight.samples);
	listing__uint(p->listing, weight.period);
	put_share(p, weight);
}

static void print_data(const struct printer *p)
{
	const struct hotspot *row = p->row;
	struct listing *listing = p->listing;

	put_moment(p);
	if (p->opts->by != BY_BINARY)
		put_place(p, row->location);
	listing__text(listing, row->binary->name);
	listing__text(listing, row->binary->path);
	listing__text(listing, row->binary->build_id);
	listing__text(listing, row->binary->content_id);
	put_weight(p, row->self);
	if (p->profile->has_callers) {
		put_weight(p, row->total);
		listing__text(listing, row->callers ? caller_name(p, row->callers->pdata[0]) : NULL);
		listing__json(listing, callers_to_json(p, row, 1));
	}
	listing__end_row(listing);
}

void hotspot_rows__print(struct listing *listing, const struct profile *profile,
			 const struct hotspots *hotspots, const struct hotspot *row,
			 const struct moment *moment)
{
	struct printer printer = { listing, profile, hotspots, hotspots->opts, row, moment };

	if (listing__format(listing) == FORMAT_TABLE)
		print_branch(&printer, row, 0);
	else
		print_data(&printer);
}
