/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The helper process that derives rules for record/rule_cache.c. It is a separate process because
 * it parses untrusted files. It never sees a stack. The reply to a request is a valid struct rule
 * for each query, one after the other.
 */
#ifndef PL_UNWIND_SERVER_H
#define PL_UNWIND_SERVER_H

#include "symbols/image.h"

/* The hidden verb that runs unwind_server__run(). */
#define UNWIND_SERVER_VERB	"unwinder"

#define UNWIND_QUERIES_MAX	256

/* The lowest bit tells whether the address is in a call that has yet to return. */
static inline uint64_t unwind_query(uint64_t offset, bool is_return)
{
	return offset << 1 | is_return;
}

struct unwind_request {
	uint64_t copy_at, copy_size;	/* in the file of copies; the size is 0 for the vDSO */
	struct build_id id;
	uint32_t nr_queries;
	uint64_t queries[UNWIND_QUERIES_MAX];
};

/* Answers requests until the collector has gone. */
int unwind_server__run(void);

#endif
