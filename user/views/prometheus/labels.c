// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <stdbool.h>

#include "views/prometheus/labels.h"

#define HEX "[0-9a-f]"

/* Where units or containers nest, the leading ".*" makes each pattern take the innermost. */
static struct {
	const char *name, *pattern;
	bool is_uuid;
	GRegex *regex;
} derived[] = {
	{ .name = "unit", .pattern = ".*/([^/]+\\.(?:service|scope|socket|mount|swap))(?:/|$)" },
	/* A static pod has a hash for an id. */
	{ .name = "pod_id", .is_uuid = true,
	  .pattern = ".*[/-]pod(" HEX "{8}(?:[-_]" HEX "{4}){3}[-_]" HEX "{12}|" HEX "{32})(?:[/.]|$)" },
	/* conmon is a container's monitor, and runs outside it. */
	{ .name = "container_id",
	  .pattern = ".*[/:-](?<!conmon-)(" HEX "{64})(?:\\.scope)?(?:/|$)" },
};

char *label__new(const char *name, const char *value)
{
	GString *label = g_string_new(name);

	g_string_append(label, "=\"");
	for (; *value; value++) {
		if (*value == '\\' || *value == '"' || *value == '\n')
			g_string_append_c(label, '\\');
		g_string_append_c(label, *value == '\n' ? 'n' : *value);
	}
	return g_string_free(g_string_append_c(label, '"'), FALSE);
}

static char *derive(size_t index, const char *path)
{
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *value = NULL;

	if (g_once_init_enter(&derived[index].regex))
		g_once_init_leave(&derived[index].regex,
				  g_regex_new(derived[index].pattern,
					      G_REGEX_ANCHORED | G_REGEX_DOTALL, 0, NULL));
	if (!g_regex_match(derived[index].regex, path, 0, &match))
		return NULL;

	value = g_match_info_fetch(match, 1);
	/* In the name of a slice, a dash would mean a level of the tree. */
	if (derived[index].is_uuid)
		g_strdelimit(value, "_", '-');
	return label__new(derived[index].name, value);
}

char *labels__of_cgroup(const char *path)
{
	g_autofree char *cgroup = label__new("cgroup", path);
	GString *labels = g_string_new(cgroup);

	for (size_t i = 0; i < G_N_ELEMENTS(derived); i++) {
		g_autofree char *label = derive(i, path);

		if (label)
			g_string_append_printf(labels, ",%s", label);
	}
	return g_string_free(labels, FALSE);
}
