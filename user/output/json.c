// SPDX-License-Identifier: GPL-2.0
/* One object. json-c encodes the parts; rows are joined here, so that none is kept. */
#include "base/text.h"
#include "output/backend.h"

#define ENCODING (JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)

struct json {
	struct json_object *scratch;
	GString **keys, **objects;	/* encoded, for each column */
	const char *open_object;
	bool in_row;
};

/* json-c leaves DEL, C1 and the bidi controls as they are, and JSON is often read on a terminal. */
static void append_encoded(GString *to, struct json_object *value)
{
	const char *plain = json_object_to_json_string_ext(value, ENCODING), *p;

	for (p = plain; *p; p++) {
		gunichar c = (guchar)*p < 0x7f ? 'a' : g_utf8_get_char_validated(p, -1);

		if (c == 'a' || !text__is_control(c))
			continue;
		append_bytes(to, plain, p - plain);
		g_string_append_printf(to, "\\u%04x", c);
		plain = g_utf8_next_char(p);
		p = plain - 1;
	}
	append_bytes(to, plain, p - plain);
}

static void append_text(struct json *json, GString *to, const char *text)
{
	const char *end = text;

	while (g_ascii_isprint(*end) && *end != '"' && *end != '\\')
		end++;
	if (*end) {
		json_object_set_string(json->scratch, text);
		append_encoded(to, json->scratch);
		return;
	}
	g_string_append_c(to, '"');
	append_bytes(to, text, end - text);
	g_string_append_c(to, '"');
}

static GString *encode_key(struct json *json, const char *name, const char *after)
{
	GString *key = g_string_new(NULL);

	append_text(json, key, name ?: "");
	return g_string_append(key, after);
}

static void json_start(struct listing *listing)
{
	struct json *json = g_new0(struct json, 1);

	json->scratch = json_object_new_string("");
	json->keys = g_new(GString *, listing->columns->len);
	json->objects = g_new(GString *, listing->columns->len);
	for (guint i = 0; i < listing->columns->len; i++) {
		json->keys[i] = encode_key(json, listing__column_at(listing, i)->name, ":");
		json->objects[i] = encode_key(json, listing__column_at(listing, i)->object, ":{");
	}
	listing->state = json;
	g_string_append(listing->pending, "{\"rows\":[");
}

static void open_row(struct listing *listing)
{
	struct json *json = listing->state;

	g_string_append(listing->pending, listing->total_shown ? ",\n{" : "\n{");
	json->in_row = true;
}

static void append_key(struct listing *listing, unsigned int column)
{
	const char *object = listing__column_at(listing, column)->object;
	struct json *json = listing->state;
	GString *to = listing->pending;

	if (json->open_object && json->open_object != object)
		g_string_append_c(to, '}');
	if (json->in_row)
		g_string_append_c(to, ',');
	else
		open_row(listing);
	if (object && json->open_object != object)
		append_bytes(to, json->objects[column]->str, json->objects[column]->len);
	json->open_object = object;
	append_bytes(to, json->keys[column]->str, json->keys[column]->len);
}

static void append_texts(struct json *json, GString *to, const char *const *texts)
{
	g_string_append_c(to, '[');
	for (size_t i = 0; texts[i]; i++) {
		if (i)
			g_string_append_c(to, ',');
		append_text(json, to, texts[i]);
	}
	g_string_append_c(to, ']');
}

static void json_cell(struct listing *listing, unsigned int column, const struct cell *cell)
{
	GString *to = listing->pending;

	if (cell->kind == CELL_ABSENT)
		return;
	append_key(listing, column);
	if (cell->kind == CELL_NULL)
		g_string_append(to, "null");
	else if (cell->kind == CELL_TEXT)
		append_text(listing->state, to, cell->text);
	else if (cell->kind == CELL_JSON)
		append_encoded(to, cell->json);
	else if (cell->kind == CELL_TEXTS)
		append_texts(listing->state, to, cell->texts);
	else
		cell__append_plain(cell, listing__column_at(listing, column)->type, to);
}

static void json_end_row(struct listing *listing)
{
	struct json *json = listing->state;

	if (!json->in_row)
		open_row(listing);
	g_string_append(listing->pending, json->open_object ? "}}" : "}");
	json->open_object = NULL;
	json->in_row = false;
}

static void json_finish(struct listing *listing)
{
	GString *to = listing->pending;

	if (listing->total_left_out)
		listing__member(listing, "rows_left_out",
				json_object_new_uint64(listing->total_left_out));
	g_string_append(to, "\n]");
	json_object_object_foreach(listing->members, key, value) {
		g_string_append(to, ",\n");
		append_text(listing->state, to, key);
		g_string_append_c(to, ':');
		append_encoded(to, value);
	}
	g_string_append(to, "}\n");
}

static void json_release(struct listing *listing)
{
	struct json *json = listing->state;

	for (guint i = 0; i < listing->columns->len; i++) {
		g_string_free(json->keys[i], TRUE);
		g_string_free(json->objects[i], TRUE);
	}
	g_free(json->keys);
	g_free(json->objects);
	json_object_put(json->scratch);
	g_free(json);
}

const struct backend json_backend = {
	.start = json_start,
	.cell = json_cell,
	.end_row = json_end_row,
	.finish = json_finish,
	.release = json_release,
};
