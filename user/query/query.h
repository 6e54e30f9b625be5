/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A query says which part of a recording to read, and how to group it. Every view reads through
 * one, so that all views agree:
 *
 *	aggregate.h	counts, summed by the keys
 *	samples.h	the samples that pass the filter; functions.h says which function each is in
 *	histogram.h	samples summed by the keys, each row with its callers
 *	call_tree.h	stacks merged from the outermost frame down
 *	stack_ends.h	how many stacks are complete
 *	sample_check.h	whether the samples add up to what was counted
 *	caveats.h	what was lost, and whether --strict fails
 */
#ifndef PL_QUERY_QUERY_H
#define PL_QUERY_QUERY_H

#include "base/tuples.h"
#include "query/filter.h"

/* What --by names. A set of keys is an unsigned int, and a row is one value of each key in it. */
enum key {
	BY_CGROUP	= 1 << 0,
	BY_THREAD	= 1 << 1,
	BY_PROCESS	= 1 << 2,
	BY_COMM		= 1 << 3,
	BY_BINARY	= 1 << 4,
	BY_SYMBOL	= 1 << 5,
	BY_SYMOFF	= 1 << 6,
	BY_LINE		= 1 << 7,
	BY_TREE		= 1 << 8,	/* processes below their parents; it combines with no other */
	BY_CPU		= 1 << 9,	/* only counts have it */
};

#define BY_DEFAULT	0

/* Counts and samples both say which task ran. Only samples say which code it ran. */
#define NR_TASK_KEYS	4
#define TASK_KEYS	(BY_CGROUP | BY_THREAD | BY_PROCESS | BY_COMM)
#define FUNCTION_KEYS	(BY_SYMBOL | BY_SYMOFF | BY_LINE)
#define CODE_KEYS	(BY_BINARY | FUNCTION_KEYS)

/* Parses a list such as "comm,symbol". It fails on a key that is not in @allowed. */
int keys__parse(const char *list, unsigned int allowed, unsigned int *keys, GError **err);

/* These strings are never freed: "comm,symbol", "comm|symbol", and "symbols" for one key. */
const char *keys__name(unsigned int keys);
const char *keys__choices(unsigned int keys);
const char *keys__plural(unsigned int keys);

/* The last of @keys in the order of enum key, which is the one that a row is named after. */
static inline enum key keys__last(unsigned int keys)
{
	return 1U << (g_bit_storage(keys) - 1);
}

/* Whether the rows are a tree, in which each has its own counts and its subtree's. */
static inline bool keys__are_tree(unsigned int keys)
{
	return keys == BY_CGROUP || keys == BY_TREE;
}

/* By cgroup for a recording of all CPUs, of a cgroup or of cgroups only; otherwise by process. */
unsigned int keys__default(const struct recording *rec, const struct filter *filter);

/* Fails if @filter has --inline, and rows by @keys cannot be split by it. */
int keys__check_inline(unsigned int keys, const struct filter *filter, GError **err);

struct query {
	struct recording *rec;
	struct span span;
	const struct filter *filter;
	unsigned int keys;
};

/* Takes the span from @filter, and fails if that misses the recording. @keys may be BY_DEFAULT. */
int query__init(struct query *query, struct recording *rec, const struct filter *filter,
		unsigned int keys, GError **err);

static inline struct query query__with_keys(const struct query *query, unsigned int keys)
{
	return (struct query){ query->rec, query->span, query->filter, keys };
}

static inline struct query query__with_span(const struct query *query, struct span span)
{
	return (struct query){ query->rec, span, query->filter, query->keys };
}

static inline bool query__uses_cpus(const struct query *query)
{
	return query->keys & BY_CPU || query->filter->cpus;
}

/* Whether the sums of each CPU answer it, which a recording has even without --per-cpu. */
static inline bool query__needs_only_cpus(const struct query *query)
{
	return query->keys == BY_CPU && !filter__has_tasks(query->filter);
}

/* Fails if the recording has no threads or no CPUs, and the keys or the filter need them. */
int query__check(const struct query *query, GError **err);

/* The values of a row's task keys. A field is zero if the keys do not give it, or it was lost. */
struct task_key {
	uint64_t id;			/* of the thread, or of the process's leader */
	const char *comm;		/* by process without comm, the leader's */
	const struct cgroup *cgroup;
	uint32_t tid, pid;
	int cpu;			/* by CPU, it may be NO_CPU */
};

/* The key of the row that gets what @thread did in @cgroup. */
int query__task_key(const struct query *query, const struct thread *thread,
		    const struct cgroup *cgroup, struct task_key *key, GError **err);

/* Equal for the task keys of one row. A thread has a row for each cgroup that it ran in. */
static inline struct tuple task_key__identity(const struct task_key *key, unsigned int keys)
{
	return *TUPLE(key->id, keys & BY_COMM ? WORD(key->comm) : 0,
		      keys & (BY_CGROUP | BY_THREAD) ? WORD(key->cgroup) : 0, key->cpu);
}

/* Names for outputs that cannot show a null. Free a cgroup's with g_free(). */
char *cgroup__label(const struct cgroup *cgroup);

static inline const char *comm__label(const char *comm)
{
	return comm ?: "[unknown]";
}

#endif
