// SPDX-License-Identifier: GPL-2.0
#include <json.h>
#include <string.h>

#include "base/text.h"
#include "store/argv.h"

static bool needs_escapes(const char *arg, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if ((signed char)arg[i] < ' ' || arg[i] == '"' || arg[i] == '\\')
			return true;
	return false;
}

static void append_escaped(GString *json, const char *arg, size_t len)
{
	g_autofree char *bytes = g_strndup(arg, len), *text = text__to_utf8(bytes);
	struct json_object *string = json_object_new_string(text);

	g_string_append(json, json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(string);
}

void argv__to_json(GString *json, const char *bytes, size_t len)
{
	g_string_append_c(g_string_truncate(json, 0), '[');
	for (size_t at = 0, arg_len; at < len; at += arg_len + 1) {
		arg_len = strnlen(bytes + at, len - at);
		if (at)
			g_string_append_c(json, ',');
		if (needs_escapes(bytes + at, arg_len)) {
			append_escaped(json, bytes + at, arg_len);
		} else {
			g_string_append_c(json, '"');
			g_string_append_len(json, bytes + at, arg_len);
			g_string_append_c(json, '"');
		}
	}
	g_string_append_c(json, ']');
}

char **argv__from_json(const char *json)
{
	struct json_object *array = json_tokener_parse(json);
	bool is_array = json_object_is_type(array, json_type_array);
	size_t nr = is_array ? json_object_array_length(array) : 0;
	char **argv = is_array ? g_new0(char *, nr + 1) : NULL;

	for (size_t i = 0; argv && i < nr; i++) {
		struct json_object *arg = json_object_array_get_idx(array, i);

		if (json_object_is_type(arg, json_type_string))
			argv[i] = text__to_utf8(json_object_get_string(arg));
		else
			g_clear_pointer(&argv, g_strfreev);
	}
	json_object_put(array);
	return argv;
}
