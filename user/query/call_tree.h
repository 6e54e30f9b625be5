/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stacks merged from the outermost frame down, below their cgroup and comm. A tree can take the
 * samples of several recordings, and keeps copies of all names, so samples may be freed at once.
 */
#ifndef PL_QUERY_CALL_TREE_H
#define PL_QUERY_CALL_TREE_H

#include "query/samples.h"

/* The page's flame.js has these numbers too. */
enum call_kind { CALL_ROOT, CALL_CGROUP, CALL_COMM, CALL_USER, CALL_KERNEL, CALL_UNNAMED };

/* A tree has two weights for each node, so that it can compare old runs with new ones. */
enum side { OLD, NEW, NR_SIDES };

/* What a node stands for. Equal frames have one address, as have equal strings. */
struct call_frame {
	enum call_kind kind;
	const char *name;
	const char *binary;	/* or why the code has no symbol; NULL unless it is code */
};

struct call_node {
	struct call_node *parent;
	const struct call_frame *frame;
	double weights[NR_SIDES];	/* periods, with those of all nodes below */
	unsigned int index;		/* in the tree's nodes */
};

struct call_tree {
	GPtrArray *nodes;		/* the root first, and each node after its parent */

	/* private */
	GHashTable *children, *frames;
	GStringChunk *strings;
};

struct call_tree *call_tree__new(void);
void call_tree__free(struct call_tree *tree);

#define __free_call_tree __attribute__((cleanup(call_tree__cleanup)))
static inline void call_tree__cleanup(struct call_tree **tree)
{
	call_tree__free(*tree);
}

/* How one recording's samples go into a tree. */
struct call_tree_input {
	enum side side;
	unsigned int nr_runs;		/* on that side; the weights are their mean */
	/* If not NULL, gives the function to show instead, so that two builds can share frames. */
	struct function (*rename)(const struct function *function, const void *arg);
	const void *arg;
};

/* Call samples__find_shared_names() first. */
void call_tree__add(struct call_tree *tree, struct samples *samples,
		    const struct call_tree_input *input);

#endif
