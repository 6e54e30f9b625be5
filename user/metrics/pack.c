// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "metrics/packing.h"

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

GPtrArray *problem__names(const struct problem *problem, const guint64 *bitmap)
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
