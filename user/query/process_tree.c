// SPDX-License-Identifier: GPL-2.0
#include "query/process_tree.h"

struct process_tree {
	struct recording *rec;
	GPtrArray *nodes;
	GHashTable *by_program;	/* the node is NULL while the program is in @path */
	GArray *path;		/* struct program: the one being added, then its new ancestors */
};

struct process_tree *process_tree__new(struct recording *rec)
{
	struct process_tree *tree = g_new(struct process_tree, 1);

	tree->rec = rec;
	tree->nodes = g_ptr_array_new_with_free_func(g_free);
	tree->by_program = g_hash_table_new(NULL, NULL);
	tree->path = g_array_new(FALSE, FALSE, sizeof(struct program));
	return tree;
}

void process_tree__free(struct process_tree *tree)
{
	g_array_unref(tree->path);
	g_hash_table_unref(tree->by_program);
	g_ptr_array_unref(tree->nodes);
	g_free(tree);
}

const struct process_node *process_tree__find(const struct process_tree *tree, uint64_t id)
{
	return g_hash_table_lookup(tree->by_program, GSIZE_TO_POINTER(id));
}

/* A parent that is still in the path is a cycle, in a damaged file. It is taken for none. */
static const struct process_node *attach(struct process_tree *tree, const struct program *program)
{
	struct process_node *parent = (void *)process_tree__find(tree, program->parent);
	struct process_node *node = parent;

	if (!program->parent || !parent || !program->follows_parent) {
		node = g_new(struct process_node, 1);
		*node = (struct process_node){
			.parent = program->parent ? parent : NULL,
			.first = program->id,
			.start = program->start,
			.pid = program->pid,
		};
		g_ptr_array_add(tree->nodes, node);
	}
	node->last = program->id;
	node->comm = program->comm;
	g_hash_table_insert(tree->by_program, GSIZE_TO_POINTER(program->id), node);
	return node;
}

const struct process_node *process_tree__add(struct process_tree *tree, uint64_t id, GError **err)
{
	const struct process_node *node = process_tree__find(tree, id);
	struct program program;

	if (node)
		return node;
	g_array_set_size(tree->path, 0);
	do {
		if (recording__program(tree->rec, id, false, &program, err))
			return NULL;
		/* An ancestor in a rotated file that was not given. */
		if (!program.pid && tree->path->len)
			break;
		g_array_append_val(tree->path, program);
		g_hash_table_insert(tree->by_program, GSIZE_TO_POINTER(id), NULL);
		id = program.parent;
	} while (id && !g_hash_table_contains(tree->by_program, GSIZE_TO_POINTER(id)));

	for (guint i = tree->path->len; i--;)
		node = attach(tree, &g_array_index(tree->path, struct program, i));
	return node;
}
