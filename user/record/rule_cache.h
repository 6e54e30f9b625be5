/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unwind rules of the addresses that have been seen. It asks a helper process for those that it
 * lacks, and the answers arrive from the main loop.
 */
#ifndef PL_RECORD_RULE_CACHE_H
#define PL_RECORD_RULE_CACHE_H

#include "machine/dso.h"
#include "unwind/rule.h"

struct rule_cache;

/* @copies is the descriptor of the file of copies. @wake is called for a waiter whose rule has come. */
struct rule_cache *rule_cache__new(int copies, void (*wake)(void *waiter));

/* Wakes nobody. */
void rule_cache__free(struct rule_cache *cache);

/*
 * Returns the rule, which is valid until rule_cache__dispatch() or the main loop runs. If it returns
 * NULL, the rule is to be asked for, and the caller may go on to rule_cache__wait().
 */
const struct rule *rule_cache__find(struct rule_cache *cache, struct dso *dso, uint64_t offset,
				    bool is_return);

/* Has @waiter woken once, when the rule has come that the last rule_cache__find() lacked. */
void rule_cache__wait(struct rule_cache *cache, void *waiter);

/* Sends the new questions, and those that were waiting for a binary to be copied. */
void rule_cache__dispatch(struct rule_cache *cache);

#endif
