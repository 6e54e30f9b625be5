// SPDX-License-Identifier: GPL-2.0
#include "query/call_tree.h"
#include "query/stack_ends.h"

struct builder {
	struct call_tree *tree;
	struct samples *samples;
	const struct call_tree_input *input;
	GHashTable *frames;	/* struct function -> struct call_frame */
	GPtrArray *stack;
};

static const char *keep(struct call_tree *tree, const char *text)
{
	return text ? g_string_chunk_insert_const(tree->strings, text) : NULL;
}

static const struct call_frame *find_frame(struct call_tree *tree, enum call_kind kind,
					   const char *name, const char *binary)
{
	struct call_frame frame = { kind, keep(tree, name), keep(tree, binary) };

	return tuples__intern(tree->frames, TUPLE(kind, WORD(frame.name), WORD(frame.binary)),
			      &frame, sizeof(frame));
}

static struct call_node *find_child(struct call_tree *tree, struct call_node *parent,
				    const struct call_frame *frame)
{
	bool is_new;
	struct call_node *node = tuples__get(tree->children, TUPLE(WORD(parent), WORD(frame)),
					     sizeof(*node), &is_new);

	if (is_new) {
		*node = (struct call_node){ parent, frame, .index = tree->nodes->len };
		g_ptr_array_add(tree->nodes, node);
	}
	return node;
}

struct call_tree *call_tree__new(void)
{
	struct call_tree *tree = g_new(struct call_tree, 1);

	tree->nodes = g_ptr_array_new();
	tree->children = tuples__new();
	tree->frames = tuples__new();
	tree->strings = g_string_chunk_new(16384);
	find_child(tree, NULL, find_frame(tree, CALL_ROOT, "all", NULL));
	return tree;
}

void call_tree__free(struct call_tree *tree)
{
	if (!tree)
		return;
	g_ptr_array_unref(tree->nodes);
	g_hash_table_unref(tree->children);
	g_hash_table_unref(tree->frames);
	g_string_chunk_free(tree->strings);
	g_free(tree);
}

static const struct call_frame *new_code_frame(const struct builder *builder,
					       const struct function *function)
{
	const struct call_tree_input *input = builder->input;
	struct function shown = input->rename ? input->rename(function, input->arg) : *function;
	g_autofree char *label = function__label(&shown);
	g_autofree char *binary = NULL;

	if (!shown.symbol)
		return find_frame(builder->tree, CALL_UNNAMED, label,
				  symbols_status_texts[shown.why_unnamed]);
	/* A comparison is meant to merge the builds of a binary. */
	binary = input->rename ? g_strdup(shown.binary->name) :
				 functions__binary_label(builder->samples->functions, shown.binary);
	return find_frame(builder->tree, shown.binary->kind == BINARY_KERNEL ? CALL_KERNEL : CALL_USER,
			  label, binary);
}

static const struct call_frame *code_frame(const struct builder *builder,
					   const struct profile_location *location)
{
	struct function *function = samples__function(builder->samples, location);
	const struct call_frame *frame = g_hash_table_lookup(builder->frames, function);

	if (!frame) {
		frame = new_code_frame(builder, function);
		g_hash_table_insert(builder->frames, function, (void *)frame);
	}
	return frame;
}

static void add_sample(const struct builder *builder, const struct profile_sample *sample)
{
	const char *mark = stack_end__mark(sample->stack_end);
	g_autofree char *cgroup = cgroup__label(sample->cgroup);
	struct call_tree *tree = builder->tree;
	struct call_node *node = tree->nodes->pdata[0];

	node = find_child(tree, node, find_frame(tree, CALL_CGROUP, cgroup, NULL));
	node = find_child(tree, node,
			  find_frame(tree, CALL_COMM, comm__label(sample->thread.comm), NULL));
	if (mark)
		node = find_child(tree, node, find_frame(tree, CALL_UNNAMED, mark,
							 stack_end_texts[sample->stack_end]));
	profile_frame__stack(sample->frame, builder->stack);
	for (guint i = builder->stack->len; i--;)
		node = find_child(tree, node, code_frame(builder, builder->stack->pdata[i]));
	for (; node; node = node->parent)
		node->weights[builder->input->side] += (double)sample->period / builder->input->nr_runs;
}

void call_tree__add(struct call_tree *tree, struct samples *samples,
		    const struct call_tree_input *input)
{
	g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	const struct builder builder = { tree, samples, input, frames, stack };
	const struct profile_sample *sample;

	for_each_sample(sample, samples)
		add_sample(&builder, sample);
}
