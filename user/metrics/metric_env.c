// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "base/cpus.h"
#include "base/sysfs.h"
#include "events/names.h"
#include "events/probe.h"
#include "metrics/json_util.h"
#include "metrics/metric_env.h"

#define CPU_DIR		"%s/sys/devices/system/cpu"
#define MIDR_VERSION	0x00f0000f	/* variant and revision */

struct metric_env {
	/* "#literal", "cpuid", "has EVENT" and "as EVENT" */
	struct json_object *facts;
	struct catalog *catalog;	/* NULL once saved */
};

static void set_literal(struct metric_env *env, const char *name, double value)
{
	json_object_object_add(env->facts, name, json_object_new_int64(value));
}

static GArray *read_cpus(const char *root, const char *name)
{
	g_autofree char *list = sysfs__read(CPU_DIR "/%s", root, name);

	return list ? cpus__parse(list, NULL) : NULL;
}

static guint count_distinct(const char *root, const GArray *cpus, const char *file)
{
	g_autoptr(GHashTable) lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < cpus->len; i++) {
		char *list = sysfs__read(CPU_DIR "/cpu%d/topology/%s", root, cpus__at(cpus, i),
					 file);

		if (list)
			g_hash_table_add(lists, list);
	}
	return g_hash_table_size(lists);
}

static void read_topology(struct metric_env *env, const char *root)
{
	g_autoptr(GArray) present = read_cpus(root, "present");
	g_autoptr(GArray) online = read_cpus(root, "online");
	guint cores, packages;

	if (!present || !online)
		return;
	cores = count_distinct(root, online, "core_cpus_list") ?: online->len;
	packages = count_distinct(root, online, "package_cpus_list") ?: 1;

	set_literal(env, "#num_cpus", present->len);
	set_literal(env, "#num_cpus_online", online->len);
	set_literal(env, "#num_cores", cores);
	set_literal(env, "#num_dies", count_distinct(root, online, "die_cpus_list") ?: packages);
	set_literal(env, "#num_packages", packages);
	set_literal(env, "#smt_on", cores < online->len);
	/* A thread's or a cgroup's counts leave out what the sibling hyperthread did. */
	set_literal(env, "#core_wide", cores >= online->len);
}

static char *cpuinfo_field(const char *cpuinfo, const char *name)
{
	g_autofree char *pattern = g_strdup_printf("^%s\\s*: (.*)$", name);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, cpuinfo, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static int cpuinfo_number(const char *cpuinfo, const char *name)
{
	g_autofree char *text = cpuinfo_field(cpuinfo, name);

	return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

static double tsc_frequency(const char *cpuinfo)
{
	g_autofree char *model = cpuinfo_field(cpuinfo, "model name");
	const char *rated = model ? strstr(model, "@ ") : NULL;

	if (rated)
		return round(g_ascii_strtod(rated + 2, NULL) * 1e9);
#if defined(__x86_64__) || defined(__i386__)
	unsigned int denominator, numerator, crystal, unused;

	if (__get_cpuid(0x15, &denominator, &numerator, &crystal, &unused) && denominator)
		return (double)crystal * numerator / denominator;
#endif
	return 0;
}

static void read_processor(struct metric_env *env, const char *root)
{
	g_autofree char *id = sysfs__read(CPU_DIR "/cpu0/regs/identification/midr_el1", root);
	g_autofree char *cpuinfo = id ? NULL : sysfs__read("%s/proc/cpuinfo", root);
	g_autofree char *vendor = cpuinfo ? cpuinfo_field(cpuinfo, "vendor_id") : NULL;
	double hertz = vendor ? tsc_frequency(cpuinfo) : 0;

	if (vendor)
		id = g_strdup_printf("%s-%d-%X-%X", vendor, cpuinfo_number(cpuinfo, "cpu family"),
				     cpuinfo_number(cpuinfo, "model"),
				     cpuinfo_number(cpuinfo, "stepping"));
	json__set_string(env->facts, "cpuid", id);
	if (hertz > 0)
		set_literal(env, "#system_tsc_freq", hertz);
}

static void read_slots(struct metric_env *env, const char *root)
{
	g_autoptr(GPtrArray) pmus = sysfs__list("%s/sys/bus/event_source/devices", root);

	for (guint i = 0; i < pmus->len; i++) {
		g_autofree char *text = sysfs__read("%s/sys/bus/event_source/devices/%s/caps/slots",
						    root, (char *)pmus->pdata[i]);
		guint64 slots = text ? g_ascii_strtoull(text, NULL, 0) : 0;

		if (slots)
			set_literal(env, "#slots", slots);
	}
}

struct metric_env *metric_env__read(const char *root, struct catalog *catalog)
{
	g_autofree char *nfit = g_build_filename(root, "sys/firmware/acpi/tables/NFIT", NULL);
	g_autofree char *watchdog = sysfs__read("%s/proc/sys/kernel/nmi_watchdog", root);
	struct metric_env *env = metric_env__load(NULL);

	env->catalog = catalog;
	read_topology(env, root);
	read_processor(env, root);
	read_slots(env, root);
	set_literal(env, "#has_pmem", g_file_test(nfit, G_FILE_TEST_EXISTS));
	set_literal(env, "#nmi_watchdog", !g_strcmp0(watchdog, "1"));
	return env;
}

struct metric_env *metric_env__load(struct json_object *saved)
{
	struct metric_env *env = g_new0(struct metric_env, 1);

	env->facts = json_object_is_type(saved, json_type_object) ? json_object_get(saved) :
									json_object_new_object();
	return env;
}

struct json_object *metric_env__save(const struct metric_env *env)
{
	return json_object_get(env->facts);
}

void metric_env__free(struct metric_env *env)
{
	if (env)
		json_object_put(env->facts);
	g_free(env);
}

double metric_env__literal(const struct metric_env *env, const char *name)
{
	struct json_object *value = json_object_object_get(env->facts, name);

	/* Events are always opened for each CPU, as with perf stat -a. */
	if (!strcmp(name, "#target_cpu"))
		return 1;
	return json_object_is_type(value, json_type_int) ? json_object_get_double(value) : NAN;
}

/* Arm's pattern is a part at this version or later; x86's is a regex, with the stepping or not. */
double metric_env__matches_cpuid(const struct metric_env *env, const char *pattern)
{
	const char *id = json__string(env->facts, "cpuid");
	g_autofree char *regex = g_strdup_printf("^(%s)(-[[:xdigit:]]+)?$", pattern);
	guint64 have, want;

	if (!id)
		return NAN;
	if (!g_str_has_prefix(id, "0x"))
		return g_regex_match_simple(regex, id, G_REGEX_RAW, 0);

	have = g_ascii_strtoull(id, NULL, 16);
	want = g_ascii_strtoull(pattern, NULL, 16);
	return !((have ^ want) & ~MIDR_VERSION) && (have & MIDR_VERSION) >= (want & MIDR_VERSION);
}

static char *fact_about(const char *kind, const char *event)
{
	g_autofree char *key = event_name__key(event);

	return g_strconcat(kind, " ", key, NULL);
}

static bool event_exists(struct catalog *catalog, const char *name)
{
	struct event *event = catalog__parse(catalog, name, NULL);
	bool exists = event && (event__is_software(event) || event__leader(event) ||
				events__probe(&event, 1, NULL) != PROBE_FAILS);

	event__free(event);
	return exists;
}

bool metric_env__has_event(struct metric_env *env, const char *name)
{
	g_autofree char *fact = fact_about("has", name);
	struct json_object *known = json_object_object_get(env->facts, fact);

	if (!known && env->catalog && !event_name__tool(name)) {
		known = json_object_new_boolean(event_exists(env->catalog, name));
		json_object_object_add(env->facts, fact, known);
	}
	return !known || json_object_get_boolean(known);
}

void metric_env__add_synonym(struct metric_env *env, const char *name, const char *counter)
{
	g_autofree char *fact = fact_about("as", name);

	json__set_string(env->facts, fact, counter);
}

char *metric_env__event_key(const struct metric_env *env, const char *name)
{
	g_autofree char *fact = fact_about("as", name);
	struct json_object *counter = env ? json_object_object_get(env->facts, fact) : NULL;

	return event_name__key(json_object_get_string(counter) ?: name);
}
