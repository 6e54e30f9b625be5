/* SPDX-License-Identifier: GPL-2.0 */
/* Private to report/: the columns that say what a process ran, for how long, and how it ended. */
#ifndef PL_VIEWS_REPORT_PROGRAM_COLUMNS_H
#define PL_VIEWS_REPORT_PROGRAM_COLUMNS_H

#include "output/listing.h"
#include "query/aggregate.h"

enum program_field {
	PROGRAM_ELAPSED, PROGRAM_ARGUMENTS, PROGRAM_ENDING,	/* for tables */
	PROGRAM_PARENT, PROGRAM_ARGV, PROGRAM_ARGV_CUT, PROGRAM_ELAPSED_NS, PROGRAM_RUNNING,
	PROGRAM_EXIT_CODE, PROGRAM_SIGNAL,
	NR_PROGRAM_FIELDS
};

extern const struct column program_columns[NR_PROGRAM_FIELDS];

/* Whether each row with these keys belongs to one process, and is not one of its threads. */
static inline bool keys__name_program(unsigned int keys)
{
	return keys & (BY_PROCESS | BY_TREE) && !(keys & BY_THREAD);
}

/* By tree, the start and the parent are those of the whole process, not of its last program. */
int program__of_row(const struct aggregate *agg, const struct row *row, struct program *program,
		    GError **err);

/* "exit 2", "SIGKILL" or "running"; NULL after success or an exec. Free it with g_free(). */
char *program__describe_ending(const struct program *program);

void program__print_field(const struct program *program, enum program_field field,
			  const struct recording *rec, struct listing *listing);

#endif
