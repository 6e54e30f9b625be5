/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The helper process that looks up symbols for record/symbolizer.c. It is a separate process because
 * it parses untrusted files, and because opening a file can hang. Both ends are the same executable,
 * so the protocol is private: a request is a struct symbol_request, and the reply is a 32-bit
 * length followed by a GVariant.
 */
#ifndef PL_SYMBOLS_SERVER_H
#define PL_SYMBOLS_SERVER_H

#include <limits.h>

#include "base/kinds.h"
#include "symbols/image.h"

/* The hidden verb that runs symbol_server__run(). */
#define SYMBOL_SERVER_VERB	"symbols"

/* Few enough for a request to fit in a socket's buffer. */
#define SYMBOL_OFFSETS_MAX	2048

struct symbol_request {
	uint64_t key;			/* identifies the binary, so that it is loaded once */
	enum binary_kind kind;
	bool copy_only;			/* open no debug file or JIT map */
	struct build_id id;
	uint64_t copy_at, copy_size;	/* in the file of copies; the size is 0 if none */
	uint32_t pid;			/* for JIT code: the process, and its start time */
	uint64_t started;
	char path[PATH_MAX];
	uint32_t nr_offsets;
	uint64_t offsets[SYMBOL_OFFSETS_MAX];
};

/* A struct addr_info, with the demangled name after the address. "" stands for NULL. */
#define SYMBOL_INFO_TYPE	"(tsstttsus)"
/* An enum symbols_status, and an addr_info for each offset. */
#define SYMBOL_REPLY_TYPE	"(ua" SYMBOL_INFO_TYPE ")"

/* Answers requests on @sock until it is closed. @copies_fd holds the copies of mapped files. */
int symbol_server__run(int sock, int copies_fd);

#endif
