// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "views/html/flame.h"

static double size_of(const struct call_node *node)
{
	return node->weights[NEW] + node->weights[OLD];
}

static int largest_first(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x < y) - (x > y);
}

/* The size that a node must exceed. No node is larger than its parent, so the rest are a tree. */
static double cutoff(const struct call_tree *tree)
{
	g_autofree double *sizes = NULL;

	if (tree->nodes->len <= FLAME_FRAMES_MAX)
		return -1;
	sizes = g_new(double, tree->nodes->len);
	for (guint i = 0; i < tree->nodes->len; i++)
		sizes[i] = size_of(tree->nodes->pdata[i]);
	qsort(sizes, tree->nodes->len, sizeof(*sizes), largest_first);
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

static struct json_object *node_to_json(const struct call_node *node, unsigned int parent,
					struct string_table *strings, bool is_differential)
{
	struct json_object *json = json_object_new_array_ext(5 + is_differential);

	json_object_array_add(json, json_object_new_int(parent));
	json_object_array_add(json, json_object_new_int(node->frame->kind));
	json_object_array_add(json, place_of(strings, node->frame->name));
	json_object_array_add(json, place_of(strings, node->frame->binary));
	json_object_array_add(json, page__number(node->weights[NEW]));
	if (is_differential)
		json_object_array_add(json, page__number(node->weights[OLD]));
	return json;
}

void page__add_flame(struct page *page, const struct call_tree *tree, const char *event,
		     bool is_differential, const GPtrArray *notes)
{
	struct json_object *view = page__add_view(page, "flame", "Stacks", NULL);
	struct json_object *nodes = page__array(view, "nodes"), *lines = page__array(view, "notes");
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	struct string_table strings = { page__array(view, "strings"), places };
	g_autofree unsigned int *index_in_page = g_new0(unsigned int, tree->nodes->len);
	double least = cutoff(tree);
	unsigned int kept = 0;

	for (guint i = 0; i < tree->nodes->len; i++) {
		const struct call_node *node = tree->nodes->pdata[i];
		unsigned int parent = node->parent ? index_in_page[node->parent->index] : 0;

		if (node->parent && size_of(node) <= least)
			continue;
		index_in_page[i] = kept++;
		json_object_array_add(nodes, node_to_json(node, parent, &strings, is_differential));
	}
	for (guint i = 0; i < notes->len; i++)
		json_object_array_add(lines, page__text(notes->pdata[i]));
	if (kept < tree->nodes->len) {
		g_autofree char *note =
			g_strdup_printf("%u frames of up to %.2g%% each are counted in their callers",
					tree->nodes->len - kept,
					100 * least / size_of(tree->nodes->pdata[0]));

		json_object_array_add(lines, page__text(note));
	}
	json_object_object_add(view, "event", page__text(event));
	json_object_object_add(view, "isTime", json_object_new_boolean(event_name__is_time(event)));
	json_object_object_add(view, "isDifferential", json_object_new_boolean(is_differential));
}
