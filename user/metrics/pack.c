// SPDX-License-Identifier: GPL-2.0
/*
 * Packing sets that overlap is NP-hard. Best-fit gives a first answer, which is improved by
 * taking parts of it out and putting them back in another order. A small problem is then
 * searched in full, with that answer as the bound. Effort is counted in steps, never in time, so
 * the same problem gets the same answer.
 */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "metrics/pack.h"

#define IMPROVE_EFFORT		12000000
#define EXHAUST_EFFORT		12000000
#define EFFORT_OF_FITS		4000	/* it may make dozens of system calls */
#define EXHAUST_NEEDS_MAX	24
#define UNPLACED		(-1)

struct need {
	unsigned int size;
	unsigned int events[];	/* ascending */
};

struct problem {
	const struct pack_rules *rules;
	GPtrArray *names;	/* sorted; an event is its index */
	GPtrArray *needs;	/* largest first, none within another */
	unsigned int words;	/* in a bitmap of events */
	GHashTable *verdicts;	/* of rules->fits(), by bitmap */
};

static bool bitmap__has(const guint64 *bitmap, unsigned int event)
{
	return bitmap[event / 64] >> event % 64 & 1;
}

static void bitmap__add(guint64 *bitmap, const struct need *need)
{
	for (unsigned int i = 0; i < need->size; i++)
		bitmap[need->events[i] / 64] |= 1ULL << need->events[i] % 64;
}

static unsigned int bitmap__lacks(const guint64 *bitmap, const struct need *need)
{
	unsigned int lacking = 0;

	for (unsigned int i = 0; i < need->size; i++)
		lacking += !bitmap__has(bitmap, need->events[i]);
	return lacking;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

static GPtrArray *distinct_names(const GPtrArray *needs)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *names = g_ptr_array_new();

	for (guint i = 0; i < needs->len; i++) {
		const GPtrArray *need = needs->pdata[i];

		for (guint j = 0; j < need->len; j++)
			if (g_hash_table_add(seen, need->pdata[j]))
				g_ptr_array_add(names, need->pdata[j]);
	}
	g_ptr_array_sort(names, compare_names);
	return names;
}

static struct need *need__new(const GPtrArray *all, const GPtrArray *names)
{
	struct need *need = g_malloc0(sizeof(*need) + names->len * sizeof(need->events[0]));
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	g_ptr_array_extend(sorted, (GPtrArray *)names, NULL, NULL);
	g_ptr_array_sort(sorted, compare_names);
	for (guint i = 0; i < sorted->len; i++) {
		void **found = bsearch(&sorted->pdata[i], all->pdata, all->len, sizeof(void *),
				       compare_names);

		if (!need->size || need->events[need->size - 1] != found - all->pdata)
			need->events[need->size++] = found - all->pdata;
	}
	return need;
}

static int compare_needs(const void *pa, const void *pb)
{
	const struct need *a = *(struct need * const *)pa, *b = *(struct need * const *)pb;

	if (a->size != b->size)
		return a->size > b->size ? -1 : 1;
	for (unsigned int i = 0; i < a->size; i++)
		if (a->events[i] != b->events[i])
			return a->events[i] < b->events[i] ? -1 : 1;
	return 0;
}

/* A need within another is met wherever that one is. */
static void drop_subsets(struct problem *problem)
{
	g_autofree guint64 *bitmaps = g_new0(guint64, problem->needs->len * problem->words);

	for (guint kept = 0; kept < problem->needs->len;) {
		const struct need *need = problem->needs->pdata[kept];
		bool met = !need->size;

		for (guint i = 0; i < kept && !met; i++)
			met = !bitmap__lacks(bitmaps + i * problem->words, need);
		if (met)
			g_ptr_array_remove_index(problem->needs, kept);
		else
			bitmap__add(bitmaps + kept++ * problem->words, need);
	}
}

static GPtrArray *problem__names(const struct problem *problem, const guint64 *bitmap)
{
	GPtrArray *names = g_ptr_array_new();

	for (guint event = 0; event < problem->names->len; event++)
		if (bitmap__has(bitmap, event))
			g_ptr_array_add(names, problem->names->pdata[event]);
	return names;
}

static int compare_groups(const void *pa, const void *pb)
{
	const GPtrArray *a = *(GPtrArray * const *)pa, *b = *(GPtrArray * const *)pb;
	int order = (int)b->len - (int)a->len;

	for (guint i = 0; !order && i < a->len; i++)
		order = strcmp(a->pdata[i], b->pdata[i]);
	return order;
}

struct solution {
	unsigned int nr_groups;
	unsigned int nr_counters;
	int *group_of;		/* each need */
	unsigned int *sizes;	/* of each group */
	guint64 *bitmaps;
};

struct search {
	struct problem *problem;
	struct need **needs;
	unsigned int nr_needs;
	unsigned int words;
	struct solution best, trial;
	GRand *rand;
	long effort;		/* what is left */
};

static guint64 *trial_bitmap(struct search *s, unsigned int group)
{
	return s->trial.bitmaps + group * s->words;
}

static void solution__init(struct solution *solution, const struct search *s)
{
	solution->group_of = g_new0(int, s->nr_needs + 1);
	solution->sizes = g_new0(unsigned int, s->nr_needs + 1);
	solution->bitmaps = g_new0(guint64, (s->nr_needs + 1) * s->words);
}

static void solution__clear(struct solution *solution)
{
	g_free(solution->group_of);
	g_free(solution->sizes);
	g_free(solution->bitmaps);
}

static void solution__copy(struct solution *to, const struct solution *from,
			   const struct search *s)
{
	to->nr_groups = from->nr_groups;
	to->nr_counters = from->nr_counters;
	memcpy(to->group_of, from->group_of, s->nr_needs * sizeof(*to->group_of));
	memcpy(to->sizes, from->sizes, from->nr_groups * sizeof(*to->sizes));
	memcpy(to->bitmaps, from->bitmaps, from->nr_groups * s->words * sizeof(*to->bitmaps));
}

static int solution__compare(const struct solution *a, const struct solution *b)
{
	return (int)(a->nr_groups - b->nr_groups) ?: (int)(a->nr_counters - b->nr_counters);
}

static bool rules_accept(struct search *s, unsigned int group, const struct need *need)
{
	const struct pack_rules *rules = s->problem->rules;
	size_t size = s->words * sizeof(guint64);
	guint64 *bitmap = g_memdup2(trial_bitmap(s, group), size);
	g_autoptr(GPtrArray) names = NULL;
	g_autoptr(GBytes) key = NULL;
	void *verdict;

	bitmap__add(bitmap, need);
	key = g_bytes_new_take(bitmap, size);
	s->effort -= 10;
	if (g_hash_table_lookup_extended(s->problem->verdicts, key, NULL, &verdict))
		return verdict;

	names = problem__names(s->problem, bitmap);
	verdict = GINT_TO_POINTER(rules->fits(names, rules->data));
	g_hash_table_insert(s->problem->verdicts, g_steal_pointer(&key), verdict);
	s->effort -= EFFORT_OF_FITS;
	return verdict;
}

static bool has_room(struct search *s, unsigned int group, const struct need *need,
		     unsigned int lacking)
{
	const struct pack_rules *rules = s->problem->rules;

	return s->trial.sizes[group] + lacking <= rules->max_size &&
	       (!lacking || !rules->fits || rules_accept(s, group, need));
}

/* @group may be the one after the last, which opens it. */
static void place(struct search *s, unsigned int index, unsigned int group)
{
	struct solution *trial = &s->trial;
	unsigned int lacking;

	if (group == trial->nr_groups) {
		memset(trial_bitmap(s, group), 0, s->words * sizeof(guint64));
		trial->sizes[trial->nr_groups++] = 0;
	}
	lacking = bitmap__lacks(trial_bitmap(s, group), s->needs[index]);
	bitmap__add(trial_bitmap(s, group), s->needs[index]);
	trial->sizes[group] += lacking;
	trial->nr_counters += lacking;
	trial->group_of[index] = group;
}

/* Where it adds the fewest events, and among those in the fullest group. */
static void place_best(struct search *s, unsigned int index)
{
	unsigned int best = s->trial.nr_groups, best_lacking = G_MAXUINT;
	const struct need *need = s->needs[index];

	for (unsigned int group = 0; group < s->trial.nr_groups; group++) {
		unsigned int lacking = bitmap__lacks(trial_bitmap(s, group), need);

		if (lacking > best_lacking ||
		    (lacking == best_lacking && s->trial.sizes[group] <= s->trial.sizes[best]) ||
		    !has_room(s, group, need, lacking))
			continue;
		best = group;
		best_lacking = lacking;
	}
	s->effort -= s->trial.nr_groups * (1 + need->size / 4);
	place(s, index, best);
}

static unsigned int random_below(struct search *s, unsigned int bound)
{
	return g_rand_int(s->rand) % bound;
}

/* Makes the trial the best solution less some groups and needs. Returns how many went to @out. */
static unsigned int ruin(struct search *s, unsigned int *out, int *renumbered)
{
	unsigned int nr_groups = s->best.nr_groups, nr_out = 0;
	unsigned int event = random_below(s, s->problem->names->len);
	int victims[] = { random_below(s, nr_groups), random_below(s, nr_groups) };

	s->trial.nr_groups = s->trial.nr_counters = 0;
	for (unsigned int group = 0; group < nr_groups; group++)
		renumbered[group] = UNPLACED;

	for (unsigned int i = 0; i < s->nr_needs; i++) {
		int group = s->best.group_of[i];
		bool shares = bitmap__has(s->best.bitmaps + group * s->words, event);

		if (group == victims[0] || group == victims[1] ||
		    random_below(s, shares ? 3 : s->nr_needs / 4 + 2) == 0) {
			out[nr_out++] = i;
			continue;
		}
		if (renumbered[group] == UNPLACED)
			renumbered[group] = s->trial.nr_groups;
		place(s, i, renumbered[group]);
		s->effort -= 2 + s->needs[i]->size / 2;
	}
	return nr_out;
}

static void improve(struct search *s)
{
	g_autofree unsigned int *out = g_new(unsigned int, s->nr_needs);
	g_autofree int *renumbered = g_new(int, s->nr_needs);
	unsigned int rounds = 20 * s->nr_needs * s->nr_needs;

	for (s->effort = IMPROVE_EFFORT; s->effort > 0 && rounds && s->best.nr_groups > 1; rounds--) {
		unsigned int nr_out = ruin(s, out, renumbered);

		/* Large needs mostly go back first, as they came. */
		for (unsigned int swaps = random_below(s, nr_out); swaps--;) {
			unsigned int a = random_below(s, nr_out), b = random_below(s, nr_out);
			unsigned int index = out[a];

			out[a] = out[b];
			out[b] = index;
		}
		for (unsigned int i = 0; i < nr_out; i++)
			place_best(s, out[i]);
		/* Taking an equal one lets the search wander off a plateau. */
		if (solution__compare(&s->trial, &s->best) <= 0)
			solution__copy(&s->best, &s->trial, s);
	}
}

static void exhaust(struct search *s, unsigned int index);

static void exhaust_with(struct search *s, unsigned int index, unsigned int group)
{
	unsigned int nr_groups = s->trial.nr_groups, nr_counters = s->trial.nr_counters;
	unsigned int size = s->trial.sizes[group];
	guint64 bitmap[PACK_EVENTS_MAX / 64 + 1];

	memcpy(bitmap, trial_bitmap(s, group), s->words * sizeof(guint64));
	place(s, index, group);
	exhaust(s, index + 1);
	memcpy(trial_bitmap(s, group), bitmap, s->words * sizeof(guint64));
	s->trial.sizes[group] = size;
	s->trial.nr_groups = nr_groups;
	s->trial.nr_counters = nr_counters;
}

static void exhaust(struct search *s, unsigned int index)
{
	unsigned int nr_groups = s->trial.nr_groups, lacking[EXHAUST_NEEDS_MAX];

	s->effort -= 2 + nr_groups;
	if (s->effort <= 0 || solution__compare(&s->trial, &s->best) >= 0)
		return;
	if (index == s->nr_needs) {
		solution__copy(&s->best, &s->trial, s);
		return;
	}

	for (unsigned int group = 0; group < nr_groups; group++) {
		lacking[group] = bitmap__lacks(trial_bitmap(s, group), s->needs[index]);
		if (!lacking[group]) {
			exhaust_with(s, index, group);	/* nowhere else is cheaper */
			return;
		}
	}
	for (unsigned int group = 0; group < nr_groups; group++)
		if (has_room(s, group, s->needs[index], lacking[group]))
			exhaust_with(s, index, group);
	exhaust_with(s, index, nr_groups);
}

static GPtrArray *problem__solve(struct problem *problem, bool *optimal)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct search s = {
		.problem = problem,
		.needs = (struct need **)problem->needs->pdata,
		.nr_needs = problem->needs->len,
		.words = problem->words,
		.rand = rand,
	};

	solution__init(&s.best, &s);
	solution__init(&s.trial, &s);
	for (unsigned int i = 0; i < s.nr_needs; i++)
		place_best(&s, i);
	solution__copy(&s.best, &s.trial, &s);
	improve(&s);

	*optimal = s.best.nr_groups <= 1;
	if (!*optimal && s.nr_needs <= EXHAUST_NEEDS_MAX) {
		s.effort = EXHAUST_EFFORT;
		s.trial.nr_groups = s.trial.nr_counters = 0;
		exhaust(&s, 0);
		*optimal = s.effort > 0;
	}

	for (unsigned int group = 0; group < s.best.nr_groups; group++)
		g_ptr_array_add(groups, problem__names(problem, s.best.bitmaps + group * s.words));
	solution__clear(&s.trial);
	solution__clear(&s.best);
	return groups;
}

GPtrArray *pack(const GPtrArray *needs, const struct pack_rules *rules, bool *optimal,
		GError **err)
{
	g_autoptr(GPtrArray) names = distinct_names(needs);
	g_autoptr(GPtrArray) numbered = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) verdicts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							       (GDestroyNotify)g_bytes_unref, NULL);
	struct problem problem = { rules, names, numbered, names->len / 64 + 1, verdicts };
	GPtrArray *groups;

	if (needs->len > PACK_NEEDS_MAX || names->len > PACK_EVENTS_MAX)
		return fail_null(err, "a plan takes at most %d metrics and %d events; choose some with -M",
				 PACK_NEEDS_MAX, PACK_EVENTS_MAX);

	for (guint i = 0; i < needs->len; i++)
		g_ptr_array_add(numbered, need__new(names, needs->pdata[i]));
	g_ptr_array_sort(numbered, compare_needs);
	drop_subsets(&problem);

	groups = problem__solve(&problem, optimal);
	g_ptr_array_sort(groups, compare_groups);
	return groups;
}
