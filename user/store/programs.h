/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what a recording knows of a process while it ran one program. */
#ifndef PL_STORE_PROGRAMS_H
#define PL_STORE_PROGRAMS_H

#include "store/recording.h"

/* If its rows are missing, only @id and @wait_status are set. */
struct program {
	uint64_t id;
	uint64_t parent;	/* the process that started it, or that it was before exec */
	bool follows_parent;	/* @parent is what it was before exec */
	uint32_t pid;
	const char *comm;	/* interned, as in struct thread */
	uint64_t start, end;	/* @end is 0 if it outlived the recording */
	int wait_status;	/* as from wait(); -1 if it execed, or its exit was not seen */
	char **argv;		/* NULL if they are unknown, or were not asked for */
	uint64_t argv_cut;	/* the number of bytes that are missing from their end */
};

int recording__program(struct recording *rec, uint64_t id, bool with_argv, struct program *program,
		       GError **err);

#define __release_program __attribute__((cleanup(program__release)))
static inline void program__release(struct program *program)
{
	g_clear_pointer(&program->argv, g_strfreev);
}

#endif
