// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/wait.h>

#include "output/command_line.h"
#include "views/report/program_columns.h"

#define ARGUMENTS_WIDTH 44

const struct column program_columns[NR_PROGRAM_FIELDS] = {
	[PROGRAM_ELAPSED]	= { "elapsed(s)", COLUMN_SECONDS, COLUMN_IF_USED },
	[PROGRAM_ENDING]	= { "status", COLUMN_TEXT, COLUMN_IF_USED | COLUMN_DETAIL },
	[PROGRAM_ARGUMENTS]	= { "arguments", COLUMN_TEXT, COLUMN_IF_USED | COLUMN_NAME },
	[PROGRAM_PARENT]	= { "parent_id", COLUMN_ID },
	[PROGRAM_ARGV]		= { "argv", COLUMN_TEXT },
	[PROGRAM_ARGV_CUT]	= { "argv_cut", COLUMN_COUNT },
	[PROGRAM_ELAPSED_NS]	= { "elapsed_ns", COLUMN_COUNT },
	[PROGRAM_RUNNING]	= { "running", COLUMN_TEXT },
	[PROGRAM_EXIT_CODE]	= { "exit_code", COLUMN_ID },
	[PROGRAM_SIGNAL]	= { "signal", COLUMN_ID },
};

int program__of_row(const struct aggregate *agg, const struct row *row, struct program *program,
		    GError **err)
{
	const struct query *query = aggregate__query(agg);

	if (recording__program(query->rec, row->key.id, true, program, err))
		return -1;
	if (query->keys == BY_TREE) {
		const struct process_node *node = aggregate__process(agg, row);

		program->start = node->start;
		program->parent = node->parent ? node->parent->last : 0;
	}
	return 0;
}

char *program__describe_ending(const struct program *program)
{
	int status = program->wait_status;

	if (program->start && !program->end)
		return g_strdup("running");
	if (status <= 0)
		return NULL;
	if (WIFEXITED(status))
		return g_strdup_printf("exit %d", WEXITSTATUS(status));
	if (sigabbrev_np(WTERMSIG(status)))
		return g_strconcat("SIG", sigabbrev_np(WTERMSIG(status)), NULL);
	return g_strdup_printf("signal %d", WTERMSIG(status));
}

static void print_known(struct listing *listing, bool is_known, uint64_t value)
{
	if (is_known)
		listing__uint(listing, value);
	else if (listing__format(listing) == FORMAT_TABLE)
		listing__absent(listing);
	else
		listing__null(listing, NULL);
}

static void print_elapsed(const struct program *program, const struct recording *rec,
			  struct listing *listing)
{
	size_t nr_intervals = recording__whole(rec).end;
	uint64_t end = program->end;

	if (!end && nr_intervals)
		end = recording__interval(rec, nr_intervals - 1).end;
	print_known(listing, program->start, end - MIN(program->start, end));
}

/* Takes ownership of @text. */
static void print_if_any(struct listing *listing, char *text)
{
	if (text && *text)
		listing__text(listing, text);
	else
		listing__absent(listing);
	g_free(text);
}

static void print_argv(const struct program *program, struct listing *listing)
{
	if (!program->argv)
		listing__null(listing, NULL);
	else if (listing__format(listing) == FORMAT_JSON)
		listing__texts(listing, (const char *const *)program->argv,
			       g_strv_length(program->argv));
	else
		print_if_any(listing, command_line__quote(program->argv, false));
}

void program__print_field(const struct program *program, enum program_field field,
			  const struct recording *rec, struct listing *listing)
{
	int status = program->wait_status;

	switch (field) {
	case PROGRAM_ELAPSED:
	case PROGRAM_ELAPSED_NS:
		return print_elapsed(program, rec, listing);
	case PROGRAM_ENDING:
		return print_if_any(listing, program__describe_ending(program));
	case PROGRAM_ARGUMENTS:
		return print_if_any(listing, !program->argv ? NULL :
				    command_line__shorten(program->argv, program->argv_cut,
							  program->comm, ARGUMENTS_WIDTH));
	case PROGRAM_PARENT:
		return print_known(listing, program->parent, program->parent);
	case PROGRAM_ARGV:
		return print_argv(program, listing);
	case PROGRAM_ARGV_CUT:
		return print_known(listing, program->argv, program->argv_cut);
	case PROGRAM_RUNNING:
		return listing__bool(listing, program->start && !program->end);
	case PROGRAM_EXIT_CODE:
		return print_known(listing, status >= 0 && WIFEXITED(status), WEXITSTATUS(status));
	default:
		return print_known(listing, status >= 0 && !WIFEXITED(status), WTERMSIG(status));
	}
}
