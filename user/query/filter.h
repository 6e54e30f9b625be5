/* SPDX-License-Identifier: GPL-2.0 */
/* The options that narrow a view: by time, by task and by code. */
#ifndef PL_QUERY_FILTER_H
#define PL_QUERY_FILTER_H

#include "store/profile.h"

/*
 * Passes what matches an entry of every list that has any. All zeros passes everything.
 *
 * A name with *, ? or [ is a glob, unless the recording has that very name: C++ has "operator*"
 * and "operator[]". A backslash is an ordinary character, because systemd puts "\x2d" in paths.
 */
struct filter {
	struct time_range time;
	GArray *pids, *tids;
	GArray *cpus;			/* as in base/cpus.h; only counts can be tested against it */
	GPtrArray *comms, *cgroups;
	GPtrArray *symbols, *binaries;	/* only samples can be tested against these */
	enum profile_kind profile;	/* the one that samples are taken from */
	bool splits_inlined;		/* a sample is in its innermost inlined function */

	/* For top. The strings belong to the caller. */
	const char *exact_comm, *exact_cgroup;
	uint32_t exact_pid;
	const char *thread_search;	/* part of a name in any case, or a pid or tid */
	const char *cgroup_search;	/* part of a path */
	const char *code_search;	/* part of the name of a function or a binary */

	GString *description;		/* the options as they were typed, or NULL */
};

void filter__clear(struct filter *filter);

int filter__set_time(struct filter *filter, const char *range, GError **err);

/* Parses a list such as "0-3,8". */
int filter__set_cpus(struct filter *filter, const char *list, GError **err);

/* Each takes a list with commas. Names may hold commas too, so the whole list is also a name. */
int filter__add_pids(struct filter *filter, const char *list, GError **err);
int filter__add_tids(struct filter *filter, const char *list, GError **err);
int filter__add_comms(struct filter *filter, const char *list, GError **err);
/* A cgroup stands for its subtree. */
int filter__add_cgroups(struct filter *filter, const char *list, GError **err);

/* Each takes one name, since commas are common in C++. */
int filter__add_symbol(struct filter *filter, const char *name, GError **err);
int filter__add_binary(struct filter *filter, const char *name, GError **err);

/*
 * Makes a literal of each glob that is a name in @rec. Call it for every recording before testing
 * anything. It reads nothing unless there is a glob.
 */
int filter__find_literals(const struct filter *filter, struct recording *rec, GError **err);

bool filter__has_threads(const struct filter *filter);

static inline bool filter__has_code(const struct filter *filter)
{
	return filter->symbols || filter->binaries || filter->code_search;
}

static inline bool filter__needs_samples(const struct filter *filter)
{
	return filter__has_code(filter) || filter->splits_inlined || filter->profile != PROFILE_CPU;
}

/* Whether it may leave out some thread or cgroup. */
bool filter__has_tasks(const struct filter *filter);

/* Whether it passes every task and all code, at least within its time range. */
bool filter__is_empty(const struct filter *filter);

bool filter__passes_thread(const struct filter *filter, const struct thread *thread);
bool filter__passes_cgroup(const struct filter *filter, const struct cgroup *cgroup);
bool filter__passes_code(const struct filter *filter, const struct profile_location *location);

static inline bool filter__passes_task(const struct filter *filter, const struct thread *thread,
				       const struct cgroup *cgroup)
{
	return filter__passes_thread(filter, thread) && filter__passes_cgroup(filter, cgroup);
}

#endif
