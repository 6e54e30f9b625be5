// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "base/tuples.h"
#include "query/labels.h"
#include "views/html/flame.h"

/* As flame.js numbers them. */
enum node_kind { NODE_ROOT, NODE_CGROUP, NODE_PROGRAM, NODE_USER, NODE_KERNEL, NODE_UNNAMED };

struct node {
	struct node *parent;
	const char *name, *binary;
	enum node_kind kind;
	unsigned int index;			/* in the page */
	double weights[NR_FLAME_SIDES];		/* with all that it calls */
};

struct flame {
	const char *event;
	struct node root;
	GHashTable *children;
	GPtrArray *nodes;			/* each after its parent */
	GStringChunk *strings;
	GPtrArray *notes;
	bool is_differential;
};

static const char *keep(struct flame *flame, const char *text)
{
	return text ? g_string_chunk_insert_const(flame->strings, text) : NULL;
}

struct flame *flame__new(const char *event)
{
	struct flame *flame = g_new0(struct flame, 1);

	flame->children = tuples__new();
	flame->nodes = g_ptr_array_new();
	flame->strings = g_string_chunk_new(16384);
	flame->notes = g_ptr_array_new_with_free_func(g_free);
	flame->event = keep(flame, event);
	flame->root.name = keep(flame, "all");
	g_ptr_array_add(flame->nodes, &flame->root);
	return flame;
}

void flame__free(struct flame *flame)
{
	if (!flame)
		return;
	g_hash_table_unref(flame->children);
	g_ptr_array_unref(flame->nodes);
	g_string_chunk_free(flame->strings);
	g_ptr_array_unref(flame->notes);
	g_free(flame);
}

/* The binary is no part of the key, as two builds of a program may have two names. */
static struct node *child_of(struct flame *flame, struct node *parent, enum node_kind kind,
			     const char *name, const char *binary)
{
	struct node *node;
	bool is_new;

	name = keep(flame, name);
	node = tuples__get(flame->children, TUPLE(WORD(parent), WORD(name), kind), sizeof(*node),
			   &is_new);
	if (is_new) {
		*node = (struct node){ parent, name, keep(flame, binary), .kind = kind };
		g_ptr_array_add(flame->nodes, node);
	}
	return node;
}

static struct node *callee_of(struct flame *flame, struct node *caller,
			      const struct profile_location *location)
{
	g_autofree char *name = label__function(location);

	if (!location->symbol)
		return child_of(flame, caller, NODE_UNNAMED, name,
				symbols_status_texts[location->why_unnamed]);
	return child_of(flame, caller,
			location->binary->kind == BINARY_KERNEL ? NODE_KERNEL : NODE_USER, name,
			location->binary->name);
}

void flame__add(struct flame *flame, enum flame_side side, const struct profile_sample *sample,
		double weight)
{
	g_autofree const struct profile_location **stack = profile_frame__stack(sample->frame);
	g_autofree char *cgroup = label__cgroup(sample->cgroup);
	struct node *node = child_of(flame, &flame->root, NODE_CGROUP, cgroup, NULL);

	node = child_of(flame, node, NODE_PROGRAM, label__comm(&sample->thread), NULL);
	for (unsigned int i = 0; i < sample->frame->depth; i++)
		node = callee_of(flame, node, stack[i]);
	for (; node; node = node->parent)
		node->weights[side] += weight;
	flame->is_differential |= side == FLAME_OLD;
}

void flame__note(struct flame *flame, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	g_ptr_array_add(flame->notes, g_strdup_vprintf(fmt, args));
	va_end(args);
}

static double size_of(const struct node *node)
{
	return node->weights[FLAME_NEW] + node->weights[FLAME_OLD];
}

static int largest_first(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x < y) - (x > y);
}

/* The size that a node must exceed. No node is larger than its parent, so what stays is a tree. */
static double cutoff(const struct flame *flame)
{
	g_autofree double *sizes = NULL;

	if (flame->nodes->len <= FLAME_FRAMES_MAX)
		return -1;
	sizes = g_new(double, flame->nodes->len);
	for (guint i = 0; i < flame->nodes->len; i++)
		sizes[i] = size_of(flame->nodes->pdata[i]);
	qsort(sizes, flame->nodes->len, sizeof(*sizes), largest_first);
	return sizes[FLAME_FRAMES_MAX];
}

struct string_table {
	struct json_object *array;
	GHashTable *places;
};

static struct json_object *place_of(struct string_table *table, const char *text)
{
	void *place;

	if (!g_hash_table_lookup_extended(table->places, text, NULL, &place)) {
		place = GSIZE_TO_POINTER(json_object_array_length(table->array));
		g_hash_table_insert(table->places, (char *)text, place);
		json_object_array_add(table->array, page__text(text));
	}
	return json_object_new_int(GPOINTER_TO_SIZE(place));
}

static struct json_object *node_to_json(const struct node *node, struct string_table *strings,
					int nr_sides)
{
	struct json_object *json = json_object_new_array_ext(4 + nr_sides);

	json_object_array_add(json, json_object_new_int(node->parent ? node->parent->index : 0));
	json_object_array_add(json, json_object_new_int(node->kind));
	json_object_array_add(json, place_of(strings, node->name));
	json_object_array_add(json, place_of(strings, node->binary));
	for (int side = 0; side < nr_sides; side++)
		json_object_array_add(json, page__number(node->weights[side]));
	return json;
}

void page__add_flame(struct page *page, const char *heading, struct flame *flame)
{
	struct json_object *view = page__add_view(page, "flame", heading, NULL);
	struct json_object *nodes = page__array(view, "nodes"), *notes = page__array(view, "notes");
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	struct string_table strings = { page__array(view, "strings"), places };
	int nr_sides = flame->is_differential ? NR_FLAME_SIDES : 1;
	double least = cutoff(flame);
	unsigned int kept = 0;

	for (guint i = 0; i < flame->nodes->len; i++) {
		struct node *node = flame->nodes->pdata[i];

		if (node->parent && size_of(node) <= least)
			continue;
		node->index = kept++;
		json_object_array_add(nodes, node_to_json(node, &strings, nr_sides));
	}
	if (kept < flame->nodes->len)
		flame__note(flame, "%u frames of up to %.2g%% each are counted in their callers",
			    flame->nodes->len - kept, 100 * least / size_of(&flame->root));
	for (guint i = 0; i < flame->notes->len; i++)
		json_object_array_add(notes, page__text(flame->notes->pdata[i]));
	json_object_object_add(view, "event", page__text(flame->event));
	json_object_object_add(view, "isTime",
			       json_object_new_boolean(event_name__is_time(flame->event)));
	json_object_object_add(view, "isDifferential",
			       json_object_new_boolean(flame->is_differential));
}
