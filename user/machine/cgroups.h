/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups that exist, and those that were removed a moment ago. */
#ifndef PL_MACHINE_CGROUPS_H
#define PL_MACHINE_CGROUPS_H

#include <glib.h>

#include "machine/listener.h"
#include "source/event.h"

struct cgroup {
	uint64_t id;
	uint64_t parent;
	char *name;		/* NULL for the root */
	uint64_t created, removed;

	/* For the listener; it starts as zero. */
	unsigned int db_part;

	/* private */
	uint64_t seen;		/* the time of its latest event */
	enum { CGROUP_UNDECIDED, CGROUP_FOLLOWED, CGROUP_IGNORED } verdict;
};

struct cgroups;

/* @followed are paths from "/". With none, every cgroup is followed. */
struct cgroups *cgroups__new(struct machine_listener *listener, const GPtrArray *followed);
void cgroups__free(struct cgroups *cgroups);

/* Takes any of the four cgroup events. */
void cgroups__process_event(struct cgroups *cgroups, const struct source_event *event);

/* After a dump that began at @time, marks those that it left out as removed. */
void cgroups__sweep(struct cgroups *cgroups, uint64_t time);

/* Frees the cgroups that were removed before @time. */
void cgroups__retire(struct cgroups *cgroups, uint64_t time);

/* NULL if it is unknown. */
struct cgroup *cgroups__find(struct cgroups *cgroups, uint64_t id);

bool cgroups__exists(struct cgroups *cgroups, const char *path);
bool cgroups__is_followed(struct cgroups *cgroups, uint64_t id);

/* NULL if its name, or an ancestor's, was lost. Free it with g_free(). */
char *cgroups__path(struct cgroups *cgroups, uint64_t id);

#endif
