// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "store/argv.h"
#include "store/programs.h"
#include "store/reader.h"

struct lookup {
	struct recording *rec;
	struct program *program;
	uint64_t argv_of;
};

static int read_leader(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct lookup *lookup = arg;
	struct program *program = lookup->program;
	uint64_t origin = column_u64(row, COL(threads, origin));

	program->parent = column_u64(row, COL(threads, parent));
	program->follows_parent = origin == THREAD_EXECED && program->parent;
	program->pid = column_u64(row, COL(threads, pid));
	program->comm = column_text(row, COL(threads, comm), lookup->rec->strings);
	program->start = column_u64(row, COL(threads, start_ns));
	program->end = column_u64(row, COL(threads, end_ns));
	lookup->argv_of = origin == THREAD_FORKED ? program->parent : 0;
	return 0;
}

static int read_program(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct lookup *lookup = arg;
	struct program *program = lookup->program;

	program->parent = program->parent ?: column_u64(row, COL(programs, found_parent));
	program->end = column_u64(row, COL(programs, end_ns));
	if (sqlite3_column_type(row, COL(programs, wait_status)) != SQLITE_NULL)
		program->wait_status = (uint16_t)column_u64(row, COL(programs, wait_status));
	lookup->argv_of = column_u64(row, COL(programs, argv_of)) ?: program->id;
	return 0;
}

static int read_argv(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	const char *json = (const char *)sqlite3_column_text(row, COL(programs, argv));
	struct program *program = arg;

	if (!json)
		return 0;
	program->argv = argv__from_json(json);
	program->argv_cut = column_u64(row, COL(programs, argv_cut));
	return program->argv ? 0 : input_file__damaged(input, "some arguments make no sense", err);
}

static int64_t read_row(struct input_file *input, enum table_id table, uint64_t id, row_fn_t fn,
			void *arg, GError **err)
{
	return input_file__scan(input, table, id, id, fn, arg, err);
}

/* The latest file that has the process knows the most about it. */
int recording__program(struct recording *rec, uint64_t id, bool with_argv, struct program *program,
		       GError **err)
{
	struct lookup lookup = { .rec = rec, .program = program };
	struct input_file *input = NULL;
	int64_t found = 0;

	*program = (struct program){ .id = id, .wait_status = -1 };
	for (guint i = rec->inputs->len; !found && i--;) {
		input = input_at(rec, i);
		found = read_row(input, TABLE_THREADS, id, read_leader, &lookup, err);
	}
	if (found > 0)
		found = read_row(input, TABLE_PROGRAMS, id, read_program, &lookup, err);
	if (found >= 0 && with_argv && !rec->hides_arguments && lookup.argv_of)
		found = read_row(input, TABLE_PROGRAMS, lookup.argv_of, read_argv, program, err);
	return found < 0 ? -1 : 0;
}

void recording__hide_arguments(struct recording *rec)
{
	rec->hides_arguments = true;
	for (guint i = 0; i < rec->inputs->len; i++) {
		char *command = g_hash_table_lookup(input_at(rec, i)->meta, "command");

		if (command)
			*strchrnul(command, ' ') = '\0';
	}
}
