// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpus.h"
#include "base/error.h"
#include "query/aggregate.h"

#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL
#define ROWS_MAX	(1U << 30)
#define NO_ROW		UINT32_MAX

/* A row's place in a tree. */
struct tree_node {
	uint32_t parent, depth;
};

struct aggregate {
	struct query query;
	const struct counter_set *counters;
	uint64_t duration;
	struct balance *balance;

	char *rows;		/* in the order in which they were first seen */
	size_t row_size;
	uint32_t nr_rows, capacity;
	struct tree_node *tree;	/* for each row, if they are a tree */
	struct process_tree *processes;	/* by tree */

	/* A hash table of row numbers plus one. Open addressing takes a fifth of a GHashTable. */
	uint32_t *slots;
	unsigned int slot_bits;

	uint32_t *order;	/* the rows that the last sort kept */
	uint32_t nr_ordered;
};

static struct row *row_at(const struct aggregate *agg, uint32_t index)
{
	return (struct row *)(agg->rows + index * agg->row_size);
}

static bool is_tree(const struct aggregate *agg)
{
	return keys__are_tree(agg->query.keys);
}

/* The slot that has the row with @key, or else the empty one where that row belongs. */
static uint32_t *find_slot(const struct aggregate *agg, const struct task_key *key)
{
	const struct tuple id = task_key__identity(key, agg->query.keys);
	uint64_t hash = (id.word[0] ^ (id.word[1] ^ id.word[2] * GOLDEN_RATIO) * GOLDEN_RATIO);
	size_t at = (hash + id.word[3]) * GOLDEN_RATIO >> (64 - agg->slot_bits);

	for (; agg->slots[at]; at = (at + 1) & ((1UL << agg->slot_bits) - 1)) {
		const struct tuple other =
			task_key__identity(&row_at(agg, agg->slots[at] - 1)->key, agg->query.keys);

		if (other.word[0] == id.word[0] && other.word[1] == id.word[1] &&
		    other.word[2] == id.word[2] && other.word[3] == id.word[3])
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
		*find_slot(agg, &row_at(agg, i)->key) = i + 1;
}

/* The number of the row with @key, which is added if it is new. That may move all rows. */
static uint32_t find_row(struct aggregate *agg, const struct task_key *key)
{
	uint32_t *slot;

	if (agg->nr_rows == agg->capacity)
		grow(agg);
	slot = find_slot(agg, key);
	if (!*slot) {
		memset(row_at(agg, agg->nr_rows), 0, agg->row_size);
		row_at(agg, agg->nr_rows)->key = *key;
		*slot = ++agg->nr_rows;
	}
	return *slot - 1;
}

static bool is_on_wanted_cpu(const struct aggregate *agg, int cpu)
{
	const GArray *cpus = agg->query.filter->cpus;

	return !cpus || cpus__has(cpus, cpu);
}

/* Throttling happens to a cgroup as a whole, and not to a thread or on one CPU. */
static bool is_throttling(const struct counter_set *set, const struct counts_row *counts)
{
	unsigned int throttled = set->stat_values[STAT_THROTTLED];

	return throttled && counts->values[throttled];
}

static int add_cpu_balance(const struct cpu_balance_row *balance, void *arg, GError **err)
{
	struct aggregate *agg = arg;
	uint32_t index;

	if (!is_on_wanted_cpu(agg, balance->cpu))
		return 0;
	if (balance->kind != BALANCE_FOLLOWED)
		counter_set__add(agg->counters, balance__line(agg->balance, balance->kind),
				 balance->values);
	if (!query__needs_only_cpus(&agg->query))
		return 0;

	/* A CPU that was idle all the time has a row too. */
	index = find_row(agg, &(struct task_key){ .cpu = balance->cpu });
	if (balance->kind == BALANCE_FOLLOWED) {
		counter_set__add(agg->counters, row_at(agg, index)->values, balance->values);
		counter_set__add(agg->counters, balance__line(agg->balance, BALANCE_ROWS),
				 balance->values);
	}
	return 0;
}

static int add_counts(const struct counts_row *counts, void *arg, GError **err)
{
	struct aggregate *agg = arg;
	const struct query *query = &agg->query;
	const struct cgroup *cgroup = recording__cgroup(query->rec, counts->cgroup);
	const struct counter_set *set = agg->counters;
	struct thread thread = {};
	struct task_key key;
	struct row *row;
	uint32_t index;

	if (!is_on_wanted_cpu(agg, counts->cpu) ||
	    (query->keys != BY_CGROUP && is_throttling(set, counts)))
		return 0;
	if ((query->keys != BY_CGROUP || filter__has_threads(query->filter)) &&
	    recording__thread(query->rec, counts->thread, &thread, err))
		return -1;
	if (!filter__passes_task(query->filter, &thread, cgroup)) {
		counter_set__add(set, balance__line(agg->balance, BALANCE_FILTERED), counts->values);
		return 0;
	}
	if (agg->nr_rows >= ROWS_MAX)
		return fail(err, "there are more than %u rows; narrow them with --time", ROWS_MAX);
	if (query__task_key(query, &thread, cgroup, &key, err))
		return -1;
	if (agg->processes) {
		const struct process_node *node = process_tree__add(agg->processes, key.id, err);

		if (!node)
			return -1;
		key.id = node->first;
	}

	key.cpu = query->keys & BY_CPU ? counts->cpu : 0;
	index = find_row(agg, &key);
	row = row_at(agg, index);
	if (row->key.cgroup != cgroup)
		row->key.cgroup = NULL;
	counter_set__add(set, row->values, counts->values);
	counter_set__add(set, balance__line(agg->balance, BALANCE_ROWS), counts->values);
	return 0;
}

/* In a recording of all CPUs, each cgroup made in the span gets a row, even if nothing ran in it. */
static void add_new_cgroups(struct aggregate *agg, struct span span)
{
	const GPtrArray *cgroups = recording__cgroups(agg->query.rec);
	uint64_t from, to;

	if (span.first == span.end || !recording__meta_is(agg->query.rec, "scope", "all") ||
	    filter__has_threads(agg->query.filter))
		return;
	from = recording__interval(agg->query.rec, span.first).start;
	to = recording__interval(agg->query.rec, span.end - 1).end;
	for (guint i = 0; i < cgroups->len; i++) {
		const struct cgroup *cgroup = cgroups->pdata[i];

		if (cgroup->created > from && cgroup->created <= to &&
		    filter__passes_cgroup(agg->query.filter, cgroup))
			find_row(agg, &(struct task_key){ .cgroup = cgroup });
	}
}

/* Adds the row's parent if that has no row yet. */
static uint32_t find_parent(struct aggregate *agg, const struct row *row)
{
	const struct process_node *process;
	const struct cgroup *cgroup;

	if (agg->processes) {
		process = aggregate__process(agg, row)->parent;
		return process ? find_row(agg, &(struct task_key){ .id = process->first }) : NO_ROW;
	}
	cgroup = row->key.cgroup->parent;
	return cgroup ? find_row(agg, &(struct task_key){ .cgroup = cgroup }) : NO_ROW;
}

/* Until now a process has gone by its first program, since its last was not known. */
static void name_processes(struct aggregate *agg)
{
	for (uint32_t i = 0; i < agg->nr_rows; i++) {
		const struct process_node *node = aggregate__process(agg, row_at(agg, i));
		struct task_key *key = &row_at(agg, i)->key;

		key->id = node->last;
		key->pid = node->pid ?: key->pid;
		key->comm = node->comm ?: key->comm;
	}
}

static void add_ancestors(struct aggregate *agg)
{
	GArray *tree = g_array_new(FALSE, FALSE, sizeof(struct tree_node));

	for (uint32_t i = 0; i < agg->nr_rows; i++) {
		struct tree_node node = { .parent = find_parent(agg, row_at(agg, i)) };

		g_array_append_val(tree, node);
	}
	agg->tree = (struct tree_node *)g_array_free(tree, FALSE);
}

/* Sums from the leaves up, so that each row is visited once however deep the tree is. */
static void sum_subtrees(struct aggregate *agg)
{
	g_autofree uint32_t *waiting = g_new0(uint32_t, agg->nr_rows);
	unsigned int nr = agg->counters->nr_values;

	for (uint32_t i = 0; i < agg->nr_rows; i++)
		if (agg->tree[i].parent != NO_ROW)
			waiting[agg->tree[i].parent]++;

	for (uint32_t leaf = 0; leaf < agg->nr_rows; leaf++) {
		for (uint32_t i = leaf; !waiting[i]; i = agg->tree[i].parent) {
			uint32_t parent = agg->tree[i].parent;
			struct row *row = row_at(agg, i);

			waiting[i] = NO_ROW;
			counter_set__add(agg->counters, row->values + nr, row->values);
			if (parent == NO_ROW)
				break;
			counter_set__add(agg->counters, row_at(agg, parent)->values + nr,
					 row->values + nr);
			waiting[parent]--;
		}
	}
}

/* With a list of CPUs, the balance is that of those CPUs. */
static int read_rows(struct aggregate *agg, GError **err)
{
	const struct query *query = &agg->query;
	struct recording *rec = query->rec;

	if (query__needs_only_cpus(query))
		return recording__each_cpu_balance(rec, query->span, add_cpu_balance, agg, err);
	if (query->filter->cpus ?
	    recording__each_cpu_balance(rec, query->span, add_cpu_balance, agg, err) :
	    recording__sum_balances(rec, query->span, agg->balance->values, err))
		return -1;
	return recording__each_count(rec, query->span, add_counts, agg, err);
}

struct aggregate *aggregate__new(const struct query *query, GError **err)
{
	struct recording *rec = query->rec;
	struct aggregate *agg;

	if (query__check(query, err))
		return NULL;

	agg = g_new0(struct aggregate, 1);
	agg->query = *query;
	agg->counters = recording__counters(rec);
	agg->duration = recording__duration(rec, query->span);
	agg->balance = balance__new(agg->counters);
	agg->processes = query->keys == BY_TREE ? process_tree__new(rec) : NULL;
	agg->row_size = sizeof(struct row) +
			(is_tree(agg) ? 2 : 1) * agg->counters->nr_values * sizeof(uint64_t);

	if (read_rows(agg, err)) {
		aggregate__free(agg);
		return NULL;
	}
	if (query->keys == BY_CGROUP)
		add_new_cgroups(agg, query->span);
	if (is_tree(agg)) {
		add_ancestors(agg);
		sum_subtrees(agg);
	}
	if (agg->processes)
		name_processes(agg);
	g_clear_pointer(&agg->slots, g_free);
	return agg;
}

void aggregate__free(struct aggregate *agg)
{
	if (!agg)
		return;
	g_clear_pointer(&agg->processes, process_tree__free);
	g_free(agg->order);
	g_free(agg->slots);
	g_free(agg->tree);
	g_free(agg->rows);
	g_free(agg->balance);
	g_free(agg);
}

const struct query *aggregate__query(const struct aggregate *agg)
{
	return &agg->query;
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

unsigned int aggregate__depth(const struct aggregate *agg, const struct row *row)
{
	return is_tree(agg) ? agg->tree[((const char *)row - agg->rows) / agg->row_size].depth : 0;
}

const struct process_node *aggregate__process(const struct aggregate *agg, const struct row *row)
{
	return process_tree__find(agg->processes, row->key.id);
}

struct row_counts aggregate__own(const struct aggregate *agg, const struct row *row)
{
	return (struct row_counts){ agg->counters, row->values, agg->duration };
}

struct row_counts aggregate__subtree(const struct aggregate *agg, const struct row *row)
{
	struct row_counts counts = aggregate__own(agg, row);

	if (is_tree(agg))
		counts.values += agg->counters->nr_values;
	return counts;
}

struct ranking {
	const struct aggregate *agg;
	double (*rank)(const struct aggregate *agg, const struct row *row, void *arg);
	void *arg;
};

/* A float halves the memory that sorting takes. Ranks that round alike are computed again. */
struct ranked {
	float rank;
	uint32_t row : 31;
	uint32_t rounded : 1;
};

static double rank_of(const struct ranking *ranking, uint32_t row)
{
	double rank = ranking->rank(ranking->agg, row_at(ranking->agg, row), ranking->arg);

	return isnan(rank) ? INFINITY : rank;
}

static int compare_ranked(const void *a, const void *b, void *ranking)
{
	const struct ranked *x = a, *y = b;
	double left = x->rank, right = y->rank;

	if (left == right && (x->rounded || y->rounded)) {
		left = rank_of(ranking, x->row);
		right = rank_of(ranking, y->row);
	}
	if (left != right)
		return left < right ? -1 : 1;
	return (int)x->row - (int)y->row;
}

static uint32_t *order_by_rank(struct ranking *ranking)
{
	uint32_t nr = ranking->agg->nr_rows, *order;
	g_autofree struct ranked *ranked = g_new(struct ranked, nr + 1);

	for (uint32_t i = 0; i < nr; i++) {
		double rank = rank_of(ranking, i);

		ranked[i] = (struct ranked){ rank, i, (float)rank != rank };
	}
	qsort_r(ranked, nr, sizeof(*ranked), compare_ranked, ranking);

	order = g_new0(uint32_t, nr + 1);
	for (uint32_t i = 0; i < nr; i++)
		order[i] = ranked[i].row;
	return order;
}

/* Chooses @limit rows in sorted order, each after those of its ancestors not yet chosen. */
static bool *choose_branches(const struct aggregate *agg, size_t limit)
{
	g_autofree uint32_t *chain = g_new(uint32_t, agg->nr_rows);
	bool *chosen = g_new0(bool, agg->nr_rows);

	for (uint32_t i = 0; i < agg->nr_rows && limit; i++) {
		uint32_t len = 0;

		for (uint32_t row = agg->order[i]; row != NO_ROW && !chosen[row];
		     row = agg->tree[row].parent)
			chain[len++] = row;
		for (; len && limit; limit--)
			chosen[chain[--len]] = true;
	}
	return chosen;
}

static void order_as_tree(struct aggregate *agg, size_t limit)
{
	g_autofree bool *chosen = choose_branches(agg, limit);
	g_autofree uint32_t *child = g_new(uint32_t, agg->nr_rows);
	g_autofree uint32_t *sibling = g_new(uint32_t, agg->nr_rows);
	uint32_t at = NO_ROW;

	for (uint32_t i = 0; i < agg->nr_rows; i++)
		child[i] = NO_ROW;
	for (uint32_t i = agg->nr_rows; i--;) {
		uint32_t row = agg->order[i], parent = agg->tree[row].parent;
		uint32_t *first = parent == NO_ROW ? &at : &child[parent];

		if (chosen[row]) {
			sibling[row] = *first;
			*first = row;
		}
	}

	for (agg->nr_ordered = 0; at != NO_ROW;) {
		struct tree_node *node = &agg->tree[at];

		node->depth = node->parent == NO_ROW ? 0 : agg->tree[node->parent].depth + 1;
		agg->order[agg->nr_ordered++] = at;
		if (child[at] != NO_ROW) {
			at = child[at];
			continue;
		}
		while (sibling[at] == NO_ROW && agg->tree[at].parent != NO_ROW)
			at = agg->tree[at].parent;
		at = sibling[at];
	}
}

size_t aggregate__sort(struct aggregate *agg,
		       double (*rank)(const struct aggregate *agg, const struct row *row,
				      void *arg),
		       void *arg, size_t limit)
{
	g_clear_pointer(&agg->order, g_free);
	agg->order = order_by_rank(&(struct ranking){ agg, rank, arg });
	agg->nr_ordered = MIN(agg->nr_rows, limit);
	if (is_tree(agg))
		order_as_tree(agg, limit);
	return agg->nr_rows - agg->nr_ordered;
}
