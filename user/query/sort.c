// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "query/rowset.h"

struct ranking {
	const struct aggregate *agg;
	double (*rank)(const struct aggregate *agg, const struct row *row, void *arg);
	void *arg;
};

/* Half the size of a double and an index. Only ranks that round alike need a second look. */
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

/* Takes each row in turn, after those of its ancestors that are not yet taken. */
static bool *choose_branches(const struct aggregate *agg, size_t limit)
{
	g_autofree uint32_t *chain = g_new(uint32_t, agg->nr_rows);
	bool *chosen = g_new0(bool, agg->nr_rows);

	for (uint32_t i = 0; i < agg->nr_rows && limit; i++) {
		uint32_t len = 0;

		for (uint32_t row = agg->order[i]; row != NO_ROW && !chosen[row];
		     row = row_at(agg, row)->parent)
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
		uint32_t row = agg->order[i], parent = row_at(agg, row)->parent;
		uint32_t *first = parent == NO_ROW ? &at : &child[parent];

		if (chosen[row]) {
			sibling[row] = *first;
			*first = row;
		}
	}

	for (agg->nr_ordered = 0; at != NO_ROW;) {
		struct row *row = row_at(agg, at);

		row->depth = row->parent == NO_ROW ? 0 : row_at(agg, row->parent)->depth + 1;
		agg->order[agg->nr_ordered++] = at;
		if (child[at] != NO_ROW) {
			at = child[at];
			continue;
		}
		while (sibling[at] == NO_ROW && row_at(agg, at)->parent != NO_ROW)
			at = row_at(agg, at)->parent;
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
	if (agg->key == BY_CGROUP)
		order_as_tree(agg, limit);
	return agg->nr_rows - agg->nr_ordered;
}

struct alphabet {
	const char *(*name)(const struct row *row);
	GHashTable *places;	/* by address, as a recording keeps each name once */
	int direction;
};

static double place_of(const struct aggregate *agg, const struct row *row, void *arg)
{
	const struct alphabet *alphabet = arg;
	const char *name = alphabet->name(row);

	if (!name)
		return NAN;
	return alphabet->direction * GPOINTER_TO_INT(g_hash_table_lookup(alphabet->places, name));
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char **)a, *(const char **)b);
}

size_t aggregate__sort_by_name(struct aggregate *agg, const char *(*name)(const struct row *row),
			       bool reverse, size_t limit)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autofree void **names = NULL;
	guint nr;

	for (uint32_t i = 0; i < agg->nr_rows; i++)
		if (name(row_at(agg, i)))
			g_hash_table_add(places, (char *)name(row_at(agg, i)));
	names = g_hash_table_get_keys_as_array(places, &nr);
	qsort(names, nr, sizeof(*names), compare_names);
	for (guint i = 0; i < nr; i++)
		g_hash_table_insert(places, names[i], GINT_TO_POINTER(i));
	return aggregate__sort(agg, place_of, &(struct alphabet){ name, places, reverse ? -1 : 1 },
			       limit);
}
