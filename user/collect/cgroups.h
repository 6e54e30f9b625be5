/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups that exist, and those that did a moment ago. */
#ifndef PL_COLLECT_CGROUPS_H
#define PL_COLLECT_CGROUPS_H

#include "collect/journal.h"
#include "collect/record.h"

struct cgroups;

/*
 * @followed are paths from "/"; with none, every cgroup is followed. With
 * @keep_new, a followed cgroup made during the run is written even if unused.
 */
struct cgroups *cgroups__new(struct journal *journal, const GPtrArray *followed, bool keep_new);
void cgroups__free(struct cgroups *cgroups);

/* Any of the four cgroup records. */
void cgroups__update(struct cgroups *cgroups, const struct record *rec);

/* After a dump that began at @time: what it left out was removed without our hearing of it. */
void cgroups__sweep(struct cgroups *cgroups, uint64_t time);

/* Forgets the cgroups that were removed before @time. */
void cgroups__retire(struct cgroups *cgroups, uint64_t time);

bool cgroups__exists(struct cgroups *cgroups, const char *path);
bool cgroups__is_followed(struct cgroups *cgroups, uint64_t id);

/* NULL if its name, or an ancestor's, was lost. Free with g_free(). */
char *cgroups__path(struct cgroups *cgroups, uint64_t id);

/* Sees to it that the recording has this cgroup and its ancestors. */
void cgroups__use(struct cgroups *cgroups, uint64_t id);

#endif
