// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/helper.h"
#include "record/symbolizer.h"
#include "symbols/server.h"

/* The first try may search for debug files. The second uses only the copy. */
#define MAX_TRIES	2
/* The helper caches by key: a copy's offset in their file, or else this with the binary id. */
#define KEY_NO_COPY	(UINT64_C(1) << 63)

struct symbolizer {
	struct helpers *helpers;
	GHashTable *failures;	/* a key -> how often the helper died or hung on it */
	bool has_hung;		/* and would hang again on the same directory or server */
};

struct job {
	struct symbolizer *symbolizer;
	struct symbolizer_client *client;
	struct dso *dso;
	guint nr;
	struct symbol_query queries[];
};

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

static enum helper_job_state job_state(void *data)
{
	const struct job *job = data;

	if (dso__is_pending(job->dso))
		return JOB_BLOCKED;
	return nr_failures(job) < MAX_TRIES ? JOB_READY : JOB_HOPELESS;
}

static int send_job(void *data, int sock)
{
	g_autofree struct symbol_request *request = g_malloc0(sizeof(*request));
	const struct job *job = data;
	const struct dso *dso = job->dso;

	request->key = key_of(dso);
	request->kind = dso->kind;
	request->copy_only = (job->symbolizer->has_hung && dso->kind != BINARY_JIT) ||
			     nr_failures(job);
	request->id = dso->identity.build_id;
	if (!(request->key & KEY_NO_COPY)) {
		request->copy_at = dso->copy->at;
		request->copy_size = dso->copy->key.size;
	}
	request->pid = dso->pid;
	request->started = dso->started;
	g_strlcpy(request->path, dso__name(dso), sizeof(request->path));
	for (guint i = 0; i < job->nr; i++)
		request->offsets[request->nr_offsets++] = job->queries[i].offset;
	return helper__send(sock, request, sizeof(*request), -1);
}

/* job_state() ends the retries, for all jobs of the same key at once. */
static bool retry_job(void *data, enum helper_result result)
{
	struct job *job = data;

	job->symbolizer->has_hung |= result == HELPER_TIMED_OUT;
	g_hash_table_insert(job->symbolizer->failures, GSIZE_TO_POINTER(key_of(job->dso)),
			    GUINT_TO_POINTER(nr_failures(job) + 1));
	return true;
}

static void deliver_failure(const struct job *job)
{
	for (guint i = 0; i < job->nr; i++)
		job->client->fn(job->client, &(struct symbol_result){
			.dso = job->dso,
			.status = SYMBOLS_FAILED,
			.query = job->queries[i],
			.info.addr = job->queries[i].offset,
		});
}

static const char *or_none(const char *text)
{
	return *text ? text : NULL;
}

static void deliver_reply(const struct job *job, const void *bytes, size_t size)
{
	g_autoptr(GBytes) aligned = g_bytes_new(bytes, size);
	g_autoptr(GVariant) reply = g_variant_new_from_bytes(G_VARIANT_TYPE(SYMBOL_REPLY_TYPE),
							     aligned, FALSE);
	struct symbol_result result = { .dso = job->dso };
	const struct copy *copy = job->dso->copy;
	struct addr_info *info = &result.info;
	g_autoptr(GVariantIter) infos = NULL;

	g_variant_get(reply, SYMBOL_REPLY_TYPE, &result.status, &infos);
	if (result.status == SYMBOLS_UNREADABLE)
		result.status = (copy ? copy->status : job->dso->why_no_copy) ?: result.status;

	for (guint i = 0; i < job->nr &&
	     g_variant_iter_next(infos, "(t&s&sttt&su&s)", &info->addr, &result.name,
				 &info->symbol, &info->start, &info->size, &info->code_hash,
				 &info->source, &info->line, &info->module); i++) {
		info->symbol = or_none(info->symbol);
		info->source = or_none(info->source);
		info->module = or_none(info->module);
		result.query = job->queries[i];
		job->client->fn(job->client, &result);
	}
}

static void finish_job(void *data, enum helper_result result, const void *reply, size_t size)
{
	struct job *job = data;

	if (result == HELPER_REPLIED)
		deliver_reply(job, reply, size);
	else if (result != HELPER_CANCELLED)
		deliver_failure(job);
	job->client->nr_jobs--;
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
	for (guint done = 0; done < queries->len; done += SYMBOL_OFFSETS_MAX) {
		guint nr = MIN(queries->len - done, SYMBOL_OFFSETS_MAX);
		struct job *job = g_malloc(sizeof(*job) + nr * sizeof(*job->queries));

		*job = (struct job){ symbolizer, client, dso__get(dso), nr };
		memcpy(job->queries, &g_array_index(queries, struct symbol_query, done),
		       nr * sizeof(*job->queries));
		client->nr_jobs++;
		helpers__submit(symbolizer->helpers, job, false);
	}
}

void symbolizer__resume(struct symbolizer *symbolizer)
{
	helpers__dispatch(symbolizer->helpers);
}

bool symbolizer__is_busy(const struct symbolizer *symbolizer)
{
	return helpers__are_busy(symbolizer->helpers);
}

static bool is_of_client(void *job, void *client)
{
	return ((struct job *)job)->client == client;
}

void symbolizer__cancel(struct symbolizer *symbolizer, struct symbolizer_client *client)
{
	helpers__cancel(symbolizer->helpers, is_of_client, client);
}

struct symbolizer *symbolizer__new(int copies)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	symbolizer->helpers = helpers__new(&symbolizer_type, copies);
	symbolizer->failures = g_hash_table_new(NULL, NULL);
	return symbolizer;
}

void symbolizer__free(struct symbolizer *symbolizer)
{
	helpers__free(symbolizer->helpers);
	g_hash_table_unref(symbolizer->failures);
	g_free(symbolizer);
}
