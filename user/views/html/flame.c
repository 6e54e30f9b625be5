// SPDX-License-Identifier: GPL-2.0
#include "views/html/flame.h"

/* The last number is the old weight, or else the row of the function. */
static void append_node(GString *nodes, const struct call_node *node, struct page_strings *strings,
			const struct flame_options *opts)
{
	const struct call_frame *frame = node->frame;
	unsigned int name = page_strings__place(strings, frame->name);

	g_string_append_printf(nodes, "[%u,%d,%u,%u,%.15g,%.15g],",
			       node->parent ? node->parent->index : 0, frame->kind, name,
			       page_strings__place(strings, frame->why ?: frame->binary),
			       node->weights[NEW],
			       opts->is_differential ? node->weights[OLD] : opts->row_of(frame, opts->arg));
}

struct json_object *page__add_flame(struct page *page, const struct call_tree *tree,
				    const struct flame_options *opts)
{
	struct json_object *view = page__add_view(page, "flame", "Stacks", opts->tab);
	struct json_object *lines = page__array(view, "notes");
	const struct call_node *root = tree->nodes->pdata[0];
	GString *nodes = g_string_new(NULL);
	struct page_strings strings;

	page_strings__init(&strings, view);
	for (guint i = 0; i < tree->nodes->len; i++)
		append_node(nodes, tree->nodes->pdata[i], &strings, opts);
	page_strings__release(&strings);
	json_object_object_add(view, "nodes", page__list(nodes));

	for (guint i = 0; i < opts->notes->len; i++)
		json_object_array_add(lines, page__text(opts->notes->pdata[i]));
	if (tree->pruned) {
		g_autofree char *note =
			g_strdup_printf("this page keeps the widest %u frames; %.3g%% of the width goes on into narrower ones, which count in their callers",
					tree->nodes->len,
					100 * tree->pruned / (root->weights[OLD] + root->weights[NEW]));

		json_object_array_add(lines, page__text(note));
	}
	json_object_object_add(view, "event", page__text(opts->event));
	json_object_object_add(view, "isTime", json_object_new_boolean(opts->is_time));
	json_object_object_add(view, "isPruned", json_object_new_boolean(tree->pruned > 0));
	json_object_object_add(view, "isDifferential", json_object_new_boolean(opts->is_differential));
	return view;
}
