/* SPDX-License-Identifier: GPL-2.0 */
/*
 * To get huge pages, some programs replace their code with an anonymous copy at the same address.
 * A helper compares such memory with the file, and the pages that are equal count as the file again.
 */
#ifndef PL_MACHINE_MOVED_TEXT_H
#define PL_MACHINE_MOVED_TEXT_H

#include "machine/threads.h"

/* The hidden verb that runs moved_text__serve(). */
#define COMPARE_VERB "memcmp"

struct moved_text;

struct moved_text *moved_text__new(struct threads *threads, struct copies *copies);
void moved_text__free(struct moved_text *moved);

/* Call this before each executable mapping is added to the maps of @process. */
void moved_text__notice(struct moved_text *moved, const struct process *process,
			const struct source_event *event, bool is_memory);

/* Call this when a file may have been copied. */
void moved_text__resume(struct moved_text *moved);

int moved_text__serve(void);

#endif
