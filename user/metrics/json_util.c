// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "metrics/json_util.h"

static void locate_error(const char *text, size_t offset, const char *problem, GError **err)
{
	size_t line = 1, start = 0;

	for (size_t i = 0; i < offset; i++) {
		if (text[i] == '\n') {
			line++;
			start = i + 1;
		}
	}
	error__set(err, "not valid JSON at line %zu, column %zu: %s", line, offset - start + 1,
		   problem);
}

struct json_object *json__parse(const char *text, size_t len, GError **err)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *value = json_tokener_parse_ex(tokener, text, len);
	enum json_tokener_error error = json_tokener_get_error(tokener);
	size_t end = json_tokener_get_parse_end(tokener);

	json_tokener_free(tokener);
	if (value && end == len)
		return value;

	if (error == json_tokener_continue)
		locate_error(text, end, "it ends too early", err);
	else if (error)
		locate_error(text, end, json_tokener_error_desc(error), err);
	else
		locate_error(text, end, "expected a single list", err);
	json_object_put(value);
	return NULL;
}

const char *json__string(struct json_object *object, const char *key)
{
	struct json_object_iter member;

	if (!json_object_is_type(object, json_type_object))
		return NULL;
	json_object_object_foreachC(object, member)
		if (!g_ascii_strcasecmp(member.key, key))
			return json_object_get_string(member.val);
	return NULL;
}

void json__set_string(struct json_object *object, const char *key, const char *value)
{
	if (value)
		json_object_object_add(object, key, json_object_new_string(value));
}

size_t json__length(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}
