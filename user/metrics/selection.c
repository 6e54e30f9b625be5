// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "base/nearest.h"
#include "events/names.h"
#include "metrics/json_util.h"
#include "metrics/mapfile.h"
#include "metrics/selection.h"

static struct selection *selection__empty(void)
{
	struct selection *selection = g_new0(struct selection, 1);

	selection->table = metric_table__new();
	selection->choices = g_array_new(FALSE, FALSE, sizeof(struct choice));
	return selection;
}

void selection__free(struct selection *selection)
{
	if (!selection)
		return;
	g_array_unref(selection->choices);
	metric_env__free(selection->env);
	metric_table__free(selection->table);
	g_free(selection);
}

void selection__choose(struct selection *selection, const struct metric *metric, bool named)
{
	struct choice choice = { metric, named };

	for (guint i = 0; i < selection->choices->len; i++) {
		if (selection__choice(selection, i)->metric == metric) {
			selection__choice(selection, i)->named |= named;
			return;
		}
	}
	g_array_append_val(selection->choices, choice);
}

static int unknown_metric(const GPtrArray *metrics, const char *name, GError **err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	struct perf_event_attr unused;
	const char *meant;

	if (strchr(name, '='))
		return fail(err, "-M takes names; define '%s' with --metric", name);
	if (event_name__generic(name, &unused))
		return fail(err, "'%s' is an event, not a metric; count it with -e", name);

	for (guint i = 0; i < metrics->len; i++) {
		const struct metric *metric = metrics->pdata[i];

		g_ptr_array_add(names, metric->name);
		for (char **group = metric->groups; *group; group++)
			if (**group)
				g_ptr_array_add(names, *group);
	}
	meant = nearest(name, names);
	if (meant)
		return fail(err, "unknown metric or metric group '%s'; did you mean '%s'?", name,
			    meant);
	return fail(err, "unknown metric or metric group '%s'; see 'perfledger list metrics', or load it with --metrics-file",
		    name);
}

static bool in_group(const struct metric *metric, const char *name)
{
	for (char **group = metric->groups; *group; group++)
		if (!g_ascii_strcasecmp(*group, name))
			return true;
	return false;
}

static int choose_by_name(struct selection *selection, const char *name, GError **err)
{
	const GPtrArray *metrics = metric_table__metrics(selection->table);
	bool found = false;

	for (guint i = 0; i < metrics->len; i++) {
		const struct metric *metric = metrics->pdata[i];
		bool named = !g_ascii_strcasecmp(metric->label, name);

		if (named || !g_ascii_strcasecmp(metric->name, name) || in_group(metric, name)) {
			selection__choose(selection, metric, named);
			found = true;
		}
	}
	return found ? 0 : unknown_metric(metrics, name, err);
}

static int choose_list(struct selection *selection, const char *list, GError **err)
{
	g_auto(GStrv) names = g_strsplit(list, ",", -1);
	bool any = false;

	for (char **name = names; *name; name++) {
		if (!*g_strstrip(*name))
			continue;
		if (choose_by_name(selection, *name, err))
			return -1;
		any = true;
	}
	return any ? 0 : fail(err, "-M needs the name of a metric; see 'perfledger list metrics'");
}

static void choose_origin(struct selection *selection, enum metric_origin origin)
{
	const GPtrArray *metrics = metric_table__metrics(selection->table);

	for (guint i = 0; i < metrics->len; i++)
		if (((struct metric *)metrics->pdata[i])->origin == origin)
			selection__choose(selection, metrics->pdata[i],
					  origin == METRIC_FROM_OPTION);
}

static int apply_options(struct selection *selection, const struct metric_options *options,
			 struct catalog *catalog, GError **err)
{
	for (guint i = 0; i < options->files->len; i++) {
		const char *path = options->files->pdata[i];
		g_autofree char *native = mapfile__native(path, selection->env);

		if (metric_table__load(selection->table, native ?: path, catalog, err))
			return -1;
		if (catalog)
			mapfile__warn_if_foreign(path, selection->env);
	}
	for (guint i = 0; i < options->definitions->len; i++)
		if (!metric_table__define(selection->table, options->definitions->pdata[i], err))
			return error__blame_usage(err);

	for (guint i = 0; i < options->names->len; i++)
		if (choose_list(selection, options->names->pdata[i], err))
			return error__blame_usage(err);
	if (!options->names->len)
		choose_origin(selection, METRIC_FROM_FILE);
	choose_origin(selection, METRIC_FROM_OPTION);
	return 0;
}

struct selection *selection__new(const struct metric_options *options, struct catalog *catalog,
				 GError **err)
{
	struct selection *selection __free_selection = selection__empty();

	if (catalog)
		selection->env = metric_env__read("/", catalog);
	return apply_options(selection, options, catalog, err) ? NULL : g_steal_pointer(&selection);
}

static int restore_json(struct selection *selection, struct json_object *saved, bool choose,
			GError **err)
{
	struct json_object *definitions = json_object_object_get(saved, "definitions");
	struct json_object *chosen = json_object_object_get(saved, "chosen");

	for (size_t i = 0; i < json__length(definitions); i++)
		if (!metric_table__add(selection->table, json_object_array_get_idx(definitions, i),
				       METRIC_FROM_RECORDING, err))
			return -1;
	for (size_t i = 0; choose && i < json__length(chosen); i++) {
		const char *label = json_object_get_string(json_object_array_get_idx(chosen, i));
		const struct metric *metric = metric_table__find(selection->table, label ?: "", NULL);

		if (metric)
			selection__choose(selection, metric, false);
	}
	return 0;
}

struct selection *selection__restore(const char *saved, const struct metric_options *options,
				     GError **err)
{
	struct selection *selection __free_selection = selection__empty();
	struct json_object *json = saved ? json__parse(saved, strlen(saved), err) : NULL;
	bool damaged = saved && (!json || restore_json(selection, json,
						       !options || !options->names->len, err));

	selection->env = metric_env__load(json_object_object_get(json, "machine"));
	json_object_put(json);
	if (damaged) {
		g_prefix_error(err, "the recording's meta key '" META_METRICS "' is damaged: ");
		return NULL;
	}
	if (options && apply_options(selection, options, NULL, err))
		return NULL;
	return g_steal_pointer(&selection);
}

/* Definitions that were not chosen are kept too, for -M at report time. */
char *selection__save(const struct selection *selection)
{
	const GPtrArray *metrics = metric_table__metrics(selection->table);
	struct json_object *definitions = json_object_new_array();
	struct json_object *chosen = json_object_new_array();
	struct json_object *saved = json_object_new_object();
	char *text;

	for (guint i = 0; i < metrics->len; i++) {
		const struct metric *metric = metrics->pdata[i];

		if (metric->origin == METRIC_BUILT_IN)
			continue;
		json_object_object_del(metric->json, "PublicDescription");
		json_object_array_add(definitions, json_object_get(metric->json));
	}
	for (guint i = 0; i < selection->choices->len; i++)
		json_object_array_add(chosen,
				      json_object_new_string(selection__choice(selection, i)->metric->label));

	json_object_object_add(saved, "machine", metric_env__save(selection->env));
	json_object_object_add(saved, "chosen", chosen);
	json_object_object_add(saved, "definitions", definitions);
	text = g_strdup(json_object_to_json_string_ext(saved, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(saved);
	return text;
}
