/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_EVENTS_INTERNAL_H
#define PL_EVENTS_INTERNAL_H

#include "events/catalog.h"
#include "events/pmu.h"

/* How an event is programmed on one type of core. */
struct encoding {
	GArray *cpus;		/* NULL for all */
	const char *cpus_file;	/* lists those of its core type that are online now; or NULL */
	struct perf_event_attr attr;
};

#define event__encoding(event, i) (&g_array_index((event)->encodings, struct encoding, i))

struct event *event__new(const char *name);
void event__add_encoding(struct event *event, GArray *cpus, const struct perf_event_attr *attr);
int event__apply_modifiers(struct event *event, const char *modifiers, GError **err);

bool term__is_cpu(const char *term);

/* Limits @event to the CPUs that the cpu= terms in @name give, if there are any. */
int event__apply_cpu_terms(struct event *event, const struct catalog *catalog, const char *name,
			   GError **err);

/* On a hybrid machine, drops the types of core that refuse a generic event which others take. */
void event__drop_unsupported(struct event *event);

/* Explains @errnum from perf_event_open(). Returns -1, with errno set to it. */
int event__open_error(const struct event *event, int errnum, bool member, GError **err);

struct definition {
	char *name;
	char *unit;
	char *terms;
	char *description;
};

struct catalog {
	char *root;
	GPtrArray *pmus;
	GPtrArray *cores;		/* the core PMUs among them */
	GPtrArray *definitions;
	GHashTable *definitions_by_name;	/* in lower case, to a GPtrArray of them */
	GPtrArray *entries;		/* made on demand */
};

const struct pmu *catalog__pmu_of_type(const struct catalog *catalog, __u32 type);

/* The terms that a definition gives @name on @pmu, or NULL. */
const char *catalog__terms(const struct catalog *catalog, const struct pmu *pmu, const char *name);

/* The first definition of @name, for whatever unit. */
const struct definition *catalog__definition(const struct catalog *catalog, const char *name);

bool definition__is_core(const struct definition *definition);

/* Fails, with the nearest name that the catalog has. */
int catalog__unknown(struct catalog *catalog, const char *name, GError **err);

#endif
