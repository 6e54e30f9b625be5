// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/error.h"
#include "query/query.h"

/* In the order of the bits of enum key. */
static const struct {
	const char *name, *plural;
} all_keys[] = {
	{ "cgroup", "cgroups" },
	{ "thread", "threads" },
	{ "process", "processes" },
	{ "comm", "comms" },
	{ "binary", "binaries" },
	{ "symbol", "symbols" },
	{ "symoff", "instructions" },
	{ "line", "lines" },
	{ "tree", "processes in a tree" },
	{ "cpu", "CPUs" },
};

static const char *join_names(unsigned int keys, const char *separator)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(all_keys); i++)
		if (keys & 1U << i)
			g_string_append_printf(text, "%s%s", text->len ? separator : "",
					       all_keys[i].name);
	return g_intern_string(text->str);
}

const char *keys__name(unsigned int keys)
{
	return join_names(keys, ",");
}

const char *keys__choices(unsigned int keys)
{
	return join_names(keys, "|");
}

const char *keys__plural(unsigned int keys)
{
	g_autofree char *several = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(all_keys); i++)
		if (keys == 1U << i)
			return all_keys[i].plural;
	several = g_strconcat("rows by ", keys__name(keys), NULL);
	return g_intern_string(several);
}

static unsigned int find_key(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(all_keys); i++)
		if (!g_ascii_strcasecmp(name, all_keys[i].name))
			return 1U << i;
	return 0;
}

int keys__parse(const char *list, unsigned int allowed, unsigned int *keys, GError **err)
{
	g_auto(GStrv) names = g_strsplit(list, ",", -1);

	*keys = 0;
	for (char **name = names; *name; name++) {
		unsigned int key = find_key(g_strstrip(*name)) & allowed;

		if (!key && **name)
			return fail(err, "'%s' is not one of %s", *name, keys__choices(allowed));
		*keys |= key;
	}
	if (*keys & BY_TREE && *keys != BY_TREE)
		return fail(err, "tree combines with no other key; use process instead");
	return *keys ? 0 : fail(err, "'%s' is not one of %s", list, keys__choices(allowed));
}

unsigned int keys__default(const struct recording *rec, const struct filter *filter)
{
	if (filter->cpus && !recording__meta_is(rec, META_PER_CPU, "tasks"))
		return BY_CPU;
	if (recording__meta_is(rec, "mode", "cgroups"))
		return BY_CGROUP;
	if (filter__has_threads(filter))
		return BY_THREAD;
	if (recording__meta_is(rec, "scope", "all") || recording__meta_is(rec, "scope", "cgroup"))
		return BY_CGROUP;
	return BY_PROCESS;
}

int keys__check_inline(unsigned int keys, const struct filter *filter, GError **err)
{
	if (filter->splits_inlined && (keys & BY_SYMOFF || !(keys & FUNCTION_KEYS)))
		return fail_usage(err, "--inline splits only rows by symbol or by line; use one of those, or drop it");
	return 0;
}

int query__init(struct query *query, struct recording *rec, const struct filter *filter,
		unsigned int keys, GError **err)
{
	*query = (struct query){
		.rec = rec, .filter = filter, .keys = keys ?: keys__default(rec, filter),
	};
	return recording__find_span(rec, &filter->time, &query->span, err);
}

static int check_cpus(const struct query *query, GError **err)
{
	if (!recording__meta(query->rec, META_PER_CPU))
		return fail(err, "%s is from an older perfledger, which did not tell CPUs apart; record it again",
			    recording__name(query->rec));
	if (!recording__meta_is(query->rec, META_PER_CPU, "tasks") && !query__needs_only_cpus(query))
		return fail(err, "%s has only the sum of each CPU; use --by cpu alone, or record with --per-cpu",
			    recording__name(query->rec));
	return 0;
}

int query__check(const struct query *query, GError **err)
{
	if (query__uses_cpus(query) && check_cpus(query, err))
		return -1;
	if (recording__meta_is(query->rec, "mode", "cgroups") &&
	    (query->keys & ~(BY_CGROUP | BY_CPU) || filter__has_threads(query->filter)))
		return fail(err, "%s counts cgroups only, not threads; use --by cgroup, without --pid, --tid or --comm",
			    recording__name(query->rec));
	return 0;
}

int query__task_key(const struct query *query, const struct thread *thread,
		    const struct cgroup *cgroup, struct task_key *key, GError **err)
{
	struct thread leader;

	*key = (struct task_key){ .cgroup = cgroup };
	if (query->keys & (BY_THREAD | BY_PROCESS | BY_COMM | BY_TREE))
		key->comm = thread->comm;
	if (query->keys & BY_THREAD) {
		key->id = thread->id;
		key->tid = thread->tid;
		key->pid = thread->pid;
	} else if (query->keys & (BY_PROCESS | BY_TREE)) {
		key->id = thread->process;
		key->pid = thread->pid;
		if (query->keys & BY_COMM || thread->process == thread->id)
			return 0;
		if (recording__thread(query->rec, thread->process, &leader, err))
			return -1;
		key->comm = leader.comm ?: thread->comm;
	}
	return 0;
}

char *cgroup__label(const struct cgroup *cgroup)
{
	return cgroup->path ? g_strdup(cgroup->path) :
			      g_strdup_printf("[cgroup %" PRIu64 "]", cgroup->id);
}
