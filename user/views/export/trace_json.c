// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/text.h"
#include "views/export/trace.h"

/*
 * Viewers parse a time in microseconds as a double. After 13 days of uptime its nanoseconds are
 * no longer safe, and slices that only touch would overlap. Whole microseconds stay exact.
 */
#define EXACT_NS_MAX (UINT64_C(1) << 50)

void trace_json__text(const struct trace_json *json, const char *text)
{
	g_autofree char *safe = text__printable(text);
	struct json_object *string = json_object_new_string(safe);

	fputs(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE), json->out);
	json_object_put(string);
}

static uint64_t rounded(const struct trace_json *json, uint64_t ns)
{
	return json->time.end > EXACT_NS_MAX ? ns - ns % 1000 : ns;
}

static void print_time(const struct trace_json *json, const char *key, uint64_t ns)
{
	fprintf(json->out, ",\"%s\":%" PRIu64, key, ns / 1000);
	if (ns % 1000)
		fprintf(json->out, ".%03u", (unsigned int)(ns % 1000));
}

static void open_event(const struct trace_json *json, char phase, size_t pid, size_t tid,
		       const char *name)
{
	fprintf(json->out, ",\n{\"ph\":\"%c\",\"pid\":%zu,\"tid\":%zu,\"name\":", phase, pid, tid);
	trace_json__text(json, name);
}

void trace_json__name(const struct trace_json *json, size_t pid, size_t tid, const char *what,
		      const char *name)
{
	open_event(json, 'M', pid, tid, what);
	fputs(",\"args\":{\"name\":", json->out);
	trace_json__text(json, name);
	fputs("}}", json->out);
}

/* Perfetto names a track after the event and the value's key together, so the key is empty. */
void trace_json__counter(const struct trace_json *json, size_t pid, const char *name, uint64_t time,
			 double value)
{
	open_event(json, 'C', pid, pid, name);
	print_time(json, "ts", rounded(json, time));
	fprintf(json->out, ",\"args\":{\"\":%.12g}}", value);
}

void trace_json__open_slice(const struct trace_json *json, size_t pid, size_t tid, const char *name,
			    struct interval time)
{
	open_event(json, 'X', pid, tid, name);
	print_time(json, "ts", rounded(json, time.start));
	print_time(json, "dur", rounded(json, time.end) - rounded(json, time.start));
}
