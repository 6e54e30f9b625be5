// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "query/rowset.h"

#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL
#define ROWS_MAX	(1U << 30)

const char *const aggregate_key_plurals[NR_REPORT_KEYS] = {
	[BY_CGROUP] = "cgroups",
	[BY_THREAD] = "threads",
	[BY_PROCESS] = "processes",
	[BY_COMM] = "comms",
	[BY_BINARY] = "binaries",
	[BY_SYMBOL] = "symbols",
	[BY_SYMOFF] = "instructions",
	[BY_LINE] = "lines",
};

struct key {
	uint64_t a, b;
};

static struct key key_of(const struct aggregate *agg, const struct row *row)
{
	switch (agg->key) {
	case BY_CGROUP:
		return (struct key){ row->cgroup->id, 0 };
	case BY_THREAD:
		return (struct key){ row->id, (uintptr_t)row->cgroup };
	case BY_PROCESS:
		return (struct key){ row->id, 0 };
	default:
		return (struct key){ (uintptr_t)row->comm, 0 };
	}
}

struct tuple aggregate__identity(const struct aggregate *agg, const struct row *row)
{
	struct key key = key_of(agg, row);

	return *TUPLE(key.a, key.b);
}

/* The slot that has the row with @like's key, or else the empty one where it belongs. */
static uint32_t *find_slot(const struct aggregate *agg, const struct row *like)
{
	struct key key = key_of(agg, like);
	size_t at = (key.a ^ key.b * GOLDEN_RATIO) * GOLDEN_RATIO >> (64 - agg->slot_bits);

	for (; agg->slots[at]; at = (at + 1) & ((1UL << agg->slot_bits) - 1)) {
		struct key other = key_of(agg, row_at(agg, agg->slots[at] - 1));

		if (other.a == key.a && other.b == key.b)
			break;
	}
	return &agg->slots[at];
}

static void grow(struct aggregate *agg)
{
	agg->slot_bits = MAX(agg->slot_bits + 1, 6);
	agg->capacity = 1U << (agg->slot_bits - 1);
	g_free(agg->slots);
	agg->rows = g_realloc_n(agg->rows, agg->capacity, agg->row_size);
	agg->slots = g_new0(uint32_t, 1UL << agg->slot_bits);
	for (uint32_t i = 0; i < agg->nr_rows; i++)
		*find_slot(agg, row_at(agg, i)) = i + 1;
}

/* The number of the row with @like's key, which starts as a copy of it. Rows may move. */
static uint32_t find_row(struct aggregate *agg, const struct row *like)
{
	uint32_t *slot;

	if (agg->nr_rows == agg->capacity)
		grow(agg);
	slot = find_slot(agg, like);
	if (!*slot) {
		memset(row_at(agg, agg->nr_rows), 0, agg->row_size);
		*row_at(agg, agg->nr_rows) = *like;
		*slot = ++agg->nr_rows;
	}
	return *slot - 1;
}

static int describe(struct aggregate *agg, const struct thread *thread, struct row *row,
		    GError **err)
{
	struct thread leader = *thread;

	if (agg->key == BY_THREAD) {
		row->id = thread->id;
		row->tid = thread->tid;
		row->pid = thread->pid;
		row->comm = thread->comm;
	} else if (agg->key == BY_PROCESS) {
		if (thread->process != thread->id &&
		    recording__thread(agg->rec, thread->process, &leader, err))
			return -1;
		row->id = thread->process;
		row->pid = thread->pid;
		row->comm = leader.comm ?: thread->comm;
	} else if (agg->key == BY_COMM) {
		row->comm = thread->comm;
	}
	return 0;
}

static int add_counts(const struct counts_row *counts, void *arg, GError **err)
{
	struct aggregate *agg = arg;
	struct row like = { .cgroup = recording__cgroup(agg->rec, counts->cgroup) }, *row;
	unsigned int nr_values = agg->counters->nr_values;
	struct thread thread = {};
	uint32_t index;

	if ((agg->key != BY_CGROUP || filter__has_threads(agg->filter)) &&
	    recording__thread(agg->rec, counts->thread, &thread, err))
		return -1;
	if (!filter__passes_thread(agg->filter, &thread) ||
	    !filter__passes_cgroup(agg->filter, like.cgroup)) {
		values__add(balance__line(agg->balance, BALANCE_FILTERED), counts->values,
			    nr_values);
		return 0;
	}
	if (agg->nr_rows >= ROWS_MAX)
		return fail(err, "there are more than %u rows; narrow them with --time", ROWS_MAX);
	if (describe(agg, &thread, &like, err))
		return -1;

	index = find_row(agg, &like);
	row = row_at(agg, index);
	if (row->cgroup != like.cgroup)
		row->cgroup = NULL;
	values__add(row->values, counts->values, nr_values);
	values__add(balance__line(agg->balance, BALANCE_ROWS), counts->values, nr_values);
	return 0;
}

/* A cgroup in which nothing ran is still news to one who watches the whole machine. */
static void add_new_cgroups(struct aggregate *agg, struct span span)
{
	const GPtrArray *cgroups = recording__cgroups(agg->rec);
	uint64_t from, to;

	if (span.first == span.end || !recording__meta_is(agg->rec, "scope", "all") ||
	    filter__has_threads(agg->filter))
		return;
	from = recording__interval(agg->rec, span.first).start;
	to = recording__interval(agg->rec, span.end - 1).end;
	for (guint i = 0; i < cgroups->len; i++) {
		const struct cgroup *cgroup = cgroups->pdata[i];

		if (cgroup->created > from && cgroup->created <= to &&
		    filter__passes_cgroup(agg->filter, cgroup))
			find_row(agg, &(struct row){ .cgroup = cgroup });
	}
}

static void add_ancestors(struct aggregate *agg)
{
	for (uint32_t i = 0; i < agg->nr_rows; i++) {
		struct row like = { .cgroup = row_at(agg, i)->cgroup->parent };
		uint32_t parent = like.cgroup ? find_row(agg, &like) : NO_ROW;

		row_at(agg, i)->parent = parent;
	}
}

/* Leaves first, so that the work does not grow with the depth. */
static void sum_subtrees(struct aggregate *agg)
{
	g_autofree uint32_t *waiting = g_new0(uint32_t, agg->nr_rows);
	unsigned int nr = agg->counters->nr_values;

	for (uint32_t i = 0; i < agg->nr_rows; i++)
		if (row_at(agg, i)->parent != NO_ROW)
			waiting[row_at(agg, i)->parent]++;

	for (uint32_t leaf = 0; leaf < agg->nr_rows; leaf++) {
		for (uint32_t i = leaf; !waiting[i]; i = row_at(agg, i)->parent) {
			struct row *row = row_at(agg, i);

			waiting[i] = NO_ROW;
			values__add(row->values + nr, row->values, nr);
			if (row->parent == NO_ROW)
				break;
			values__add(row_at(agg, row->parent)->values + nr, row->values + nr, nr);
			waiting[row->parent]--;
		}
	}
}

int aggregate__check(const struct recording *rec, enum aggregate_key key,
		     const struct filter *filter, GError **err)
{
	if (recording__meta_is(rec, "mode", "cgroups") &&
	    (key != BY_CGROUP || (filter && filter__has_threads(filter))))
		return fail(err, "%s counts cgroups only, not threads; use --by cgroup, without --pid, --tid or --comm",
			    recording__name(rec));
	return 0;
}

struct aggregate *aggregate__new(struct recording *rec, enum aggregate_key key, struct span span,
				 const struct filter *filter, GError **err)
{
	static const struct filter everything;
	struct aggregate *agg;

	if (aggregate__check(rec, key, filter, err))
		return NULL;

	agg = g_new0(struct aggregate, 1);
	agg->rec = rec;
	agg->counters = recording__counters(rec);
	agg->key = key;
	agg->filter = filter ?: &everything;
	agg->duration = recording__duration(rec, span);
	agg->balance = balance__new(agg->counters);
	agg->row_size = sizeof(struct row) +
			(key == BY_CGROUP ? 2 : 1) * agg->counters->nr_values * sizeof(uint64_t);

	if (recording__sum_balances(rec, span, agg->balance->values, err) ||
	    recording__each_count(rec, span, add_counts, agg, err)) {
		aggregate__free(agg);
		return NULL;
	}
	if (key == BY_CGROUP) {
		add_new_cgroups(agg, span);
		add_ancestors(agg);
		sum_subtrees(agg);
	}
	g_clear_pointer(&agg->slots, g_free);
	return agg;
}

void aggregate__free(struct aggregate *agg)
{
	if (!agg)
		return;
	g_free(agg->order);
	g_free(agg->slots);
	g_free(agg->rows);
	g_free(agg->balance);
	g_free(agg);
}

size_t aggregate__nr_rows(const struct aggregate *agg)
{
	return agg->order ? agg->nr_ordered : agg->nr_rows;
}

const struct row *aggregate__row(const struct aggregate *agg, size_t index)
{
	return row_at(agg, agg->order ? agg->order[index] : index);
}

const struct balance *aggregate__balance(const struct aggregate *agg)
{
	return agg->balance;
}

struct tally aggregate__own(const struct aggregate *agg, const struct row *row)
{
	return (struct tally){ agg->counters, row->values, agg->duration };
}

struct tally aggregate__subtree(const struct aggregate *agg, const struct row *row)
{
	struct tally tally = aggregate__own(agg, row);

	if (agg->key == BY_CGROUP)
		tally.values += agg->counters->nr_values;
	return tally;
}
