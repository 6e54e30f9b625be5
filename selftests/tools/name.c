// SPDX-License-Identifier: GPL-2.0
/*
 * Names addresses as a recording does, through a copy in the spool and the symbol service:
 *
 *   name file PATH BUILD-ID CONTENTS    the last two may be empty
 *   name jit PID STARTED
 *   name vdso
 *
 * Each line of input is a list of offsets in hex, and gets a line of JSON.
 */
#include <fcntl.h>
#include <json.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/helper.h"
#include "samples/namer.h"
#include "symbols/copy.h"
#include "symbols/service.h"

struct answers {
	struct asker asker;
	struct json_object *list;
};

static void add_text(struct json_object *json, const char *key, const char *text)
{
	json_object_object_add(json, key, text ? json_object_new_string(text) : NULL);
}

static void on_answer(struct asker *asker, const struct answer *answer)
{
	struct json_object *json = json_object_new_object();
	const struct place *place = &answer->place;

	add_text(json, "symbol", place->symbol ? answer->name : NULL);
	add_text(json, "linkage_name", place->symbol);
	add_text(json, "why", place->symbol ? NULL : symbols_status_names[answer->status]);
	add_text(json, "source", place->source);
	json_object_object_add(json, "line", json_object_new_uint64(place->line));
	json_object_object_add(json, "offset", json_object_new_uint64(place->addr - place->start));
	json_object_object_add(json, "hash", json_object_new_uint64(place->code_hash));
	json_object_array_add(((struct answers *)asker)->list, json);
}

static void no_progress(void)
{
}

static void describe_file(struct sampled_binary *binary, struct spool *spool, char **args)
{
	int fd = *args[2] ? open(args[2], O_RDONLY) : -1;
	struct copy_source source = {};

	for (const char *hex = args[1]; *hex; hex += 2)
		source.id.bytes[source.id.len++] = g_ascii_xdigit_value(hex[0]) << 4 |
						   g_ascii_xdigit_value(hex[1]);
	binary->path = args[0];
	binary->build_id = source.id;
	if (fd < 0)
		return;
	source.size = lseek(fd, 0, SEEK_END);
	binary->copy = spool__reserve(spool, &source);
	binary->copy->status = image__copy(fd, source.size, spool__fd(spool), binary->copy->at,
					   no_progress) ? SYMBOLS_UNREADABLE : SYMBOLS_COMPLETE;
	close(fd);
}

static void answer_line(struct namer *namer, struct sampled_binary *binary, char *line)
{
	g_autoptr(GArray) questions = g_array_new(FALSE, FALSE, sizeof(struct question));
	struct answers answers = { .asker.fn = on_answer, .list = json_object_new_array() };

	while (*line != '\n')
		g_array_append_vals(questions, &(struct question){ 0, strtoull(line, &line, 16) }, 1);
	namer__ask(namer, &answers.asker, binary, questions);
	while (namer__is_busy(namer))
		g_main_context_iteration(NULL, TRUE);
	dprintf(STDOUT_FILENO, "%s\n", json_object_to_json_string(answers.list));
	json_object_put(answers.list);
}

int main(int argc, char **argv)
{
	struct sampled_binary wanted = { .id = 1, .path = "", .kind = BINARY_VDSO }, *binary;
	g_autofree char *line = NULL;
	struct namer *namer;
	struct spool *spool;
	size_t size;

	if (!strcmp(argv[1], SERVICE_VERB))
		return service__run(STDIN_FILENO, HELPER_FD);

	spool = spool__new(NULL);
	namer = namer__new(spool__fd(spool));
	if (!strcmp(argv[1], "file")) {
		wanted.kind = BINARY_FILE;
		describe_file(&wanted, spool, argv + 2);
	} else if (!strcmp(argv[1], "jit")) {
		wanted.kind = BINARY_JIT;
		wanted.pid = strtoul(argv[2], NULL, 10);
		wanted.started = strtoull(argv[3], NULL, 10);
	}
	binary = sampled_binary__new(&wanted);
	copy__put(wanted.copy);
	while (getline(&line, &size, stdin) > 0)
		answer_line(namer, binary, line);
	sampled_binary__put(binary);
	namer__free(namer);
	spool__free(spool);
	return 0;
}
