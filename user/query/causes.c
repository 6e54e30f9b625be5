// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "query/causes.h"

struct task {
	uint64_t explained[NR_WAIT_STATES];
	uint64_t duration;
};

static struct task *find_task(struct causes *causes, const struct task_key *key)
{
	struct tuple id = task_key__identity(key, causes->query.keys);

	return tuples__get(causes->tasks, &id, sizeof(struct task), NULL);
}

static void add_sum(struct causes *causes, const struct cause_sum *more)
{
	struct task *task = find_task(causes, &more->key);
	const void *source = tuples__get(causes->sources,
					 TUPLE(more->cause << 8 | more->state, WORD(more->by_name),
					       (uint64_t)more->by_pid << 32 | more->by_tid,
					       WORD(more->by_cgroup)), 1, NULL);
	struct cause_sum *sum;
	bool is_new;

	task->explained[more->state] += more->duration;
	task->duration += more->duration;
	sum = tuples__get(causes->by_task_and_source, TUPLE(WORD(task), WORD(source)), sizeof(*sum),
			  &is_new);
	if (is_new) {
		*sum = *more;
		g_ptr_array_add(causes->sums, sum);
		return;
	}
	if (sum->key.cgroup != more->key.cgroup)
		sum->key.cgroup = NULL;
	sum->duration += more->duration;
	sum->count += more->count;
	sum->preemptions += more->preemptions;
}

static int add_cause(const struct cause_row *row, void *arg, GError **err)
{
	struct causes *causes = arg;
	const struct query *query = &causes->query;
	const struct cgroup *cgroup = recording__cgroup(query->rec, row->cgroup);
	bool is_delay = row->state == WAIT_RUNNABLE;
	struct cause_sum sum = {
		.state = row->state,
		.cause = is_delay ? CAUSE_CPU : row->cause,
		.by_name = row->by_name,
		.by_pid = row->by_pid,
		.by_tid = row->by_tid,
		.duration = row->duration,
		.count = row->count,
		.preemptions = row->cause == CAUSE_PREEMPTED ? row->count : 0,
	};
	struct thread thread;

	if (!is_delay && causes->kind == CAUSES_DELAYS)
		return 0;
	if (recording__thread(query->rec, row->thread, &thread, err))
		return -1;
	if (!filter__passes_task(query->filter, &thread, cgroup))
		return 0;
	if (query__task_key(query, &thread, cgroup, &sum.key, err))
		return -1;

	if (row->by_cgroup && is_delay == (causes->kind == CAUSES_DELAYS))
		sum.by_cgroup = recording__cgroup(query->rec, row->by_cgroup);
	/* Wakers are told apart as finely as the threads that they woke. */
	if (!(query->keys & BY_THREAD))
		sum.by_tid = 0;
	if (!(query->keys & (BY_THREAD | BY_PROCESS)))
		sum.by_pid = 0;
	add_sum(causes, &sum);
	return 0;
}

/* A wait gets its cause when it ends, but the counts have the time of open waits too. */
static void add_unfinished(struct causes *causes, const struct row *row)
{
	struct row_counts counts = aggregate__own(causes->counts, row);
	enum wait_state end = causes->kind == CAUSES_DELAYS ? WAIT_RUNNABLE + 1 : NR_WAIT_STATES;

	for (enum wait_state state = 0; state < end; state++) {
		uint64_t explained = find_task(causes, &row->key)->explained[state], total;

		/* The clock of idle intervals may differ from that of causes by 1 part in 1,000. */
		if (counter_set__stat(counts.counters, STAT_RUNNABLE + state, counts.values, &total) &&
		    total > explained + (state == WAIT_RUNNABLE ? 0 : explained / 1000))
			add_sum(causes, &(struct cause_sum) {
				.key = row->key,
				.state = state,
				.cause = CAUSE_UNFINISHED,
				.duration = total - explained,
			});
	}
}

static int longest_first(const void *a, const void *b)
{
	const struct cause_sum *x = *(void *const *)a, *y = *(void *const *)b;

	return (x->duration < y->duration) - (x->duration > y->duration);
}

struct causes *causes__new(const struct query *query, enum cause_kind kind, GError **err)
{
	struct causes *causes;

	if (query__uses_cpus(query))
		return fail_null(err, "the causes of waits are not kept for each CPU; drop -C, -A and --by cpu");
	causes = g_new(struct causes, 1);
	*causes = (struct causes) {
		.sums = g_ptr_array_new(),
		.counts = aggregate__new(query, err),
		.query = *query,
		.kind = kind,
		.tasks = tuples__new(),
		.sources = tuples__new(),
		.by_task_and_source = tuples__new(),
	};
	if (!causes->counts || recording__each_cause(query->rec, query->span, add_cause, causes, err)) {
		causes__free(causes);
		return NULL;
	}
	for (size_t i = 0; i < aggregate__nr_rows(causes->counts); i++)
		add_unfinished(causes, aggregate__row(causes->counts, i));
	for (guint i = 0; i < causes->sums->len; i++) {
		struct cause_sum *sum = causes->sums->pdata[i];

		sum->key_duration = find_task(causes, &sum->key)->duration;
	}
	g_ptr_array_sort(causes->sums, longest_first);
	return causes;
}

void causes__free(struct causes *causes)
{
	g_ptr_array_unref(causes->sums);
	g_clear_pointer(&causes->counts, aggregate__free);
	g_hash_table_unref(causes->tasks);
	g_hash_table_unref(causes->sources);
	g_hash_table_unref(causes->by_task_and_source);
	g_free(causes);
}
