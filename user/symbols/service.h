/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Look-ups in a process of their own, since they parse users' files, which may
 * be malformed, and open others, which may hang. The protocol is private to one
 * executable: a request is a struct service_request, and its reply is a 32-bit
 * length and then a GVariant.
 */
#ifndef PL_SYMBOLS_SERVICE_H
#define PL_SYMBOLS_SERVICE_H

#include <limits.h>

#include "store/rows.h"
#include "symbols/image.h"

/* The hidden verb that runs service__run(). */
#define SERVICE_VERB	"symbols"

/* Few enough for a request to fit in a socket's buffer. */
#define SERVICE_OFFSETS	2048

struct service_request {
	uint64_t key;			/* the same for the same code */
	enum binary_kind kind;
	bool alone;			/* open no file */
	struct build_id id;
	uint64_t copy_at, copy_size;	/* in the spool; a size of 0 if there is no copy */
	uint32_t pid;			/* of generated code, with when it started */
	uint64_t started;
	char path[PATH_MAX];
	uint32_t nr_offsets;
	uint64_t offsets[SERVICE_OFFSETS];
};

/* Address; symbol's name, linkage name, start, size, hash; source, line; module. "" is none. */
#define SERVICE_PLACE	"(tsstttsus)"
/* An enum symbols_status, and a place for each offset. */
#define SERVICE_REPLY	"(ua" SERVICE_PLACE ")"

/* Answers requests on @sock until that is closed. */
int service__run(int sock, int spool);

#endif
