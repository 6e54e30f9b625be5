// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "output/stream.h"
#include "samples/chain.h"
#include "samples/rings.h"
#include "samples/sampler.h"

/* Rotated files that may wait for names at once. */
#define MAX_LINGERING		8
#define MAX_POSTPONED_BYTES	(16 << 20)
#define SLOW_NAMES_S		3
#define ROOT_CGROUP		1

/* A sample of a process that has entered a followed cgroup, and whose mappings are on their way. */
struct postponed {
	struct raw_sample sample;
	uint64_t chain[];
};

struct sampler {
	struct sampling *sampling;
	struct tracker *tracker;
	struct journal *journal;
	struct spool *spool;
	struct binaries *binaries;
	struct roster *roster;
	struct namer *namer;
	struct rings *rings;
	struct chains *chains;
	struct stacks *stacks;	/* of the file being written */
	GQueue lingering;	/* of earlier files; each owns its writer */
	GQueue postponed;
	size_t postponed_bytes;
	bool perf_knows_cgroups, said_cgroups_lag;
	bool reading;		/* records come from the queue, not from a dump */
	uint64_t nr_lost_records;
	uint64_t nr_samples;
};

static bool postpone(struct sampler *sampler, const struct raw_sample *sample)
{
	size_t size = sample->nr_chain * sizeof(*sample->chain);
	struct postponed *postponed;

	if (sampler->postponed_bytes >= MAX_POSTPONED_BYTES)
		return false;
	postponed = g_malloc(sizeof(*postponed) + size);
	postponed->sample = *sample;
	postponed->sample.chain = size ? memcpy(postponed->chain, sample->chain, size) : NULL;
	g_queue_push_tail(&sampler->postponed, postponed);
	sampler->postponed_bytes += sizeof(*postponed) + size;
	return true;
}

/* On cgroup v2, perf has every task in the root until some controller has been enabled. */
static uint64_t find_cgroup(struct sampler *sampler, uint64_t perfs, uint64_t last_known)
{
	sampler->perf_knows_cgroups |= perfs > ROOT_CGROUP;
	if (sampler->perf_knows_cgroups || !last_known)
		return perfs;
	if (last_known != ROOT_CGROUP && !sampler->said_cgroups_lag) {
		notice("perf names no cgroups here, so samples may follow a thread's move an interval late; enable any controller in the root's cgroup.subtree_control");
		sampler->said_cgroups_lag = true;
	}
	return last_known;
}

static void add_sample(struct sampler *sampler, const struct raw_sample *sample, bool may_wait)
{
	const struct sampled_thread *thread = roster__find(sampler->roster, sample->tid);
	struct tracker *tracker = sampler->tracker;
	struct task *task = thread ? tasks__find(tracker->tasks, &thread->key) : NULL;
	struct sample_row row = { .count = 1, .period = sample->period };

	/* Its tid was reused, and the record of that was lost. */
	if (task && task->process->pid != sample->pid)
		task = NULL;
	row.cgroup = find_cgroup(sampler, sample->cgroup, task ? thread->cgroup : 0);
	if (!sample->tid || !tracker__keeps(tracker, task ? task->process : NULL, row.cgroup))
		return;
	if (may_wait && task && !thread->process->is_mapped && tracker->chores.unmapped_pids->len &&
	    postpone(sampler, sample))
		return;

	cgroups__use(tracker->cgroups, row.cgroup);
	row.thread = task ? tasks__use(tracker->tasks, task) : 0;
	row.frame = chains__walk(sampler->chains, sampler->stacks, sample, task,
				 task ? thread->process : NULL);
	stacks__count(sampler->stacks, &row);
	sampler->nr_samples++;
}

static void on_sample(const struct raw_sample *sample, void *sampler)
{
	add_sample(sampler, sample, true);
}

void sampler__maps_dumped(struct sampler *sampler)
{
	struct postponed *postponed;

	while ((postponed = g_queue_pop_head(&sampler->postponed))) {
		add_sample(sampler, &postponed->sample, false);
		g_free(postponed);
	}
	sampler->postponed_bytes = 0;
}

/* The queue was full from its last record on, so the samples before that one were safe. */
static void heed_losses(struct sampler *sampler, const struct record *status)
{
	uint64_t lost = record__u64(status, LOST_MMAP) + record__u64(status, LOST_TASK);

	if (lost != sampler->nr_lost_records)
		roster__forget_maps(sampler->roster);
	sampler->nr_lost_records = lost;
}

void sampler__handle(void *data, const struct record *rec)
{
	struct sampler *sampler = data;

	if (rec->type == PERFLEDGER_A_STATUS)
		heed_losses(sampler, rec);
	if (sampler->reading && sampler->rings && record__has(rec, TIME))
		rings__read(sampler->rings, record__u64(rec, TIME));
	tracker__handle(sampler->tracker, rec);
	roster__update(sampler->roster, rec, !sampler->reading);
}

int sampler__read(struct sampler *sampler, struct session *session, bool snapshot, GError **err)
{
	int ret;

	sampler->reading = true;
	ret = session__read(session, snapshot, err);
	sampler->reading = false;
	if (snapshot)
		roster__retire(sampler->roster);
	return ret;
}

bool sampler__wishes_read(const struct sampler *sampler)
{
	return sampler->rings && rings__are_filling(sampler->rings);
}

void sampler__take_held(struct sampler *sampler, struct session *session)
{
	binaries__take_held(sampler->binaries, session, sampler->tracker->files);
}

int sampler__attach(struct sampler *sampler, int cpu)
{
	return sampler->rings ? rings__reopen(sampler->rings, cpu) : 0;
}

int sampler__start(struct sampler *sampler, GError **err)
{
	struct sampling *sampling = sampler->sampling;
	struct journal *journal = sampler->journal;

	sampler->rings = rings__new(sampling, journal, on_sample, sampler, err);
	if (!sampler->rings)
		return -1;
	journal__meta(journal, META_SAMPLE_EVENT, "%s", sampling->event->name);
	journal__meta(journal, sampling->frequency ? META_SAMPLE_FREQUENCY : META_SAMPLE_PERIOD,
		      "%u", sampling->frequency ?: sampling->period);
	journal__meta(journal, META_SAMPLE_CALLERS, "%d", sampling->callers);
	rings__enable(sampler->rings, true);
	return 0;
}

void sampler__stop(struct sampler *sampler)
{
	rings__enable(sampler->rings, false);
}

static int close_oldest(struct sampler *sampler, GError **err)
{
	struct stacks *stacks = g_queue_pop_head(&sampler->lingering);
	struct writer *writer = stacks__writer(stacks);

	stacks__free(stacks);
	return writer__close(writer, err);
}

static int close_named(struct sampler *sampler, GError **err)
{
	GQueue *lingering = &sampler->lingering;

	while (lingering->length > MAX_LINGERING ||
	       (lingering->length && !stacks__await_names(lingering->head->data)))
		if (close_oldest(sampler, err))
			return -1;
	return 0;
}

int sampler__close_interval(struct sampler *sampler, bool new_modules, GError **err)
{
	bool new_code = rings__settle(sampler->rings);

	stacks__close_interval(sampler->stacks);
	if (new_code || new_modules) {
		stacks__forget_kernel(sampler->stacks);
		chains__forget_modules(sampler->chains);
	}
	return close_named(sampler, err);
}

static struct stacks *new_stacks(struct sampler *sampler)
{
	return stacks__new(sampler->journal->writer, sampler->namer, chains__module, sampler->chains);
}

int sampler__rotate(struct sampler *sampler, uint64_t now, GError **err)
{
	stacks__ask_again(sampler->stacks);
	g_queue_push_tail(&sampler->lingering, g_steal_pointer(&sampler->stacks));
	sampler->journal->writer = NULL;
	if (journal__rotate(sampler->journal, now, err))
		return -1;
	sampler->stacks = new_stacks(sampler);
	return 0;
}

static gboolean set_flag(void *flag)
{
	*(bool *)flag = true;
	return G_SOURCE_CONTINUE;
}

/* The signal that ended the run may come twice, as from timeout(1), and is no call to give up. */
static void await_names(struct sampler *sampler, int *signal)
{
	bool is_slow = false;
	guint timer = g_timeout_add_seconds(SLOW_NAMES_S, set_flag, &is_slow);
	int first;

	while (namer__is_busy(sampler->namer) && !is_slow)
		g_main_context_iteration(NULL, TRUE);
	g_source_remove(timer);
	if (!namer__is_busy(sampler->namer))
		return;

	if (isatty(STDERR_FILENO))
		notice("still reading symbols; Ctrl-C leaves the rest of the samples unnamed");
	first = *signal;
	*signal = 0;
	while (namer__is_busy(sampler->namer) && !*signal)
		g_main_context_iteration(NULL, TRUE);
	*signal = first ?: *signal;
}

int sampler__finish(struct sampler *sampler, int *signal, GError **err)
{
	sampler__maps_dumped(sampler);
	tasks__flush(sampler->tracker->tasks);
	stacks__close_interval(sampler->stacks);
	stacks__ask_again(sampler->stacks);
	await_names(sampler, signal);
	return close_named(sampler, err);
}

uint64_t sampler__nr_samples(const struct sampler *sampler)
{
	return sampler->nr_samples;
}

static void on_copied(void *namer)
{
	namer__resume(namer);
}

struct sampler *sampler__new(struct sampling *sampling, struct tracker *tracker,
			     struct journal *journal, GError **err)
{
	struct spool *spool = spool__new(err);
	struct sampler *sampler;

	if (!spool)
		return NULL;
	sampler = g_new(struct sampler, 1);
	*sampler = (struct sampler){ sampling, tracker, journal, .spool = spool };
	sampler->namer = namer__new(spool__fd(spool));
	sampler->binaries = binaries__new(spool, on_copied, sampler->namer);
	sampler->roster = roster__new(tracker->tasks, sampler->binaries);
	sampler->chains = chains__new(sampler->binaries);
	sampler->stacks = new_stacks(sampler);
	return sampler;
}

void sampler__free(struct sampler *sampler)
{
	if (!sampler)
		return;
	while (sampler->lingering.length)
		close_oldest(sampler, NULL);
	g_queue_clear_full(&sampler->postponed, g_free);
	stacks__free(sampler->stacks);
	rings__free(sampler->rings);
	chains__free(sampler->chains);
	roster__free(sampler->roster);
	binaries__free(sampler->binaries);
	namer__free(sampler->namer);
	spool__free(sampler->spool);
	g_free(sampler);
}
