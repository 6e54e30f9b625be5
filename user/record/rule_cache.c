// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/helper.h"
#include "record/rule_cache.h"
#include "unwind/cursor.h"
#include "unwind/server.h"

/* Past this many rules, which take about 150 bytes each, the cache is emptied. */
#define MAX_RULES	(1 << 18)
/* A binary on which the helper has died or hung this often is not tried again. */
#define MAX_FAILURES	2

struct entry {
	uint64_t binary_id, query;
	struct rule *rule;	/* NULL until the helper has answered */
	GSList *waiters;
};

/* Questions about one binary. More can be added until it is sent. */
struct job {
	struct rule_cache *cache;
	struct dso *dso;
	unsigned int nr;
	struct entry *entries[UNWIND_QUERIES_MAX];
};

struct rule_cache {
	struct helpers *helpers;
	void (*wake)(void *waiter);
	GHashTable *entries;
	GHashTable *open_jobs;		/* by binary id */
	GHashTable *failures;		/* a binary id -> how often the helper died or hung on it */
	GQueue new_jobs;		/* not submitted yet */
	struct entry *last_missing;
	guint empty_at;
};

static guint entry__hash(const void *data)
{
	const struct entry *entry = data;

	return (entry->query + (entry->binary_id << 32)) * 0x9e3779b97f4a7c15 >> 32;
}

static gboolean entry__equal(const void *a, const void *b)
{
	return !memcmp(a, b, offsetof(struct entry, rule));
}

static void entry__free(void *data)
{
	struct entry *entry = data;

	g_slist_free(entry->waiters);
	g_free(entry->rule);
	g_free(entry);
}

static void *key_of(const struct dso *dso)
{
	return GSIZE_TO_POINTER(dso->binary_id);
}

static unsigned int nr_failures(const struct rule_cache *cache, const struct dso *dso)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(cache->failures, key_of(dso)));
}

static bool has_image(const struct dso *dso)
{
	return dso->kind == BINARY_VDSO || copy__is_usable(dso->copy);
}

static void close_job(struct job *job)
{
	if (g_hash_table_lookup(job->cache->open_jobs, key_of(job->dso)) == job)
		g_hash_table_remove(job->cache->open_jobs, key_of(job->dso));
}

static enum helper_job_state job_state(void *data)
{
	const struct job *job = data;

	if (job->dso->copy && job->dso->copy->status == SYMBOLS_PENDING)
		return JOB_BLOCKED;
	return has_image(job->dso) && nr_failures(job->cache, job->dso) < MAX_FAILURES ? JOB_READY :
											 JOB_HOPELESS;
}

static int send_job(void *data, int sock)
{
	struct job *job = data;
	const struct dso *dso = job->dso;
	struct unwind_request request = { .id = dso->identity.build_id, .nr_queries = job->nr };

	close_job(job);
	if (dso->copy) {
		request.copy_at = dso->copy->at;
		request.copy_size = dso->copy->key.size;
	}
	for (unsigned int i = 0; i < job->nr; i++)
		request.queries[i] = job->entries[i]->query;
	return helper__send(sock, &request, sizeof(request), -1);
}

static bool retry_job(void *data, enum helper_result result)
{
	struct job *job = data;

	g_hash_table_insert(job->cache->failures, key_of(job->dso),
			    GUINT_TO_POINTER(nr_failures(job->cache, job->dso) + 1));
	return true;
}

/* The helper has parsed untrusted files, so its reply is checked too. */
static void store_rules(struct job *job, const void *reply, size_t size)
{
	const struct rule *failure = has_image(job->dso) ? &unreadable_tables_rule : &no_binary_rule;
	g_autofree char *aligned = g_memdup2(reply, size);
	size_t at = 0;

	for (unsigned int i = 0; i < job->nr; i++) {
		const struct rule *rule = at < size ? (const void *)(aligned + at) : NULL;

		if (rule && rule__is_valid(rule, size - at))
			at += rule__size(rule);
		else
			rule = failure;
		job->entries[i]->rule = g_memdup2(rule, rule__size(rule));
	}
}

static void job__free(void *data)
{
	struct job *job = data;

	dso__put(job->dso);
	g_free(job);
}

static void finish_job(void *data, enum helper_result result, const void *reply, size_t size)
{
	struct job *job = data;
	struct rule_cache *cache = job->cache;
	GSList *waiters = NULL;

	close_job(job);
	if (result == HELPER_CANCELLED) {
		job__free(job);
		return;
	}
	store_rules(job, reply, size);
	for (unsigned int i = 0; i < job->nr; i++)
		waiters = g_slist_concat(g_steal_pointer(&job->entries[i]->waiters), waiters);
	job__free(job);
	g_slist_free_full(waiters, cache->wake);
	rule_cache__dispatch(cache);
}

static const struct helper_type unwinder_type = {
	.verb = UNWIND_SERVER_VERB,
	.max_processes = 1,
	/* A request takes milliseconds, unless debug sections have to be decompressed. */
	.first_timeout_ms = 15000,
	.state = job_state,
	.send = send_job,
	.retry = retry_job,
	.done = finish_job,
};

static void ask_for(struct rule_cache *cache, struct dso *dso, struct entry *entry)
{
	struct job *job = g_hash_table_lookup(cache->open_jobs, key_of(dso));

	if (!job || job->nr == UNWIND_QUERIES_MAX) {
		job = g_new(struct job, 1);
		job->cache = cache;
		job->dso = dso__get(dso);
		job->nr = 0;
		g_hash_table_insert(cache->open_jobs, key_of(dso), job);
		g_queue_push_tail(&cache->new_jobs, job);
	}
	job->entries[job->nr++] = entry;
}

const struct rule *rule_cache__find(struct rule_cache *cache, struct dso *dso, uint64_t offset,
				    bool is_return)
{
	struct entry key = { .binary_id = dso->binary_id, .query = unwind_query(offset, is_return) };
	struct entry *entry = g_hash_table_lookup(cache->entries, &key);

	if (!entry) {
		if (!has_image(dso))
			return &no_binary_rule;
		entry = g_memdup2(&key, sizeof(key));
		g_hash_table_add(cache->entries, entry);
		ask_for(cache, dso, entry);
	}
	cache->last_missing = entry;
	return entry->rule;
}

void rule_cache__wait(struct rule_cache *cache, void *waiter)
{
	cache->last_missing->waiters = g_slist_prepend(cache->last_missing->waiters, waiter);
}

static gboolean is_answered(void *entry, void *value, void *unused)
{
	return !!((struct entry *)entry)->rule;
}

void rule_cache__dispatch(struct rule_cache *cache)
{
	if (g_hash_table_size(cache->entries) > cache->empty_at) {
		g_hash_table_foreach_remove(cache->entries, is_answered, NULL);
		cache->empty_at = g_hash_table_size(cache->entries) + MAX_RULES;
	}
	while (cache->new_jobs.length)
		helpers__submit(cache->helpers, g_queue_pop_head(&cache->new_jobs), false);
	helpers__dispatch(cache->helpers);
}

struct rule_cache *rule_cache__new(int copies, void (*wake)(void *waiter))
{
	struct rule_cache *cache = g_new0(struct rule_cache, 1);

	cache->helpers = helpers__new(&unwinder_type, copies);
	cache->wake = wake;
	cache->entries = g_hash_table_new_full(entry__hash, entry__equal, entry__free, NULL);
	cache->open_jobs = g_hash_table_new(NULL, NULL);
	cache->failures = g_hash_table_new(NULL, NULL);
	cache->empty_at = MAX_RULES;
	return cache;
}

void rule_cache__free(struct rule_cache *cache)
{
	helpers__free(cache->helpers);
	g_queue_clear_full(&cache->new_jobs, job__free);
	g_hash_table_unref(cache->failures);
	g_hash_table_unref(cache->open_jobs);
	g_hash_table_unref(cache->entries);
	g_free(cache);
}
