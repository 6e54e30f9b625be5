// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "base/library.h"
#include "base/nearest.h"
#include "events/internal.h"
#include "events/libpfm.h"
#include "events/names.h"
#include "events/tracepoints.h"

static void definition__free(void *data)
{
	struct definition *definition = data;

	g_free(definition->name);
	g_free(definition->unit);
	g_free(definition->terms);
	g_free(definition->description);
	g_free(definition);
}

bool definition__is_core(const struct definition *definition)
{
	return !definition->unit || g_str_has_prefix(definition->unit, "cpu");
}

struct catalog *catalog__new(const char *root)
{
	struct catalog *catalog = g_new0(struct catalog, 1);

	catalog->root = g_strdup(root);
	catalog->pmus = pmus__read(root);
	catalog->cores = g_ptr_array_new();
	catalog->definitions = g_ptr_array_new_with_free_func(definition__free);
	catalog->definitions_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							     (GDestroyNotify)g_ptr_array_unref);
	for (guint i = 0; i < catalog->pmus->len; i++) {
		struct pmu *pmu = catalog->pmus->pdata[i];

		if (pmu->core)
			g_ptr_array_add(catalog->cores, pmu);
	}
	return catalog;
}

void catalog__free(struct catalog *catalog)
{
	if (!catalog)
		return;
	g_clear_pointer(&catalog->entries, g_ptr_array_unref);
	g_hash_table_unref(catalog->definitions_by_name);
	g_ptr_array_unref(catalog->definitions);
	g_ptr_array_unref(catalog->cores);
	g_ptr_array_unref(catalog->pmus);
	g_free(catalog->root);
	g_free(catalog);
}

const struct pmu *catalog__pmu_of_type(const struct catalog *catalog, __u32 type)
{
	for (guint i = 0; i < catalog->pmus->len; i++)
		if (((struct pmu *)catalog->pmus->pdata[i])->type == type)
			return catalog->pmus->pdata[i];
	return NULL;
}

static GPtrArray *catalog__namesakes(const struct catalog *catalog, const char *name)
{
	g_autofree char *key = g_ascii_strdown(name, -1);

	return g_hash_table_lookup(catalog->definitions_by_name, key);
}

void catalog__define(struct catalog *catalog, const char *name, const char *unit,
		     const char *terms, const char *description)
{
	struct definition *definition = g_new(struct definition, 1);
	GPtrArray *namesakes = catalog__namesakes(catalog, name);

	definition->name = g_strdup(name);
	definition->unit = g_strdup(unit);
	definition->terms = g_strdup(terms);
	definition->description = g_strdup(description);
	g_ptr_array_add(catalog->definitions, definition);

	if (!namesakes) {
		namesakes = g_ptr_array_new();
		g_hash_table_insert(catalog->definitions_by_name, g_ascii_strdown(name, -1),
				    namesakes);
	}
	g_ptr_array_add(namesakes, definition);
	g_clear_pointer(&catalog->entries, g_ptr_array_unref);
}

const char *catalog__terms(const struct catalog *catalog, const struct pmu *pmu, const char *name)
{
	GPtrArray *namesakes = catalog__namesakes(catalog, name);

	for (guint i = namesakes ? namesakes->len : 0; i--;) {
		const struct definition *definition = namesakes->pdata[i];

		if (definition->unit ? !strcmp(definition->unit, pmu->name) : pmu->core)
			return definition->terms;
	}
	return NULL;
}

const struct definition *catalog__definition(const struct catalog *catalog, const char *name)
{
	GPtrArray *namesakes = catalog__namesakes(catalog, name);

	return namesakes ? namesakes->pdata[0] : NULL;
}

static void entry__free(void *data)
{
	struct catalog_entry *entry = data;

	g_free(entry->name);
	g_free(entry->description);
	g_free(entry);
}

static void add_entry(struct catalog *catalog, const char *name, const char *kind,
		      const char *description)
{
	struct catalog_entry *entry = g_new(struct catalog_entry, 1);

	entry->name = g_strdup(name);
	entry->kind = kind;
	entry->description = g_strdup(description);
	g_ptr_array_add(catalog->entries, entry);
}

static void add_generic_entries(struct catalog *catalog)
{
	static const char *const kinds[] = {
		[PERF_TYPE_HARDWARE] = "hardware",
		[PERF_TYPE_SOFTWARE] = "software",
		[PERF_TYPE_HW_CACHE] = "cache",
	};
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	struct perf_event_attr attr;

	event_name__list_generic(names);
	for (guint i = 0; i < names->len; i++)
		if (event_name__generic(names->pdata[i], &attr))
			add_entry(catalog, names->pdata[i], kinds[attr.type], NULL);
}

static void add_alias_entries(struct catalog *catalog, const struct pmu *pmu)
{
	for (guint i = 0; !pmu->refusal && i < pmu->aliases->len; i++) {
		const char *alias = pmu->aliases->pdata[i];
		g_autofree char *name = g_strdup_printf("%s/%s/", pmu->name, alias);
		g_autofree char *terms = pmu__alias(pmu, alias);

		add_entry(catalog, name, "pmu", terms);
	}
}

static void add_libpfm_entry(const char *name, const char *description, void *catalog)
{
	if (!catalog__definition(catalog, name))
		add_entry(catalog, name, "vendor", description);
}

static void add_tracepoint_entries(struct catalog *catalog)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *dir = tracepoints__dir(catalog->root, NULL);

	if (dir)
		tracepoints__match(dir, "*:*", names);
	for (guint i = 0; i < names->len; i++)
		add_entry(catalog, names->pdata[i], "tracepoint", NULL);
}

const GPtrArray *catalog__entries(struct catalog *catalog)
{
	if (catalog->entries)
		return catalog->entries;

	catalog->entries = g_ptr_array_new_with_free_func(entry__free);
	add_generic_entries(catalog);
	for (guint i = 0; i < catalog->pmus->len; i++)
		add_alias_entries(catalog, catalog->pmus->pdata[i]);
	for (guint i = 0; i < catalog->definitions->len; i++) {
		const struct definition *definition = catalog->definitions->pdata[i];

		if (definition__is_core(definition) &&
		    catalog__definition(catalog, definition->name) == definition)
			add_entry(catalog, definition->name, "vendor", definition->description);
	}
	libpfm__for_each(add_libpfm_entry, catalog);
	add_tracepoint_entries(catalog);
	return catalog->entries;
}

/* sched:sched_switch for sched_switch. */
static const char *with_subsystem(const char *name, const GPtrArray *names)
{
	g_autofree char *suffix = g_strconcat(":", name, NULL);

	for (guint i = 0; i < names->len; i++)
		if (g_str_has_suffix(names->pdata[i], suffix))
			return names->pdata[i];
	return NULL;
}

int catalog__unknown(struct catalog *catalog, const char *name, GError **err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GError) missing = NULL;
	const GPtrArray *entries;
	const char *meant;

	if (!err)
		return -1;

	entries = catalog__entries(catalog);
	for (guint i = 0; i < entries->len; i++)
		g_ptr_array_add(names, ((struct catalog_entry *)entries->pdata[i])->name);
	for (guint i = 0; i < catalog->pmus->len; i++)
		g_ptr_array_extend(names, ((struct pmu *)catalog->pmus->pdata[i])->aliases, NULL,
				   NULL);

	meant = with_subsystem(name, names) ?: nearest(name, names);
	if (meant && strcmp(meant, name))
		return fail(err, "unknown event '%s'; did you mean '%s'?", name, meant);
	if (library__load(LIBRARY_PFM, &missing))
		return fail(err, "unknown event '%s'; %s", name, missing->message);
	return fail(err, "unknown event '%s'; 'perfledger list' shows the events here", name);
}
