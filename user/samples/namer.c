// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/helper.h"
#include "samples/namer.h"
#include "symbols/service.h"

/* Long enough to index the debug information of the largest programs, or to download it. */
#define PATIENCE_S	120
#define MAX_REPLY	(64 << 20)
/* Copies are known by their place in the spool. */
#define KEY_NO_COPY	(UINT64_C(1) << 63)

struct job {
	struct asker *asker;
	struct sampled_binary *binary;
	guint nr;
	struct question questions[];
};

struct namer {
	int spool;
	GQueue waiting;
	GHashTable *failures;	/* a key -> how often the service died or hung on it */
	bool hung;		/* it did once, and would again on the same directory or server */

	pid_t pid;
	int sock;
	guint watch, timer;
	struct job *job;
	GByteArray *reply;
};

static uint64_t key_of(const struct sampled_binary *binary)
{
	return binary->copy && binary->copy->status == SYMBOLS_COMPLETE ? binary->copy->at :
									  KEY_NO_COPY | binary->id;
}

static unsigned int failures(struct namer *namer, const struct sampled_binary *binary)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(namer->failures,
						    GSIZE_TO_POINTER(key_of(binary))));
}

static void job__free(struct job *job)
{
	job->asker->nr_jobs--;
	sampled_binary__put(job->binary);
	g_free(job);
}

static void answer_none(struct job *job)
{
	for (guint i = 0; i < job->nr; i++)
		job->asker->fn(job->asker, &(struct answer){
			.binary = job->binary,
			.status = SYMBOLS_FAILED,
			.question = job->questions[i],
			.place.addr = job->questions[i].offset,
		});
	job__free(job);
}

static const char *or_none(const char *text)
{
	return *text ? text : NULL;
}

static void answer_all(struct job *job, const void *bytes, size_t size)
{
	g_autoptr(GBytes) aligned = g_bytes_new(bytes, size);
	g_autoptr(GVariant) reply = g_variant_new_from_bytes(G_VARIANT_TYPE(SERVICE_REPLY), aligned,
							     FALSE);
	struct answer answer = { .binary = job->binary };
	const struct copy *copy = job->binary->copy;
	struct place *place = &answer.place;
	g_autoptr(GVariantIter) places = NULL;

	g_variant_get(reply, SERVICE_REPLY, &answer.status, &places);
	if (answer.status == SYMBOLS_UNREADABLE)
		answer.status = (copy ? copy->status : job->binary->why_no_copy) ?: answer.status;

	for (guint i = 0; i < job->nr &&
	     g_variant_iter_next(places, "(t&s&sttt&su&s)", &place->addr, &answer.name,
				 &place->symbol, &place->start, &place->size, &place->code_hash,
				 &place->source, &place->line, &place->module); i++) {
		place->symbol = or_none(place->symbol);
		place->source = or_none(place->source);
		place->module = or_none(place->module);
		answer.question = job->questions[i];
		job->asker->fn(job->asker, &answer);
	}
	job__free(job);
}

static void stop(struct namer *namer, int signal)
{
	g_clear_handle_id(&namer->timer, g_source_remove);
	g_byte_array_set_size(namer->reply, 0);
	if (!namer->pid)
		return;
	kill(namer->pid, signal);
	g_source_remove(namer->watch);
	close(namer->sock);
	namer->pid = 0;
}

/* The job gets one more try, with no file but the copy. */
static void abandon(struct namer *namer, int signal)
{
	struct job *job = g_steal_pointer(&namer->job);

	stop(namer, signal);
	if (!job)
		return;
	g_hash_table_insert(namer->failures, GSIZE_TO_POINTER(key_of(job->binary)),
			    GUINT_TO_POINTER(failures(namer, job->binary) + 1));
	g_queue_push_head(&namer->waiting, job);
}

static gboolean on_timeout(void *data)
{
	struct namer *namer = data;

	namer->hung = true;
	abandon(namer, SIGKILL);
	namer__resume(namer);
	return G_SOURCE_REMOVE;
}

static gboolean on_reply(int fd, GIOCondition condition, void *data)
{
	struct namer *namer = data;
	GByteArray *reply = namer->reply;
	uint8_t bytes[65536];
	ssize_t len = recv(fd, bytes, sizeof(bytes), 0);
	uint32_t size;

	if (len <= 0 || !namer->job || reply->len > MAX_REPLY) {
		/* If it has died, its pid may be another's by now. */
		abandon(namer, 0);
	} else if (g_byte_array_append(reply, bytes, len)->len >= sizeof(size)) {
		memcpy(&size, reply->data, sizeof(size));
		if (reply->len - sizeof(size) == size) {
			g_clear_handle_id(&namer->timer, g_source_remove);
			answer_all(g_steal_pointer(&namer->job), reply->data + sizeof(size), size);
			g_byte_array_set_size(reply, 0);
		}
	}
	namer__resume(namer);
	return G_SOURCE_CONTINUE;
}

static int start(struct namer *namer)
{
	namer->sock = helper__start(SERVICE_VERB, SOCK_STREAM, namer->spool, &namer->pid);
	if (namer->sock < 0)
		return -1;
	namer->watch = g_unix_fd_add(namer->sock, G_IO_IN | G_IO_HUP, on_reply, namer);
	return 0;
}

static int send_job(struct namer *namer, const struct job *job)
{
	g_autofree struct service_request *request = g_malloc0(sizeof(*request));
	const struct sampled_binary *binary = job->binary;

	request->key = key_of(binary);
	request->kind = binary->kind;
	request->alone = (namer->hung && binary->kind != BINARY_JIT) || failures(namer, binary);
	request->id = *sampled_binary__build_id(binary);
	if (!(request->key & KEY_NO_COPY)) {
		request->copy_at = binary->copy->at;
		request->copy_size = binary->copy->source.size;
	}
	request->pid = binary->pid;
	request->started = binary->started;
	g_strlcpy(request->path, binary->path, sizeof(request->path));
	for (guint i = 0; i < job->nr; i++)
		request->offsets[request->nr_offsets++] = job->questions[i].offset;
	return send(namer->sock, request, sizeof(*request), MSG_NOSIGNAL) < 0 ? -1 : 0;
}

static int is_waiting(const void *job, const void *unused)
{
	const struct copy *copy = ((const struct job *)job)->binary->copy;

	return copy && copy->status == SYMBOLS_PENDING;
}

void namer__resume(struct namer *namer)
{
	GList *link;

	while (!namer->job && (link = g_queue_find_custom(&namer->waiting, NULL, is_waiting))) {
		struct job *job = link->data;

		g_queue_delete_link(&namer->waiting, link);
		if (failures(namer, job->binary) > 1) {
			answer_none(job);
			continue;
		}
		namer->job = job;
		/* Below replies, so that our own lateness is not taken for a hang. */
		namer->timer = g_timeout_add_seconds_full(G_PRIORITY_LOW, PATIENCE_S, on_timeout,
							  namer, NULL);
		if ((!namer->pid && start(namer)) || send_job(namer, job))
			abandon(namer, 0);
	}
}

void namer__ask(struct namer *namer, struct asker *asker, struct sampled_binary *binary,
		const GArray *questions)
{
	for (guint done = 0; done < questions->len; done += SERVICE_OFFSETS) {
		guint nr = MIN(questions->len - done, SERVICE_OFFSETS);
		struct job *job = g_malloc(sizeof(*job) + nr * sizeof(*job->questions));

		asker->nr_jobs++;
		job->asker = asker;
		job->binary = sampled_binary__get(binary);
		job->nr = nr;
		memcpy(job->questions, &g_array_index(questions, struct question, done),
		       nr * sizeof(*job->questions));
		g_queue_push_tail(&namer->waiting, job);
	}
	namer__resume(namer);
}

bool namer__is_busy(const struct namer *namer)
{
	return namer->job || namer->waiting.length;
}

void namer__cancel(struct namer *namer, const struct asker *asker)
{
	if (namer->job && namer->job->asker == asker) {
		stop(namer, SIGKILL);
		g_clear_pointer(&namer->job, job__free);
	}
	for (GList *link = namer->waiting.head, *next; link; link = next) {
		next = link->next;
		if (((struct job *)link->data)->asker == asker) {
			job__free(link->data);
			g_queue_delete_link(&namer->waiting, link);
		}
	}
	namer__resume(namer);
}

struct namer *namer__new(int spool)
{
	struct namer *namer = g_new0(struct namer, 1);

	namer->spool = spool;
	namer->failures = g_hash_table_new(NULL, NULL);
	namer->reply = g_byte_array_new();
	return namer;
}

void namer__free(struct namer *namer)
{
	stop(namer, 0);
	g_byte_array_unref(namer->reply);
	g_hash_table_unref(namer->failures);
	g_free(namer);
}
