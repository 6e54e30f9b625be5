/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_EVENTS_CATALOG_H
#define PL_EVENTS_CATALOG_H

#include "events/event.h"

/* The events of one machine, by name. */
struct catalog;

/* @root is where /sys is found: "/" for this machine. */
struct catalog *catalog__new(const char *root);
void catalog__free(struct catalog *catalog);

#define __free_catalog __attribute__((cleanup(catalog__cleanup)))
static inline void catalog__cleanup(struct catalog **catalog)
{
	catalog__free(*catalog);
}

/*
 * Adds a vendor's name for @terms, such as "event=0xc0,umask=0x1". @unit is the core PMU or the
 * uncore unit that has the event; NULL means every core PMU.
 */
void catalog__define(struct catalog *catalog, const char *name, const char *unit,
		     const char *terms, const char *description);

struct event *catalog__parse(struct catalog *catalog, const char *name, GError **err);

/*
 * As event_groups__parse(). The names of tool events, which need no counter, are appended to
 * @tools, newly allocated, or refused if that is NULL.
 */
int catalog__parse_groups(struct catalog *catalog, GPtrArray *groups, const char *spec,
			  GPtrArray *tools, GError **err);

struct catalog_entry {
	char *name;
	const char *kind;	/* hardware, cache, software, pmu, vendor or tracepoint */
	char *description;	/* or NULL */
};

/* Every name that might be counted here, as struct catalog_entry. The catalog owns the array. */
const GPtrArray *catalog__entries(struct catalog *catalog);

#endif
