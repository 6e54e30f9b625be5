/* SPDX-License-Identifier: GPL-2.0 */
/* Counts the samples whose stacks are complete, cut or failed, and describes the result. */
#ifndef PL_QUERY_STACK_ENDS_H
#define PL_QUERY_STACK_ENDS_H

#include <json.h>

#include "query/samples.h"

struct stack_ends {
	uint64_t samples[NR_STACK_ENDS];
};

/* Adds the samples that pass the filter, if they were recorded with callers. */
void stack_ends__add(struct stack_ends *ends, struct samples *samples);

/* Whether some stacks are known to lack callers, or came from frame pointers alone. */
bool stack_ends__are_doubtful(const struct stack_ends *ends);

/* Adds new strings to @lines: the shares, and then the reasons, indented. */
void stack_ends__describe(const struct stack_ends *ends, GPtrArray *lines);

/* The number of samples under each name of enum stack_end. */
struct json_object *stack_ends__to_json(const struct stack_ends *ends);

/* The name of a frame that stands for missing callers; NULL if none are known to be missing. */
const char *stack_end__mark(enum stack_end end);

#endif
