/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_METRICS_EVENT_TABLE_H
#define PL_METRICS_EVENT_TABLE_H

#include "metrics/plan.h"

/* The events of a plan, each under one name however metrics spell it. */
struct event_table;

/* With no @target it is on paper. The names that it returns live in @strings. */
struct event_table *event_table__new(const struct plan_target *target, struct metric_env *env,
				     GStringChunk *strings);
void event_table__free(struct event_table *table);

/* Returns the name under which it is counted. Fails if it cannot be, even alone. */
const char *event_table__add(struct event_table *table, const char *name, GError **err);

/* The rest take names that event_table__add() returned. */
bool event_table__takes_counter(const struct event_table *table, const char *name);

/* The event without which it cannot be counted, or NULL. */
const char *event_table__leader(const struct event_table *table, const char *name);

void event_table__put_leader_first(const struct event_table *table, GPtrArray *names);

/* Whether the target can count these together. */
bool event_table__fits(const GPtrArray *names, void *table);

#endif
