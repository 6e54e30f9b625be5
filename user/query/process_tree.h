/* SPDX-License-Identifier: GPL-2.0 */
/* Who started whom. A node is a process from its fork to its exit, through all of its execs. */
#ifndef PL_QUERY_PROCESS_TREE_H
#define PL_QUERY_PROCESS_TREE_H

#include "store/programs.h"

struct process_node {
	const struct process_node *parent;
	uint64_t first, last;	/* the ids of the first and the last of its programs that were added */
	uint64_t start;
	const char *comm;	/* of the last */
	uint32_t pid;
};

struct process_tree;

struct process_tree *process_tree__new(struct recording *rec);
void process_tree__free(struct process_tree *tree);

/* Returns the node of the program @id, which is added with its ancestors if it is new. */
const struct process_node *process_tree__add(struct process_tree *tree, uint64_t id, GError **err);

/* For a program that has been added. */
const struct process_node *process_tree__find(const struct process_tree *tree, uint64_t id);

#endif
