// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "base/version.h"
#include "output/stream.h"
#include "views/html/page.h"

struct page {
	struct json_object *data, *facts, *warnings, *views;
};

struct json_object *page__text(const char *text)
{
	g_autofree char *safe = text ? text__printable(text) : NULL;

	return safe ? json_object_new_string(safe) : NULL;
}

struct json_object *page__number(double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.15g", value);
	return isfinite(value) ? json_object_new_double_s(value, text) : NULL;
}

struct json_object *page__array(struct json_object *view, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(view, key, array);
	return array;
}

struct json_object *page__data(struct page *page)
{
	return page->data;
}

struct json_object *page__list(GString *items)
{
	struct json_object *list = json_object_new_array();

	g_string_truncate(items, MAX(items->len, 1) - 1);
	g_string_append_c(g_string_prepend_c(items, '['), ']');
	json_object_set_serializer(list, json_object_userdata_to_json_string,
				   g_string_free(items, FALSE), json_object_free_userdata);
	return list;
}

/* There are millions of them, for which printf() is too slow. */
void page__append_number(GString *items, uint64_t number)
{
	char text[sizeof("18446744073709551615,")], *end = text + sizeof(text), *at = end;

	*--at = ',';
	do {
		*--at = '0' + number % 10;
		number /= 10;
	} while (number);
	g_string_append_len(items, at, end - at);
}

void page_strings__init(struct page_strings *strings, struct json_object *view)
{
	*strings = (struct page_strings){ page__array(view, "strings"), g_hash_table_new(NULL, NULL) };
}

void page_strings__release(struct page_strings *strings)
{
	g_clear_pointer(&strings->places, g_hash_table_unref);
}

unsigned int page_strings__place(struct page_strings *strings, const char *text)
{
	void *place;

	if (!g_hash_table_lookup_extended(strings->places, text, NULL, &place)) {
		place = GSIZE_TO_POINTER(json_object_array_length(strings->array));
		g_hash_table_insert(strings->places, (char *)text, place);
		json_object_array_add(strings->array, page__text(text));
	}
	return GPOINTER_TO_SIZE(place);
}

struct page *page__new(const char *subject, const struct filter *filter)
{
	g_autofree char *title = !filter->description ? g_strdup(subject) :
		g_strdup_printf("%s, filtered by %s", subject, filter->description->str);
	struct page *page = g_new(struct page, 1);

	page->data = json_object_new_object();
	json_object_object_add(page->data, "title", page__text(title));
	page->facts = page__array(page->data, "facts");
	page->warnings = page__array(page->data, "warnings");
	page->views = page__array(page->data, "views");
	return page;
}

void page__free(struct page *page)
{
	if (page)
		json_object_put(page->data);
	g_free(page);
}

static char *start_date(const struct recording *rec)
{
	int64_t start = recording__clock(rec, recording__start(rec));
	g_autoptr(GDateTime) date = NULL;

	if (start)
		date = g_date_time_new_from_unix_utc(start / NSEC_PER_SEC);
	return date ? g_date_time_format(date, "%F %T UTC") : NULL;
}

void page__describe(struct page *page, const char *label, const struct recording *rec)
{
	g_autofree char *date = start_date(rec);
	const char *const facts[][2] = {
		{ label ?: "file", recording__name(rec) },
		{ "started", date },
		{ "host", recording__meta(rec, "hostname") },
		{ "kernel", recording__meta(rec, "kernel") },
		{ "arch", recording__meta(rec, "arch") },
		{ "CPUs", recording__meta(rec, "nr_cpus") },
	};
	struct json_object *line = json_object_new_object();

	for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
		if (facts[i][1])
			json_object_object_add(line, facts[i][0], page__text(facts[i][1]));
	json_object_array_add(page->facts, line);
}

void page__warn(struct page *page, const char *line)
{
	json_object_array_add(page->warnings, page__text(line));
}

struct json_object *page__add_view(struct page *page, const char *kind, const char *heading,
				   const char *tab)
{
	struct json_object *view = json_object_new_object();

	json_object_object_add(view, "kind", page__text(kind));
	json_object_object_add(view, "heading", page__text(heading));
	json_object_object_add(view, "tab", page__text(tab));
	json_object_array_add(page->views, view);
	return view;
}

static struct json_object *column_to_json(const struct sheet_column *column)
{
	struct json_object *json = json_object_new_object();

	json_object_object_add(json, "title", page__text(column->title));
	json_object_object_add(json, "type", page__text(column->is_tree ? "tree" :
							column->type == COLUMN_TEXT ? "text" :
							column->type == COLUMN_ID ? "id" : "amount"));
	return json;
}

static struct json_object *row_to_json(const struct sheet *sheet, const struct sheet_row *row)
{
	struct json_object *json = json_object_new_object();
	struct json_object *texts = page__array(json, "texts"), *values = page__array(json, "values");

	json_object_object_add(json, "depth", json_object_new_int(row->depth));
	for (unsigned int i = 0; i < sheet->nr_columns; i++) {
		if (sheet->columns[i].hidden)
			continue;
		json_object_array_add(texts, page__text(row->cells[i].text));
		json_object_array_add(values, page__number(row->cells[i].value));
	}
	return json;
}

struct json_object *page__add_sheet(struct page *page, const char *heading, const char *tab,
				    const struct sheet *sheet)
{
	struct json_object *view = page__add_view(page, "table", heading, tab);
	struct json_object *columns = page__array(view, "columns"), *rows = page__array(view, "rows");
	struct json_object *footer = page__array(view, "footer"), *notes = page__array(view, "notes");
	unsigned int first_name = 0;

	for (unsigned int i = 0; i < sheet->nr_columns; i++) {
		if (sheet->columns[i].hidden)
			continue;
		json_object_array_add(columns, column_to_json(&sheet->columns[i]));
		first_name += i < sheet__first_name(sheet);
	}
	json_object_object_add(view, "firstName", json_object_new_int(first_name));
	for (guint i = 0; i < sheet->rows->len; i++) {
		const struct sheet_row *row = sheet->rows->pdata[i];

		json_object_array_add(row->in_footer ? footer : rows, row_to_json(sheet, row));
	}
	for (guint i = 0; i < sheet->remarks->len; i++)
		json_object_array_add(notes, page__text(sheet->remarks->pdata[i]));
	json_object_object_add(view, "leftOut", json_object_new_uint64(sheet->left_out));
	return view;
}

static void print_hash(FILE *out, const char *directive, const char *text)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree char *base64 = NULL;
	guint8 digest[32];
	gsize len = sizeof(digest);

	g_checksum_update(sum, (const guchar *)text, -1);
	g_checksum_get_digest(sum, digest, &len);
	base64 = g_base64_encode(digest, len);
	fprintf(out, "; %s 'sha256-%s'", directive, base64);
}

/* Only a '<' can end a script element, or change how it is read. */
static void print_data(FILE *out, struct json_object *data)
{
	const char *json = json_object_to_json_string_ext(data, JSON_C_TO_STRING_PLAIN |
							  JSON_C_TO_STRING_NOSLASHESCAPE);

	for (const char *at; (at = strchr(json, '<')); json = at + 1) {
		fwrite(json, 1, at - json, out);
		fputs("\\u003c", out);
	}
	fputs(json, out);
}

int page__print(const struct page *page, FILE *out, GError **err)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'", out);
	print_hash(out, "style-src", page_style);
	print_hash(out, "script-src", page_script);
	fprintf(out, "\">\n<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<meta name=\"generator\" content=\"perfledger " PERFLEDGER_VERSION "\">\n"
		"<title>perfledger</title>\n<style>%s</style>\n"
		"<body>\n<noscript>This page needs JavaScript.</noscript>\n"
		"<script type=\"application/json\" id=\"data\">", page_style);
	print_data(out, page->data);
	fprintf(out, "</script>\n<script>%s</script>\n</html>\n", page_script);
	return stream__flush(out, err);
}
