/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_JSON_UTIL_H
#define PL_METRICS_JSON_UTIL_H

#include <glib.h>
#include <json.h>

/* One JSON value and nothing after it. The error gives the line and column. */
struct json_object *json__parse(const char *text, size_t len, GError **err);

/* A member as text, whatever its key's case. NULL if it is absent or null, or in no object. */
const char *json__string(struct json_object *object, const char *key);

/* Does nothing for a NULL @value. */
void json__set_string(struct json_object *object, const char *key, const char *value);

/* 0 for what is no array. */
size_t json__length(struct json_object *array);

#endif
