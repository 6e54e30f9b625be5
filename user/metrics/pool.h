/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_POOL_H
#define PL_METRICS_POOL_H

#include "metrics/plan.h"

/* The events of a plan, each under one name however metrics spell it. */
struct pool;

/* With no @target it is on paper. The names that it returns live in @strings. */
struct pool *pool__new(const struct plan_target *target, struct machine *machine,
		       GStringChunk *strings);
void pool__free(struct pool *pool);

/* Returns the name under which it is counted. Fails if it cannot be, even alone. */
const char *pool__add(struct pool *pool, const char *name, GError **err);

/* The rest take names that pool__add() returned. */
bool pool__takes_counter(const struct pool *pool, const char *name);

/* The event without which it cannot be counted, or NULL. */
const char *pool__leader(const struct pool *pool, const char *name);

void pool__put_leader_first(const struct pool *pool, GPtrArray *names);

/* Whether the target can count these together. */
bool pool__fits(const GPtrArray *names, void *pool);

#endif
