// SPDX-License-Identifier: GPL-2.0
/* Reads the JSON files of perf's tools/perf/pmu-events. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/sysfs.h"
#include "metrics/json_util.h"
#include "metrics/mapfile.h"
#include "metrics/metric_table.h"
#include "output/stream.h"

#define FILE_SIZE_MAX		(32 << 20)
#define BAD_ENTRIES_SHOWN	8

struct loader {
	struct metric_table *table;
	struct catalog *catalog;
	const char *path;
	struct json_object *standard;	/* the architecture's entries by name, read on demand */
	unsigned int nr_entries;	/* that were loaded */
	GPtrArray *bad_entries;		/* why each of the others was not */
};

static GString *read_bounded(const char *path, GError **err)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	FILE *file = fopen(path, "re");
	char block[BUFSIZ];
	int errnum;
	size_t len;

	if (!file)
		return fail_null(err, "%s", g_strerror(errno));
	while (bytes->len <= FILE_SIZE_MAX && (len = fread(block, 1, sizeof(block), file)))
		g_string_append_len(bytes, block, len);
	errnum = ferror(file) ? errno : 0;
	fclose(file);

	if (errnum)
		return fail_null(err, "%s", g_strerror(errnum));
	if (bytes->len > FILE_SIZE_MAX)
		return fail_null(err, "larger than %d MiB; split it", FILE_SIZE_MAX >> 20);
	return g_steal_pointer(&bytes);
}

static struct json_object *read_json(const char *path, GError **err)
{
	g_autoptr(GString) text = read_bounded(path, err);

	if (!text)
		return NULL;
	if (!g_utf8_validate_len(text->str, text->len, NULL))
		return fail_null(err, "not UTF-8 text; save it as UTF-8");
	if (g_str_has_prefix(text->str, "\xef\xbb\xbf"))
		g_string_erase(text, 0, 3);
	return json__parse(text->str, text->len, err);
}

static GPtrArray *json_files(const char *dir)
{
	g_autoptr(GPtrArray) names = sysfs__list("%s", dir);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < names->len; i++) {
		g_autofree char *name = g_ascii_strdown(names->pdata[i], -1);

		if (*name != '.' && g_str_has_suffix(name, ".json"))
			g_ptr_array_add(paths, g_build_filename(dir, names->pdata[i], NULL));
	}
	return paths;
}

static void index_standard(struct json_object *index, struct json_object *entry)
{
	const char *name = json__string(entry, "EventName") ?: json__string(entry, "MetricName");
	g_autofree char *key = name ? g_ascii_strdown(name, -1) : NULL;

	if (key)
		json_object_object_add(index, key, json_object_get(entry));
}

static struct json_object *read_standard(const char *path)
{
	g_autofree char *dir = mapfile__architecture(path);
	g_autoptr(GPtrArray) files = dir ? json_files(dir) : g_ptr_array_new();
	struct json_object *index = json_object_new_object();

	for (guint i = 0; i < files->len; i++) {
		struct json_object *entries = read_json(files->pdata[i], NULL);

		for (size_t j = 0; j < json__length(entries); j++)
			index_standard(index, json_object_array_get_idx(entries, j));
		json_object_put(entries);
	}
	return index;
}

/* An entry with ArchStdEvent takes the members that it lacks from the architecture's. */
static int inherit(struct loader *loader, struct json_object *entry, GError **err)
{
	const char *name = json__string(entry, "ArchStdEvent");
	g_autofree char *key = name ? g_ascii_strdown(name, -1) : NULL;
	struct json_object *standard;
	struct json_object_iter member;

	if (!name)
		return 0;
	if (!loader->standard)
		loader->standard = read_standard(loader->path);

	standard = json_object_object_get(loader->standard, key);
	if (!standard)
		return fail(err, "ArchStdEvent '%s' is not defined; keep the file below its architecture's directory of pmu-events",
			    name);
	json_object_object_foreachC(standard, member)
		if (!json_object_object_get(entry, member.key))
			json_object_object_add(entry, member.key, json_object_get(member.val));
	return 0;
}

/* The first of a list such as "0xB7, 0xBB". */
static guint64 number(struct json_object *entry, const char *key)
{
	const char *text = json__string(entry, key) ?: "";

	return g_ascii_strtoull(text, NULL, strpbrk(text, "xX") ? 16 : 10);
}

static const char *msr_term(guint64 index)
{
	return index == 0x3f6 ? "ldlat" : index == 0x3f7 ? "frontend" : "offcore_rsp";
}

/*
 * Intel's files give the events of fixed counters no code. The kernel knows the first two by
 * the codes of their programmable twins, and the others by a umask alone.
 */
static guint64 fixed_counter_code(struct json_object *entry)
{
	const char *name = json__string(entry, "EventName");

	if (!g_ascii_strcasecmp(name, "INST_RETIRED.ANY"))
		return 0xc0;
	if (!g_ascii_strcasecmp(name, "CPU_CLK_UNHALTED.THREAD") ||
	    !g_ascii_strcasecmp(name, "CPU_CLK_UNHALTED.THREAD_ANY") ||
	    !g_ascii_strcasecmp(name, "CPU_CLK_UNHALTED.CORE"))
		return 0x3c;
	return 0;
}

static void add_term(GString *terms, const char *key, guint64 value)
{
	if (value)
		g_string_append_printf(terms, ",%s=%#" G_GINT64_MODIFIER "x", key, value);
}

static void define_event(struct catalog *catalog, struct json_object *entry)
{
	const char *name = json__string(entry, "EventName"), *unit = json__string(entry, "Unit");
	guint64 code = number(entry, "EventCode") | number(entry, "ExtSel") << 8;
	guint64 fixed = fixed_counter_code(entry), umask = number(entry, "UMask");
	g_autoptr(GString) terms = g_string_new(NULL);

	if (!g_ascii_strcasecmp(name, "CPU_CLK_UNHALTED.REF"))
		code = 0, umask = 3;
	g_string_printf(terms, "event=%#" G_GINT64_MODIFIER "x", fixed ?: code);
	add_term(terms, "config", number(entry, "ConfigCode"));
	add_term(terms, "umask", fixed ? 0 : umask);
	add_term(terms, "cmask", number(entry, "CounterMask"));
	add_term(terms, "edge", number(entry, "EdgeDetect"));
	add_term(terms, "inv", number(entry, "Invert"));
	add_term(terms, "any", number(entry, "AnyThread"));
	add_term(terms, msr_term(number(entry, "MSRIndex")), number(entry, "MSRValue"));

	if (!g_strcmp0(unit, "CPU-M-CF"))
		unit = "cpum_cf";
	else if (!g_strcmp0(unit, "default_core"))
		unit = NULL;
	catalog__define(catalog, name, unit, terms->str, json__string(entry, "BriefDescription"));
}

/* The kernel's generic events and perf's tool events are built in, and have no code for a PMU. */
static bool is_built_in_event(struct json_object *entry)
{
	const char *unit = json__string(entry, "Unit");

	return json__string(entry, "LegacyConfigCode") || json__string(entry, "LegacyCacheCode") ||
	       !g_strcmp0(unit, "software") || !g_strcmp0(unit, "tool");
}

static int load_entry(struct loader *loader, struct json_object *entry, GError **err)
{
	if (!json_object_is_type(entry, json_type_object))
		return fail(err, "expected an object with MetricName and MetricExpr");
	if (inherit(loader, entry, err))
		return -1;

	if (json__string(entry, "EventName")) {
		loader->nr_entries++;
		if (loader->catalog && !is_built_in_event(entry))
			define_event(loader->catalog, entry);
	}
	if (!json__string(entry, "MetricExpr") && !json__string(entry, "MetricName"))
		return 0;
	if (!metric_table__add(loader->table, entry, METRIC_FROM_FILE, err))
		return -1;
	loader->nr_entries++;
	return 0;
}

/* A bad entry is noted, and the rest are loaded. Only a full table is an error. */
static int load_list(struct loader *loader, const char *path, struct json_object *entries,
		     GError **err)
{
	for (size_t i = 0; i < json__length(entries); i++) {
		g_autoptr(GError) why = NULL;

		if (!load_entry(loader, json_object_array_get_idx(entries, i), &why))
			continue;
		if (metric_table__metrics(loader->table)->len >= METRIC_TABLE_MAX)
			return fail(err, "entry %zu: %s", i + 1, why->message);
		g_ptr_array_add(loader->bad_entries,
				g_strdup_printf("%s: entry %zu: %s", path, i + 1, why->message));
	}
	return 0;
}

/* Some files, such as metricgroups.json, hold an object of descriptions and no entries. */
static int load_file(struct loader *loader, const char *path, GError **err)
{
	struct json_object *entries = read_json(path, err);
	int ret = entries ? 0 : -1;

	if (json__string(entries, "MetricExpr"))
		ret = load_entry(loader, entries, err);
	else if (entries)
		ret = load_list(loader, path, entries, err);
	if (ret)
		g_prefix_error(err, "%s: ", path);
	json_object_put(entries);
	return ret;
}

int metric_table__load(struct metric_table *table, const char *path, struct catalog *catalog,
		       GError **err)
{
	g_autoptr(GPtrArray) bad = g_ptr_array_new_with_free_func(g_free);
	struct loader loader = {
		.table = table, .catalog = catalog, .path = path, .bad_entries = bad,
	};
	g_autoptr(GPtrArray) files = json_files(path);
	int ret = 0;

	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		g_ptr_array_add(files, g_strdup(path));
	for (guint i = 0; !ret && i < files->len; i++)
		ret = load_file(&loader, files->pdata[i], err);
	json_object_put(loader.standard);

	if (ret)
		return -1;
	if (!loader.nr_entries && bad->len)
		return fail(err, "%s", (char *)bad->pdata[0]);
	if (!loader.nr_entries)
		return fail(err, "%s: no metrics or events; give a JSON list of objects with MetricName and MetricExpr, or one CPU's directory of pmu-events, such as arch/x86/amdzen4",
			    path);

	for (guint i = 0; i < MIN(bad->len, BAD_ENTRIES_SHOWN); i++)
		notice("left out: %s", (char *)bad->pdata[i]);
	if (bad->len > BAD_ENTRIES_SHOWN)
		notice("left out: %u more bad entries of %s", bad->len - BAD_ENTRIES_SHOWN, path);
	return 0;
}
