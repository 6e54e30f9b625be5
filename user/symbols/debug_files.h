/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a binary's debug file, or another copy of it. A file is used only if its build id matches. */
#ifndef PL_SYMBOLS_DEBUG_FILES_H
#define PL_SYMBOLS_DEBUG_FILES_H

#include "symbols/image.h"

enum debug_need {
	NEED_CODE,
	NEED_SYMBOLS,
	NEED_LINES,
};

/*
 * Looks in the directories of $PERFLEDGER_DEBUG_DIRS and /usr/lib/debug, in
 * perf's cache, beside the binary, and on the servers of $DEBUGINFOD_URLS.
 * @path is where the binary was, and @link its .gnu_debuglink; either may be NULL.
 */
Elf *debug_files__find(const struct build_id *id, const char *path, const char *link,
		       enum debug_need need);

#endif
