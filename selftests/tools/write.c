// SPDX-License-Identifier: GPL-2.0
/*
 * Drives the real writer from standard input, so that tests can make recordings of known contents.
 * A line is a command and its arguments, between tabs, with C's escapes; "-" is a null string.
 * It prints the number of each interval once that is committed. lib/host_cli.py is its client.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "store/counters.h"
#include "store/writer.h"

struct script {
	struct writer *writer;
	struct counter counters[VALUES_MAX];
	unsigned int nr_counters;
	GStringChunk *strings;
	char **args;
};

static const char *text(struct script *script, int at)
{
	g_autofree char *plain = g_strcompress(script->args[at]);

	return strcmp(script->args[at], "-") ? g_string_chunk_insert(script->strings, plain) : NULL;
}

static uint64_t number(struct script *script, int at)
{
	return strtoull(script->args[at], NULL, 10);
}

static const uint8_t *blob(struct script *script, int at, uint8_t *bytes, size_t *len)
{
	const char *hex = text(script, at);

	for (*len = 0; hex && hex[2 * *len]; ++*len)
		bytes[*len] = g_ascii_xdigit_value(hex[2 * *len]) << 4 |
			      g_ascii_xdigit_value(hex[2 * *len + 1]);
	return hex ? bytes : NULL;
}

static const uint64_t *values(struct script *script, int at, uint64_t *buffer)
{
	for (unsigned int i = 0; i <= script->nr_counters; i++)
		buffer[i] = number(script, at + i) +
			    (i && script->counters[i - 1].stat && text(script, at + i));
	return buffer;
}

static void announce(struct recording *rec, uint64_t interval, bool last, void *arg)
{
	if (!last)
		dprintf(1, "%u\n", (unsigned int)interval);
}

static int open_writer(struct script *s, GError **err)
{
	s->writer = writer__new(text(s, 1), s->counters, s->nr_counters, false, err);
	if (!s->writer)
		return -1;
	writer__on_commit(s->writer, announce, NULL);
	return 0;
}

static void put_file(struct script *s)
{
	uint8_t build_id[64], content_id[CONTENT_ID_SIZE];
	struct file_row row = {
		.id = number(s, 1), .path = text(s, 2), .dev_major = 8, .dev_minor = 1,
		.inode = number(s, 3), .status = number(s, 4),
	};
	size_t len;

	row.build_id = blob(s, 5, build_id, &row.build_id_len);
	row.content_id = blob(s, 6, content_id, &len);
	writer__put_file(s->writer, &row);
}

#define IS(name) (!strcmp(s->args[0], name))

static void put_binary(struct script *s)
{
	struct binary_row row = { number(s, 1), text(s, 2), number(s, 3), .status = number(s, 4) };
	uint8_t build_id[64], content_id[CONTENT_ID_SIZE];
	size_t len;

	row.build_id = blob(s, 5, build_id, &row.build_id_len);
	row.content_id = blob(s, 6, content_id, &len);
	writer__put_binary(s->writer, &row);
}

static int add_sample_row(struct script *s, GError **err)
{
	if (IS("binary"))
		put_binary(s);
	else if (IS("symbol"))
		writer__add_symbol(s->writer, &(struct symbol_row){
			number(s, 1), number(s, 2), text(s, 3), text(s, 4), number(s, 5),
			number(s, 6), number(s, 7), number(s, 8), number(s, 9)
		});
	else if (IS("inlined_call"))
		writer__add_inlined_call(s->writer, &(struct inlined_call_row){
			number(s, 1), number(s, 2), number(s, 3), number(s, 4), number(s, 5)
		});
	else if (IS("source"))
		writer__add_source(s->writer, number(s, 1), text(s, 2));
	else if (IS("location"))
		writer__put_location(s->writer, &(struct location_row){
			number(s, 1), number(s, 2), number(s, 3), true, number(s, 4), number(s, 5),
			number(s, 6), number(s, 7), number(s, 8), number(s, 9)
		});
	else if (IS("frame"))
		writer__add_frame(s->writer, number(s, 1), number(s, 2), number(s, 3));
	else if (IS("samples"))
		writer__add_samples(s->writer, &(struct sample_row){
			number(s, 1), number(s, 2), number(s, 3), number(s, 4), number(s, 5),
			number(s, 6), number(s, 7), 0
		});
	else
		return fail(err, "no command '%s'", s->args[0]);
	return 0;
}

static int add_row(struct script *s, GError **err)
{
	uint64_t buffer[VALUES_MAX];

	if (IS("meta"))
		writer__put_meta(s->writer, text(s, 1), text(s, 2));
	else if (IS("thread"))
		writer__put_thread(s->writer, &(struct thread_row){
			.id = number(s, 1), .process = number(s, 2), .tid = number(s, 3),
			.pid = number(s, 4), .comm = text(s, 5), .end = number(s, 6),
		});
	else if (IS("cgroup"))
		writer__put_cgroup(s->writer, &(struct cgroup_row){
			number(s, 1), number(s, 2), text(s, 3), number(s, 4), number(s, 5)
		});
	else if (IS("file"))
		put_file(s);
	else if (IS("mapping"))
		writer__add_mapping(s->writer, &(struct mapping_row){
			number(s, 1), number(s, 2), number(s, 3), number(s, 4), number(s, 5),
			number(s, 6), number(s, 7), number(s, 8), false, number(s, 9)
		});
	else if (IS("counts"))
		writer__add_counts(s->writer, number(s, 1), number(s, 2), values(s, 3, buffer));
	else if (IS("balance"))
		writer__add_balance(s->writer, number(s, 1), values(s, 2, buffer));
	else if (IS("clock"))
		writer__set_clock_offset(s->writer, number(s, 1));
	else if (IS("loss"))
		writer__add_loss(s->writer, number(s, 1), number(s, 2), number(s, 3));
	else
		return add_sample_row(s, err);
	return 0;
}

static int run(struct script *s, GError **err)
{
	if (IS("open"))
		return open_writer(s, err);
	if (IS("publish"))
		return writer__publish(s->writer, err);
	if (IS("commit"))
		return writer__commit(s->writer, number(s, 1), number(s, 2), err);
	if (!IS("counter"))
		return add_row(s, err);
	s->counters[s->nr_counters++] = (struct counter){
		.event = text(s, 1), .group = number(s, 2), .is_clock = number(s, 3),
		.is_enabled_clock = number(s, 4), .cpus = text(s, 5),
		.stat = task_stat__find(text(s, 1) ?: ""),
	};
	return 0;
}

int main(void)
{
	struct script script = { .strings = g_string_chunk_new(4096) };
	g_autoptr(GError) err = NULL;
	g_autofree char *line = NULL;
	size_t size;

	while (!err && getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		script.args = g_strsplit(line, "\t", -1);
		run(&script, &err);
		g_strfreev(script.args);
	}
	if (script.writer)
		writer__close(script.writer, err ? NULL : &err);
	g_string_chunk_free(script.strings);
	if (err)
		fprintf(stderr, "%s\n", err->message);
	return !!err;
}
