/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PL_QUERY_FILTER_H
#define PL_QUERY_FILTER_H

#include "store/recording.h"

/* Passes what matches an entry of every list that has any. All zeros passes everything. */
struct filter {
	GArray *pids, *tids;
	GPtrArray *comms, *cgroups;
	const char *thread_search;	/* part of a name in any case, or a pid or tid; the caller's */
	const char *cgroup_search;	/* part of a path */
};

void filter__clear(struct filter *filter);

/* Each takes a list with commas. Names may hold commas too, so the whole is also a name. */
int filter__add_pids(struct filter *filter, const char *list, GError **err);
int filter__add_tids(struct filter *filter, const char *list, GError **err);
int filter__add_comms(struct filter *filter, const char *list, GError **err);
/* A cgroup stands for its subtree. */
int filter__add_cgroups(struct filter *filter, const char *list, GError **err);

bool filter__has_threads(const struct filter *filter);
bool filter__is_empty(const struct filter *filter);
bool filter__passes_thread(const struct filter *filter, const struct thread *thread);
bool filter__passes_cgroup(const struct filter *filter, const struct cgroup *cgroup);

static inline bool filter__passes(const struct filter *filter, const struct thread *thread,
				  const struct cgroup *cgroup)
{
	return filter__passes_thread(filter, thread) && filter__passes_cgroup(filter, cgroup);
}

#endif
