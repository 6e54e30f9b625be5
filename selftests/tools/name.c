// SPDX-License-Identifier: GPL-2.0
/*
 * Names addresses as a recording does, through a copy of the file and the symbolizer:
 *
 *   name file PATH BUILD-ID CONTENTS    the last two may be empty
 *   name jit PID STARTED [JITDUMP]
 *   name vdso
 *
 * Each line of input is a list of offsets in hex, each with an optional @TIME. It gets a line of
 * JSON.
 */
#include <fcntl.h>
#include <json.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "record/symbolizer.h"
#include "symbols/image.h"
#include "symbols/server.h"

struct answers {
	struct symbolizer_client client;
	struct json_object *list;
};

static void add_text(struct json_object *json, const char *key, const char *text)
{
	json_object_object_add(json, key, text ? json_object_new_string(text) : NULL);
}

static struct json_object *describe_inlined(const struct named_info *named)
{
	struct json_object *list = json_object_new_array();

	for (unsigned int i = 0; i < named->info.nr_inlined; i++) {
		const struct inlined_call *call = &named->info.inlined[i];
		struct json_object *json = json_object_new_object();

		add_text(json, "linkage_name", call->symbol);
		add_text(json, "source", call->called.path);
		json_object_object_add(json, "line", json_object_new_uint64(call->called.line));
		json_object_object_add(json, "declared", json_object_new_uint64(call->declared.line));
		json_object_array_add(list, json);
	}
	return list;
}

static void on_result(struct symbolizer_client *client, const struct symbol_result *result)
{
	struct json_object *json = json_object_new_object();
	const struct addr_info *info = &result->named.info;

	add_text(json, "symbol", info->symbol ? result->named.name : NULL);
	add_text(json, "linkage_name", info->symbol);
	add_text(json, "why", info->symbol ? NULL : symbols_status_names[result->status]);
	add_text(json, "source", info->source.path);
	json_object_object_add(json, "line", json_object_new_uint64(info->source.line));
	json_object_object_add(json, "offset", json_object_new_uint64(info->addr - info->start));
	json_object_object_add(json, "hash", json_object_new_uint64(info->code_hash));
	json_object_object_add(json, "size", json_object_new_uint64(info->size));
	json_object_object_add(json, "declared", json_object_new_uint64(info->declared.line));
	json_object_object_add(json, "inlined", describe_inlined(&result->named));
	json_object_array_add(((struct answers *)client)->list, json);
}

static void no_progress(void)
{
}

static void describe_file(struct dso *dso, struct copies *copies, char **args)
{
	int fd = *args[2] ? open(args[2], O_RDONLY) : -1;
	struct copy_key key = {};

	for (const char *hex = args[1]; *hex; hex += 2)
		key.id.bytes[key.id.len++] = g_ascii_xdigit_value(hex[0]) << 4 |
						   g_ascii_xdigit_value(hex[1]);
	dso->path = args[0];
	dso->identity.build_id = key.id;
	if (fd < 0)
		return;
	key.size = lseek(fd, 0, SEEK_END);
	dso->copy = copies__reserve(copies, &key);
	dso->copy->status = image__copy(fd, key.size, copies__fd(copies), dso->copy->at,
					   no_progress) ? SYMBOLS_UNREADABLE : SYMBOLS_COMPLETE;
	close(fd);
}

static void answer_line(struct symbolizer *symbolizer, struct dso *dso, char *line)
{
	g_autoptr(GArray) queries = g_array_new(FALSE, FALSE, sizeof(struct symbol_query));
	struct answers answers = { .client.fn = on_result, .list = json_object_new_array() };

	while (*line != '\n') {
		struct symbol_query query = { .offset = strtoull(line, &line, 16) };

		if (*line == '@')
			query.time = strtoull(line + 1, &line, 10);
		g_array_append_val(queries, query);
	}
	symbolizer__submit(symbolizer, &answers.client, dso, queries);
	while (symbolizer__is_busy(symbolizer))
		g_main_context_iteration(NULL, TRUE);
	dprintf(STDOUT_FILENO, "%s\n", json_object_to_json_string(answers.list));
	json_object_put(answers.list);
}

int main(int argc, char **argv)
{
	struct dso wanted = { .binary_id = 1, .path = "", .kind = BINARY_VDSO }, *dso;
	g_autofree char *line = NULL;
	struct symbolizer *symbolizer;
	struct copies *copies;
	size_t size;

	if (!strcmp(argv[1], SYMBOL_SERVER_VERB))
		return symbol_server__run();

	copies = copies__new(NULL);
	symbolizer = symbolizer__new(copies__fd(copies));
	if (!strcmp(argv[1], "file")) {
		wanted.kind = BINARY_FILE;
		describe_file(&wanted, copies, argv + 2);
	} else if (!strcmp(argv[1], "jit")) {
		wanted.kind = BINARY_JIT;
		wanted.pid = strtoul(argv[2], NULL, 10);
		wanted.started = strtoull(argv[3], NULL, 10);
	}
	dso = dso__new(&wanted);
	copy__put(wanted.copy);
	if (wanted.kind == BINARY_JIT && argc > 4)
		dso->jit_file = handle__new(open(argv[4], O_PATH));
	while (getline(&line, &size, stdin) > 0)
		answer_line(symbolizer, dso, line);
	dso__put(dso);
	symbolizer__free(symbolizer);
	copies__free(copies);
	return 0;
}
