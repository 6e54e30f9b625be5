// SPDX-License-Identifier: GPL-2.0
#include "query/call_tree.h"
#include "query/sketch.h"
#include "query/stack_ends.h"

/* The sketch lets some narrow nodes through, so its cutoff aims at this part of the limit. */
#define CUTOFF_SHARE 0.9

struct call_source {
	struct call_tree *tree;
	struct samples *samples;
	struct call_tree_input input;
	GPtrArray *by_location;		/* frames, by a location's index */
	GHashTable *by_address;		/* frames, by function, cgroup or comm */
	GPtrArray *stack;		/* of locations */
	GPtrArray *path;		/* of frames, outermost first */
};

static const char *keep(struct call_tree *tree, const char *text)
{
	return text ? g_string_chunk_insert_const(tree->strings, text) : NULL;
}

static const struct call_frame *find_frame(struct call_tree *tree, enum call_kind kind,
					   const char *name, const char *binary, const char *why)
{
	struct call_frame frame = {
		kind, g_hash_table_size(tree->frames), keep(tree, name), keep(tree, binary), why
	};

	return tuples__intern(tree->frames, TUPLE(kind, WORD(frame.name), WORD(frame.binary), WORD(why)),
			      &frame, sizeof(frame));
}

/* Returns NULL if the node is new, and the tree is full. */
static struct call_node *find_child(struct call_tree *tree, struct call_node *parent,
				    const struct call_frame *frame)
{
	const struct tuple *key = TUPLE(WORD(parent), WORD(frame));
	struct call_node *node;
	bool is_new;

	if (tree->nodes->len >= tree->max_nodes)
		return g_hash_table_lookup(tree->children, key);
	node = tuples__get(tree->children, key, sizeof(*node), &is_new);
	if (is_new) {
		*node = (struct call_node){ parent, frame, .index = tree->nodes->len };
		g_ptr_array_add(tree->nodes, node);
	}
	return node;
}

struct call_tree *call_tree__new(unsigned int max_nodes)
{
	struct call_tree *tree = g_new(struct call_tree, 1);

	*tree = (struct call_tree){
		.nodes = g_ptr_array_new(),
		.max_nodes = max_nodes,
		.sketch = sketch__new(),
		.cutoff = -1,
		.children = tuples__new(),
		.frames = tuples__new(),
		.strings = g_string_chunk_new(16384),
	};
	find_child(tree, NULL, find_frame(tree, CALL_ROOT, "all", NULL, NULL));
	return tree;
}

void call_tree__free(struct call_tree *tree)
{
	if (!tree)
		return;
	g_ptr_array_unref(tree->nodes);
	g_free(tree->sketch);
	g_hash_table_unref(tree->children);
	g_hash_table_unref(tree->frames);
	g_string_chunk_free(tree->strings);
	g_free(tree);
}

struct call_source *call_source__new(struct call_tree *tree, struct samples *samples,
				     const struct call_tree_input *input)
{
	struct call_source *source = g_new(struct call_source, 1);

	*source = (struct call_source){
		tree, samples, *input, g_ptr_array_new(), g_hash_table_new(NULL, NULL),
		g_ptr_array_new(), g_ptr_array_new(),
	};
	return source;
}

void call_source__free(struct call_source *source)
{
	if (!source)
		return;
	g_ptr_array_unref(source->by_location);
	g_hash_table_unref(source->by_address);
	g_ptr_array_unref(source->stack);
	g_ptr_array_unref(source->path);
	g_free(source);
}

static const struct call_frame *new_code_frame(const struct call_source *source,
					       const struct function *function)
{
	const struct call_tree_input *input = &source->input;
	struct function shown = input->rename ? input->rename(function, input->arg) : *function;
	g_autofree char *label = function__label(&shown);
	/* A comparison is meant to merge the builds of a binary. */
	g_autofree char *binary = input->rename ? g_strdup(shown.binary->name) :
				  functions__binary_label(source->samples->functions, shown.binary);

	if (!shown.symbol)
		return find_frame(source->tree, CALL_UNNAMED, label, binary,
				  symbols_status_texts[shown.why_unnamed]);
	return find_frame(source->tree, shown.binary->kind == BINARY_KERNEL ? CALL_KERNEL : CALL_USER,
			  label, binary, NULL);
}

static const struct call_frame *code_frame(struct call_source *source,
					   const struct profile_location *location)
{
	struct function *function = samples__function(source->samples, location);
	const struct call_frame *frame = g_hash_table_lookup(source->by_address, function);

	if (!frame) {
		frame = new_code_frame(source, function);
		g_hash_table_insert(source->by_address, function, (void *)frame);
	}
	if (profile_location__is_inlined(location))
		return find_frame(source->tree, CALL_INLINED, frame->name, frame->binary, frame->why);
	return frame;
}

const struct call_frame *call_source__frame(struct call_source *source,
					    const struct profile_location *location)
{
	GPtrArray *cache = source->by_location;

	if (location->index >= cache->len)
		g_ptr_array_set_size(cache, location->index + 1);
	if (!cache->pdata[location->index])
		cache->pdata[location->index] = (void *)code_frame(source, location);
	return cache->pdata[location->index];
}

/* @owner is a cgroup, or a comm. A recording keeps each at one address. */
static const struct call_frame *task_frame(struct call_source *source, enum call_kind kind,
					   const void *owner)
{
	const struct call_frame *frame = g_hash_table_lookup(source->by_address, owner);
	g_autofree char *label = NULL;

	if (frame)
		return frame;
	label = kind == CALL_CGROUP ? cgroup__label(owner) : g_strdup(owner);
	frame = find_frame(source->tree, kind, label, NULL, NULL);
	g_hash_table_insert(source->by_address, (void *)owner, (void *)frame);
	return frame;
}

/* Fills the source's path with the frames below the root. */
static void find_path(struct call_source *source, const struct profile_sample *sample)
{
	const char *mark = stack_end__mark(sample->task->stack_end);
	GPtrArray *stack = source->stack;
	const struct call_frame **next;

	profile__prefetch_stacks(source->samples->profile, sample);
	profile_frame__stack(sample->frame, stack);
	g_ptr_array_set_size(source->path, 2 + !!mark + stack->len);
	next = (const struct call_frame **)source->path->pdata;
	*next++ = task_frame(source, CALL_CGROUP, sample->task->cgroup);
	*next++ = task_frame(source, CALL_COMM, comm__label(sample->task->thread.comm));
	if (mark)
		*next++ = find_frame(source->tree, CALL_INCOMPLETE, mark, NULL,
				     stack_end_texts[sample->task->stack_end]);
	for (guint i = stack->len; i--;)
		*next++ = call_source__frame(source, stack->pdata[i]);
}

/* A node's key in the sketch, from its parent's. It does not depend on addresses. */
static uint64_t child_key(uint64_t parent, const struct call_frame *frame)
{
	uint64_t key = (parent + frame->id) * 0x9e3779b97f4a7c15ULL;

	return (key ^ key >> 29) * 0xbf58476d1ce4e5b9ULL;
}

static double weight_of(const struct call_source *source, const struct profile_sample *sample)
{
	return (double)sample->period / source->input.nr_runs;
}

void call_source__survey(struct call_source *source)
{
	g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	const struct profile_sample *sample;

	for_each_sample(sample, source->samples) {
		uint64_t key = 0;

		find_path(source, sample);
		g_array_set_size(keys, source->path->len);
		for (guint i = 0; i < keys->len; i++) {
			key = child_key(key, source->path->pdata[i]);
			g_array_index(keys, uint64_t, i) = key;
		}
		sketch__add(source->tree->sketch, (uint64_t *)keys->data, keys->len,
			    weight_of(source, sample));
	}
}

/* A node is made for its first sample or never, so the weights of those that exist are exact. */
const struct call_node *call_source__add(struct call_source *source,
					 const struct profile_sample *sample)
{
	struct call_tree *tree = source->tree;
	struct call_node *node = tree->nodes->pdata[0], *child;
	double weight = weight_of(source, sample);
	uint64_t key = 0;

	if (tree->cutoff < 0)
		tree->cutoff = sketch__cutoff(tree->sketch, CUTOFF_SHARE * tree->max_nodes);
	find_path(source, sample);
	node->weights[source->input.side] += weight;
	for (guint i = 0; i < source->path->len; i++, node = child) {
		key = child_key(key, source->path->pdata[i]);
		child = tree->cutoff && sketch__sum(tree->sketch, key) < tree->cutoff ? NULL :
			find_child(tree, node, source->path->pdata[i]);
		if (!child) {
			tree->pruned += weight;
			break;
		}
		child->weights[source->input.side] += weight;
	}
	return node;
}
