/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The helper process that looks up symbols for record/symbolizer.c. It is a separate process because
 * it parses untrusted files, and because opening a file can hang. Both ends are the same executable,
 * so the protocol is private: a request is a struct symbol_request, and reply.h has the reply.
 */
#ifndef PL_SYMBOLS_SERVER_H
#define PL_SYMBOLS_SERVER_H

#include <limits.h>

#include "base/kinds.h"
#include "symbols/image.h"
#include "symbols/jit_map.h"

/* The hidden verb that runs symbol_server__run(). */
#define SYMBOL_SERVER_VERB	"symbols"

/* Few enough for a request to fit in a socket's buffer. */
#define SYMBOL_QUERIES_MAX	2048

struct symbol_query {
	uint64_t location;	/* the client's; it comes back with the result */
	uint64_t offset;
	uint64_t time;		/* when generated code was sampled, or 0 */
};

/*
 * With it may come a directory of the container: its root for a file, and its /tmp for generated
 * code. The queries follow as a second message, and with them may come a jitdump or a perf map.
 */
struct symbol_request {
	uint64_t key;			/* identifies the binary, so that it is loaded once */
	enum binary_kind kind;
	bool symbols_only;		/* read no DWARF, debug file or JIT map */
	bool by_address;		/* the queries have virtual addresses for offsets */
	struct build_id id;
	uint64_t copy_at, copy_size;	/* in the file of copies; the size is 0 if none */
	struct jit_process process;	/* its pid is 0 if there is none to look for */
	uint64_t kernel_version;	/* grows when BPF programs or trampolines change */
	char path[PATH_MAX];
	uint32_t nr_queries;
};

/* Answers requests until the socket is closed. HELPER_FD holds the copies of mapped files. */
int symbol_server__run(void);

#endif
