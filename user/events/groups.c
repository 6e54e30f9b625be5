// SPDX-License-Identifier: GPL-2.0
/* The argument of -e: events and {groups}, with commas between them. */
#include <string.h>

#include "base/error.h"
#include "events/internal.h"
#include "events/names.h"
#include "events/tracepoints.h"

struct list_parser {
	struct catalog *catalog;
	GPtrArray *groups;
	GPtrArray *tools;
	const char *spec;
	const char *next;
};

static int syntax_error(const struct list_parser *parser, const char *expected, GError **err)
{
	return fail(err, "events '%s': expected %s at column %td", parser->spec, expected,
		    parser->next - parser->spec + 1);
}

static bool take(struct list_parser *parser, char c)
{
	while (g_ascii_isspace(*parser->next))
		parser->next++;
	if (*parser->next != c)
		return false;
	parser->next++;
	return true;
}

/* A comma between the slashes of pmu/.../ belongs to the event. */
static char *take_name(struct list_parser *parser)
{
	const char *start = parser->next;
	bool in_terms = false;

	for (; *parser->next && (in_terms || !strchr(",{}", *parser->next)); parser->next++)
		in_terms ^= *parser->next == '/';
	return g_strstrip(g_strndup(start, parser->next - start));
}

static int expand_pattern(struct catalog *catalog, const char *name, GPtrArray *names,
			  GError **err)
{
	g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *dir = tracepoints__dir(catalog->root, err);
	const char *modifiers;
	g_autofree char *pattern = event_name__split(name, &modifiers);

	if (!dir)
		return -1;
	tracepoints__match(dir, pattern, matches);
	if (!matches->len)
		return fail(err, "no tracepoint matches '%s'; 'perfledger list' shows them", name);
	for (guint i = 0; i < matches->len; i++)
		g_ptr_array_add(names, event_name__modify(matches->pdata[i], modifiers));
	return 0;
}

/* Appends the names that the next event stands for. */
static int take_event(struct list_parser *parser, GPtrArray *names, GError **err)
{
	g_autofree char *name = take_name(parser);

	if (!*name)
		return syntax_error(parser, "an event", err);
	if (strpbrk(name, "*?") && strchr(name, ':') && !strchr(name, '/'))
		return expand_pattern(parser->catalog, name, names, err);
	if (parser->tools && event_name__tool(name))
		names = parser->tools;
	g_ptr_array_add(names, g_steal_pointer(&name));
	return 0;
}

static int add_event(struct catalog *catalog, GPtrArray *group, const char *name,
		     const char *modifiers, GError **err)
{
	g_autofree char *modified = event_name__modify(name, modifiers);
	struct event *event = catalog__parse(catalog, modified, err);

	if (!event)
		return -1;
	g_ptr_array_insert(group, event->must_lead ? 0 : -1, event);
	return 0;
}

static int add_group(struct list_parser *parser, char **names, guint nr, const char *modifiers,
		     GError **err)
{
	g_autoptr(GPtrArray) group = g_ptr_array_new_with_free_func((GDestroyNotify)event__free);

	for (guint i = 0; i < nr; i++)
		if (add_event(parser->catalog, group, names[i], modifiers, err))
			return -1;

	for (guint i = 0; i < nr; i++) {
		const struct event *first = group->pdata[0], *event = group->pdata[i];

		if (event->leader && !first->must_lead &&
		    add_event(parser->catalog, group, event->leader, modifiers, err))
			return -1;
	}
	if (nr)
		g_ptr_array_add(parser->groups, g_steal_pointer(&group));
	return 0;
}

static int take_group(struct list_parser *parser, GError **err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *suffix = NULL, *rest = NULL;
	const char *modifiers, *after;

	do {
		if (take_event(parser, names, err))
			return -1;
	} while (take(parser, ','));
	if (!take(parser, '}'))
		return syntax_error(parser, "',' or '}'", err);

	after = parser->next;
	suffix = take_name(parser);
	rest = event_name__split(suffix, &modifiers);
	if (*rest) {
		parser->next = after;
		return syntax_error(parser, "',' or modifiers such as ':u'", err);
	}
	return add_group(parser, (char **)names->pdata, names->len, modifiers, err);
}

static int take_lone_event(struct list_parser *parser, GError **err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	if (take_event(parser, names, err))
		return -1;
	for (guint i = 0; i < names->len; i++)
		if (add_group(parser, (char **)names->pdata + i, 1, "", err))
			return -1;
	return 0;
}

int catalog__parse_groups(struct catalog *catalog, GPtrArray *groups, const char *spec,
			  GPtrArray *tools, GError **err)
{
	struct list_parser parser = { catalog, groups, tools, spec, spec };

	do {
		if (take(&parser, '{') ? take_group(&parser, err) : take_lone_event(&parser, err))
			return -1;
	} while (take(&parser, ','));
	return *parser.next ? syntax_error(&parser, "','", err) : 0;
}

int event_groups__parse(GPtrArray *groups, const char *spec, GError **err)
{
	struct catalog *catalog = catalog__new("/");
	int ret = catalog__parse_groups(catalog, groups, spec, NULL, err);

	catalog__free(catalog);
	return ret;
}
