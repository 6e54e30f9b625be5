// SPDX-License-Identifier: GPL-2.0
#include "base/ranges.h"

struct ranges {
	GTree *tree;	/* each struct range is both key and value */
	const struct range_refs *refs;
};

/* Overlapping ranges compare equal. Those in the tree never overlap, so they are in order. */
static gint compare(gconstpointer left, gconstpointer right)
{
	const struct range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

struct ranges *ranges__new(const struct range_refs *refs)
{
	struct ranges *ranges = g_new(struct ranges, 1);

	*ranges = (struct ranges){ g_tree_new(compare), refs };
	return ranges;
}

/* @range must not overlap any other. */
static void add(struct ranges *ranges, const struct range *range)
{
	struct range *copy = g_memdup2(range, sizeof(*range));

	if (ranges->refs && range->object)
		ranges->refs->get(range->object);
	g_tree_insert(ranges->tree, copy, copy);
}

static void release(const struct ranges *ranges, struct range *range)
{
	if (ranges->refs && range->object)
		ranges->refs->put(range->object);
	g_free(range);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is declared here */
#define for_each_node(tree, node) \
	for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node))
/* NOLINTEND(bugprone-macro-parentheses) */

struct ranges *ranges__copy(const struct ranges *from)
{
	struct ranges *ranges = ranges__new(from->refs);

	for_each_node(from->tree, node)
		add(ranges, g_tree_node_value(node));
	return ranges;
}

void ranges__free(struct ranges *ranges)
{
	for_each_node(ranges->tree, node)
		release(ranges, g_tree_node_value(node));
	g_tree_unref(ranges->tree);
	g_free(ranges);
}

/* Takes @hole out of @old. Shrinking a key in place keeps the tree in order. */
static void cut(struct ranges *ranges, struct range *old, const struct range *hole)
{
	struct range above = { hole->end, old->end, old->offset + hole->end - old->start, old->object };

	if (old->start < hole->start) {
		old->end = hole->start;
		if (above.start < above.end)
			add(ranges, &above);
	} else if (above.start < above.end) {
		*old = above;
	} else {
		g_tree_remove(ranges->tree, old);
		release(ranges, old);
	}
}

void ranges__insert(struct ranges *ranges, const struct range *range)
{
	struct range *old;

	if (range->start >= range->end)
		return;
	while ((old = g_tree_lookup(ranges->tree, range)))
		cut(ranges, old, range);
	add(ranges, range);
}

const struct range *ranges__find(const struct ranges *ranges, uint64_t addr)
{
	return g_tree_lookup(ranges->tree, &(struct range){ .start = addr, .end = addr + 1 });
}

const struct range *ranges__next(const struct ranges *ranges, const struct range *previous)
{
	GTreeNode *node = previous ? g_tree_upper_bound(ranges->tree, previous) :
				     g_tree_node_first(ranges->tree);

	return node ? g_tree_node_value(node) : NULL;
}
