/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stacks merged from the outermost frame down, below their cgroup and comm. A tree can take the
 * samples of several recordings, and keeps copies of all names, so it may outlive them.
 *
 * A tree has a limit on its nodes, and never makes those that would be too narrow to keep. To know
 * which they are, it surveys all samples before it takes the first:
 *
 *	source = call_source__new(tree, samples, &input);	for each recording
 *	call_source__survey(source);				for each recording
 *	for_each_sample(sample, samples)
 *		call_source__add(source, sample);
 */
#ifndef PL_QUERY_CALL_TREE_H
#define PL_QUERY_CALL_TREE_H

#include "query/samples.h"

/* The page's frames.js has these numbers too. */
enum call_kind {
	CALL_ROOT, CALL_CGROUP, CALL_COMM, CALL_USER, CALL_KERNEL, CALL_UNNAMED, CALL_INLINED,
	CALL_INCOMPLETE,	/* stands for the callers that a stack lacks */
};

/* A tree has two weights for each node, so that it can compare old runs with new ones. */
enum side { OLD, NEW, NR_SIDES };

/* What a node stands for. Equal frames have one address, as have equal strings. */
struct call_frame {
	enum call_kind kind;
	unsigned int id;
	const char *name;
	const char *binary;	/* NULL unless it is code */
	const char *why;	/* it has no symbol, or lacks callers; or NULL */
};

struct call_node {
	struct call_node *parent;
	const struct call_frame *frame;
	double weights[NR_SIDES];	/* periods, with those of all nodes below */
	unsigned int index;		/* in the tree's nodes */
};

struct call_tree {
	GPtrArray *nodes;		/* the root first, and each node after its parent */
	double pruned;			/* the weight of the stacks that lost their inner frames */

	/* private */
	unsigned int max_nodes;
	struct sketch *sketch;
	float cutoff;			/* negative until the survey has ended */
	GHashTable *children, *frames;
	GStringChunk *strings;
};

struct call_tree *call_tree__new(unsigned int max_nodes);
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

struct call_source;

/* Call samples__find_shared_names() first. */
struct call_source *call_source__new(struct call_tree *tree, struct samples *samples,
				     const struct call_tree_input *input);
void call_source__free(struct call_source *source);

#define __free_call_source __attribute__((cleanup(call_source__cleanup)))
static inline void call_source__cleanup(struct call_source **source)
{
	call_source__free(*source);
}

void call_source__survey(struct call_source *source);

/* Returns the innermost node that the tree keeps of this stack. */
const struct call_node *call_source__add(struct call_source *source,
					 const struct profile_sample *sample);

const struct call_frame *call_source__frame(struct call_source *source,
					    const struct profile_location *location);

#endif
