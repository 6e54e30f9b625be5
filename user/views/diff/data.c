// SPDX-License-Identifier: GPL-2.0
/* A comparison as CSV or JSON. */
#include <math.h>

#include "base/text.h"
#include "views/diff/print.h"

static const char *const measure_kind_names[] = { "counter", "metric", "samples" };
static const char *const code_fate_names[] = { NULL, "same", "moved", "changed", "unknown" };

/*
 * One description of a row has three uses: it declares a listing's columns, fills its cells,
 * or makes the JSON object of a total.
 */
struct sink {
	struct listing *listing;
	bool declares;
	struct json_object *object;
};

static struct json_object *json_text(const char *text)
{
	g_autofree char *valid = text ? text__to_utf8(text) : NULL;

	return valid ? json_object_new_string(valid) : NULL;
}

static struct json_object *json_number(double value)
{
	if (!isfinite(value))
		return NULL;
	if (value == trunc(value) && fabs(value) < 0x1p63)
		return json_object_new_int64(value);
	return json_object_new_double(value);
}

static void put_text(struct sink *sink, const char *name, const char *text)
{
	if (sink->declares)
		listing__column(sink->listing, name, COLUMN_TEXT);
	else if (sink->object)
		json_object_object_add(sink->object, name, json_text(text));
	else
		listing__text(sink->listing, text);
}

static void put_number(struct sink *sink, const char *name, double value)
{
	if (sink->declares)
		listing__column(sink->listing, name, COLUMN_REAL);
	else if (sink->object)
		json_object_object_add(sink->object, name, json_number(value));
	else
		listing__real(sink->listing, value);
}

static void put_flag(struct sink *sink, const char *name, bool value)
{
	if (sink->declares)
		listing__column(sink->listing, name, COLUMN_TEXT);
	else if (sink->object)
		json_object_object_add(sink->object, name, json_object_new_boolean(value));
	else
		listing__bool(sink->listing, value);
}

static void put_binary(struct sink *sink, const struct binary_pair *pair)
{
	static const struct profile_binary none;
	const struct profile_binary *old = (pair ? pair->binary[OLD] : NULL) ?: &none;
	const struct profile_binary *new = (pair ? pair->binary[NEW] : NULL) ?: &none;

	put_text(sink, "binary", new->name ?: old->name);
	put_text(sink, "old_path", old->path);
	put_text(sink, "new_path", new->path);
	put_text(sink, "old_build_id", old->build_id);
	put_text(sink, "new_build_id", new->build_id);
}

static void put_line(struct sink *sink, const struct diff_key *key)
{
	static const struct line_pair none;
	const struct line_pair *line = key->line ?: &none;

	put_text(sink, "symbol", key->symbol);
	put_text(sink, "source", line->source);
	put_number(sink, "line", (double)(line->number[NEW] ?: line->number[OLD]) ?: NAN);
	put_number(sink, "old_line", (double)line->number[OLD] ?: NAN);
	put_number(sink, "new_line", (double)line->number[NEW] ?: NAN);
	put_flag(sink, "guessed", line->is_guess);
}

static void put_key(struct sink *sink, unsigned int by, const struct diff_key *key)
{
	const struct profile_location *location = key->location;

	if (by & BY_CPU)
		put_number(sink, "cpu", key->cpu ? g_ascii_strtod(key->cpu, NULL) : NAN);
	if (by & BY_CGROUP)
		put_text(sink, "cgroup", key->cgroup);
	if (by & BY_COMM)
		put_text(sink, "comm", key->comm);
	if (by & BY_SYMOFF) {
		put_text(sink, "symoff", key->code_name);
		put_text(sink, "symbol", key->symbol);
		put_number(sink, "offset", location ? (double)key->offset : NAN);
		put_text(sink, "source", location ? location->source : NULL);
		put_number(sink, "line", location && location->source ? (double)location->line : NAN);
	} else if (by & BY_LINE) {
		put_line(sink, key);
	} else if (by & BY_SYMBOL) {
		put_text(sink, "symbol", key->symbol);
	}
	if (by & FUNCTION_KEYS)
		put_text(sink, "code", code_fate_names[key->code]);
	if (by & CODE_KEYS)
		put_binary(sink, key->binary);
}

static void put_amounts(struct sink *sink, const struct diff *diff, const struct diff_measure *measure,
			const struct diff_row *row)
{
	bool sampled = measure->kind == MEASURE_SAMPLES;

	put_text(sink, "measure", measure->name);
	put_text(sink, "kind", measure_kind_names[measure->kind]);
	put_text(sink, "unit", measure->is_time ? "ns" : measure->unit ?: measure->event);
	put_number(sink, "old", row->side[OLD].value);
	put_number(sink, "new", row->side[NEW].value);
	put_number(sink, "change", row->change);
	put_number(sink, "percent", 100 * row->ratio);
	put_text(sink, "status", row->key ? diff_row__status(row) : "total");
	put_flag(sink, "estimated", row->estimated);
	if (diff->samples) {
		put_number(sink, "old_samples", sampled ? row->side[OLD].samples : NAN);
		put_number(sink, "new_samples", sampled ? row->side[NEW].samples : NAN);
	}
	if (diff__has_repeats(diff)) {
		put_number(sink, "old_runs", row->side[OLD].runs);
		put_number(sink, "new_runs", row->side[NEW].runs);
		put_number(sink, "change_low", row->low);
		put_number(sink, "change_high", row->high);
		put_number(sink, "p", row->p);
		put_text(sink, "verdict", verdict_names[row->verdict]);
	}
	if (!isnan(diff->opts->fail_above))
		put_flag(sink, "failed", row->failed);
}

static void put_row(struct sink *sink, const struct diff *diff, const struct diff_measure *measure,
		    const struct diff_row *row)
{
	static const struct diff_key none;

	put_key(sink, diff->by, row->key ?: &none);
	put_amounts(sink, diff, measure, row);
	/* This comes last, so that the other columns of CSV keep their places. */
	if (keys__last(diff->by) == BY_SYMBOL)
		put_text(sink, "source", row->key && row->key->function ?
					 row->key->function->shown.source : NULL);
	if (!sink->declares)
		listing__end_row(sink->listing);
}

static struct json_object *total_to_json(const struct diff *diff, const struct diff_measure *measure)
{
	struct sink sink = { .object = json_object_new_object() };

	put_amounts(&sink, diff, measure, measure->total);
	return sink.object;
}

static struct json_object *totals_to_json(const struct diff *diff)
{
	struct json_object *totals = json_object_new_array();

	for (guint i = 0; i < diff->measures->len; i++)
		if (diff->measures->pdata[i] != diff->counted)
			json_object_array_add(totals, total_to_json(diff, diff->measures->pdata[i]));
	return totals;
}

static struct json_object *runs_to_json(const struct runs *runs)
{
	struct json_object *array = json_object_new_array();

	for_each_run(run, runs) {
		struct sink sink = { .object = json_object_new_object() };

		put_text(&sink, "side", side_names[run->side]);
		put_text(&sink, "file", recording__name(run->query.rec));
		put_number(&sink, "duration_ns", recording__duration(run->query.rec, run->query.span));
		json_object_object_add(sink.object, "lost", losses__to_json(run->losses));
		json_object_array_add(array, sink.object);
	}
	return array;
}

static void add_sentences(struct listing *listing, const char *key, const char *prefix,
			  const GPtrArray *sentences)
{
	struct json_object *array = json_object_new_array();

	for (guint i = 0; i < sentences->len; i++) {
		json_object_array_add(array, json_text(sentences->pdata[i]));
		listing__remark(listing, "%s: %s", prefix, (char *)sentences->pdata[i]);
	}
	listing__member(listing, key, array);
}

int diff__print_data(const struct diff *diff, const struct listing_options *opts, FILE *out,
		     GError **err)
{
	struct listing *listing = listing__new(out, opts);
	const struct diff_measure *measure = diff->measures->pdata[0];
	struct sink sink = { .listing = listing };

	put_row(&(struct sink){ listing, .declares = true }, diff, measure, measure->total);
	for (guint i = 0; i < diff->measures->len; i++) {
		measure = diff->measures->pdata[i];
		if (measure == diff->counted)
			continue;
		for (guint j = 0; j < measure->rows->len; j++)
			put_row(&sink, diff, measure, measure->rows->pdata[j]);
		listing__footer(listing);
		if (opts->format == FORMAT_CSV)
			put_row(&sink, diff, measure, measure->total);
		listing__break(listing);
	}
	listing__member(listing, "by", json_text(keys__name(diff->by)));
	listing__member(listing, "sample_event", json_text(diff->samples ? diff->samples->event : NULL));
	listing__member(listing, "totals", totals_to_json(diff));
	listing__member(listing, "counted", diff->counted ? total_to_json(diff, diff->counted) : NULL);
	listing__member(listing, "runs", runs_to_json(&diff->runs));
	add_sentences(listing, "notes", "note", diff->notes);
	add_sentences(listing, "warnings", "warning", diff->warnings);
	return listing__finish(listing, err);
}
