// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/clock.h"
#include "base/helper.h"
#include "base/units.h"
#include "record/symbolizer.h"

/* The first try may search for debug files. The second reads only the copy's symbols. */
#define MAX_TRIES	2
/* The helper caches by key: a copy's offset in their file, or else this with the binary id. */
#define KEY_NO_COPY	(UINT64_C(1) << 63)

/* Each has its own helper and priority, so that a slow debug file holds up only other files. */
enum pool { POOL_FILES, POOL_KERNEL, POOL_JIT, NR_POOLS };

struct symbolizer {
	struct helpers *pools[NR_POOLS];
	enum symbolizer_pace pace;
	GHashTable *failures;	/* a key -> how often the helper died or hung on it */
	bool kernel_changes;
	uint64_t kernel_version;
	int64_t boot_time;	/* on the wall clock, as it was set at the start */
};

struct job {
	struct symbolizer *symbolizer;
	struct symbolizer_client *client;
	struct dso *dso;
	struct handle *directory;	/* the dso may close its own before the job runs */
	bool is_final;
	guint nr;
	struct symbol_query queries[];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is declared here */
#define for_each_pool(symbolizer, pool) \
	for (struct helpers *const *pool = (symbolizer)->pools; \
	     pool < (symbolizer)->pools + NR_POOLS; pool++)
/* NOLINTEND(bugprone-macro-parentheses) */

static enum pool pool_of(const struct dso *dso)
{
	return dso->kind == BINARY_KERNEL ? POOL_KERNEL :
	       dso->kind == BINARY_JIT ? POOL_JIT : POOL_FILES;
}

static uint64_t key_of(const struct dso *dso)
{
	return dso->copy && dso->copy->status == SYMBOLS_COMPLETE ? dso->copy->at :
								    KEY_NO_COPY | dso->binary_id;
}

static unsigned int nr_failures(const struct job *job)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(job->symbolizer->failures,
						    GSIZE_TO_POINTER(key_of(job->dso))));
}

/* Code that may be replaced cannot wait for idle time. */
static bool can_wait(const struct symbolizer *symbolizer, enum pool pool)
{
	return pool == POOL_FILES || (pool == POOL_KERNEL && !symbolizer->kernel_changes);
}

static enum helper_job_state job_state(void *data)
{
	const struct job *job = data;

	if (dso__is_pending(job->dso) ||
	    (job->symbolizer->pace == PACE_WAIT && can_wait(job->symbolizer, pool_of(job->dso))))
		return JOB_BLOCKED;
	return nr_failures(job) < MAX_TRIES ? JOB_READY : JOB_HOPELESS;
}

static int64_t boot_time(void)
{
	return g_get_real_time() * NSEC_PER_USEC - clock__now();
}

/* If the clock has been set since, the process's map may have the time of either setting. */
static struct jit_process describe_process(const struct job *job)
{
	const struct dso *dso = job->dso;
	int64_t boot = MIN(job->symbolizer->boot_time, boot_time());

	return (struct jit_process){
		.pid = dso->pid,
		.ns_pid = dso->ns_pid,
		.started = dso->started ? boot + dso->started : 0,
		.has_exited = dso->has_exited,
	};
}

static int send_job(void *data, int sock)
{
	g_autofree struct symbol_request *request = g_malloc0(sizeof(*request));
	struct job *job = data;
	const struct dso *dso = job->dso;

	job->is_final = dso->kind != BINARY_JIT || dso->has_exited;
	request->key = key_of(dso);
	request->kind = dso->kind;
	request->symbols_only = nr_failures(job);
	request->by_address = job->client->by_address;
	request->id = dso->identity.build_id;
	if (!(request->key & KEY_NO_COPY)) {
		request->copy_at = dso->copy->at;
		request->copy_size = dso->copy->key.size;
	}
	request->process = describe_process(job);
	request->kernel_version = job->symbolizer->kernel_version;
	g_strlcpy(request->path, dso__name(dso), sizeof(request->path));
	request->nr_queries = job->nr;
	return helper__send(sock, request, sizeof(*request), handle__fd(job->directory)) ?:
	       helper__send(sock, job->queries, job->nr * sizeof(*job->queries),
			    handle__fd(dso->jit_file));
}

/* job_state() ends the retries, for all jobs of the same key at once. */
static bool retry_job(void *data, enum helper_result result)
{
	struct job *job = data;

	g_hash_table_insert(job->symbolizer->failures, GSIZE_TO_POINTER(key_of(job->dso)),
			    GUINT_TO_POINTER(nr_failures(job) + 1));
	return true;
}

static void deliver_failure(const struct job *job)
{
	struct symbol_result result = { job->dso, SYMBOLS_FAILED, .is_final = true };

	for (guint i = 0; i < job->nr; i++) {
		result.query = job->queries[i];
		result.named.info.addr = result.query.offset;
		job->client->fn(job->client, &result);
	}
}

static void deliver_reply(const struct job *job, const void *bytes, size_t size)
{
	struct symbol_result result = { .dso = job->dso, .is_final = job->is_final };
	struct reply *reply = reply__new(bytes, size, &result.status);
	const struct copy *copy = job->dso->copy;

	if (result.status == SYMBOLS_UNREADABLE)
		result.status = (copy ? copy->status : job->dso->why_no_copy) ?: result.status;
	for (guint i = 0; i < job->nr && reply__next(reply, &result.named); i++) {
		result.query = job->queries[i];
		job->client->fn(job->client, &result);
	}
	reply__free(reply);
}

static void finish_job(void *data, enum helper_result result, const void *reply, size_t size)
{
	struct job *job = data;

	if (result == HELPER_REPLIED)
		deliver_reply(job, reply, size);
	else if (result != HELPER_CANCELLED)
		deliver_failure(job);
	job->client->nr_jobs--;
	handle__put(job->directory);
	dso__put(job->dso);
	g_free(job);
}

static const struct helper_type symbolizer_type = {
	.verb = SYMBOL_SERVER_VERB,
	.max_processes = 1,
	/* Long enough to index the debug information of the largest programs, or to download it. */
	.first_timeout_ms = 120000,
	.timeout_ms = 120000,
	.state = job_state,
	.send = send_job,
	.retry = retry_job,
	.done = finish_job,
};

void symbolizer__submit(struct symbolizer *symbolizer, struct symbolizer_client *client,
			struct dso *dso, const GArray *queries)
{
	for (guint done = 0; done < queries->len; done += SYMBOL_QUERIES_MAX) {
		guint nr = MIN(queries->len - done, SYMBOL_QUERIES_MAX);
		struct job *job = g_malloc(sizeof(*job) + nr * sizeof(*job->queries));

		*job = (struct job){ symbolizer, client, dso__get(dso), handle__get(dso->directory),
				     .nr = nr };
		memcpy(job->queries, &g_array_index(queries, struct symbol_query, done),
		       nr * sizeof(*job->queries));
		client->nr_jobs++;
		helpers__submit(symbolizer->pools[pool_of(dso)], job, false);
	}
}

void symbolizer__resume(struct symbolizer *symbolizer)
{
	if (symbolizer->pace == PACE_WAIT)
		return;
	helpers__dispatch(symbolizer->pools[POOL_FILES]);
	helpers__dispatch(symbolizer->pools[POOL_KERNEL]);
}

void symbolizer__set_pace(struct symbolizer *symbolizer, enum symbolizer_pace pace)
{
	symbolizer->pace = pace;
	for (enum pool pool = 0; pool < NR_POOLS; pool++)
		helpers__set_idle(symbolizer->pools[pool],
				  pace != PACE_NORMAL && can_wait(symbolizer, pool));
	symbolizer__resume(symbolizer);
}

void symbolizer__kernel_changed(struct symbolizer *symbolizer, bool is_generated)
{
	symbolizer->kernel_version += is_generated;
	symbolizer->kernel_changes = true;
	helpers__set_idle(symbolizer->pools[POOL_KERNEL], false);
	helpers__dispatch(symbolizer->pools[POOL_KERNEL]);
}

bool symbolizer__is_busy(const struct symbolizer *symbolizer)
{
	for_each_pool(symbolizer, pool)
		if (helpers__are_busy(*pool))
			return true;
	return false;
}

static bool is_of_client(void *job, void *client)
{
	return ((struct job *)job)->client == client;
}

void symbolizer__cancel(struct symbolizer *symbolizer, struct symbolizer_client *client)
{
	for_each_pool(symbolizer, pool)
		helpers__cancel(*pool, is_of_client, client);
}

struct symbolizer *symbolizer__new(int copies)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	for (int i = 0; i < NR_POOLS; i++)
		symbolizer->pools[i] = helpers__new(&symbolizer_type, copies);
	symbolizer->boot_time = boot_time();
	symbolizer->failures = g_hash_table_new(NULL, NULL);
	return symbolizer;
}

void symbolizer__free(struct symbolizer *symbolizer)
{
	for_each_pool(symbolizer, pool)
		helpers__free(*pool);
	g_hash_table_unref(symbolizer->failures);
	g_free(symbolizer);
}
