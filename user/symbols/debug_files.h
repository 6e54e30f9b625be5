/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a binary's debug file, or another copy of it. A file is used only if its build id matches. */
#ifndef PL_SYMBOLS_DEBUG_FILES_H
#define PL_SYMBOLS_DEBUG_FILES_H

#include "symbols/image.h"

#define DEBUG_DIRS_VARIABLE "PERFLEDGER_DEBUG_DIRS"

enum debug_need {
	NEED_CODE,
	NEED_SYMBOLS,
	NEED_LINES,
	NEED_SHARED_DWARF,	/* the file that .gnu_debugaltlink names */
};

struct debug_search {
	struct build_id id;	/* if it is empty, nothing is found */
	const char *path;	/* where the file was, or NULL */
	const char *link;	/* its .gnu_debuglink, or NULL */
	int root;		/* the root directory of the container that it was in, or -1 */
};

/*
 * Looks in the directories of $PERFLEDGER_DEBUG_DIRS and /usr/lib/debug, in perf's cache, beside
 * the binary, in the container, and on the servers of $DEBUGINFOD_URLS.
 */
Elf *debug_files__find(const struct debug_search *search, enum debug_need need);

#endif
