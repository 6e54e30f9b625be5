// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/nearest.h"
#include "base/sysfs.h"
#include "events/pmu.h"

static void pmu__free(void *data)
{
	struct pmu *pmu = data;

	g_clear_pointer(&pmu->cpus, g_array_unref);
	g_ptr_array_unref(pmu->aliases);
	g_free(pmu->path);
	g_free(pmu->name);
	g_free(pmu);
}

static const char *pmu__refusal(const struct pmu *pmu)
{
	static const char *const tracers[] = { "intel_pt", "intel_bts", "ibs_", "arm_spe", "cs_etm" };
	g_autofree char *cpumask = sysfs__read("%s/cpumask", pmu->path);

	for (size_t i = 0; i < G_N_ELEMENTS(tracers); i++)
		if (g_str_has_prefix(pmu->name, tracers[i]))
			return "traces or samples, and keeps no count";
	return cpumask && !pmu->core ? REFUSAL_UNCORE : NULL;
}

static struct pmu *pmu__read(const char *devices, const char *name)
{
	g_autofree char *type = sysfs__read("%s/%s/type", devices, name);
	g_autofree char *cpus = sysfs__read("%s/%s/cpus", devices, name);
	struct pmu *pmu;

	if (!type)
		return NULL;

	pmu = g_new0(struct pmu, 1);
	pmu->name = g_strdup(name);
	pmu->path = g_build_filename(devices, name, NULL);
	pmu->type = g_ascii_strtoull(type, NULL, 10);
	pmu->core = cpus || pmu->type == PERF_TYPE_RAW || !strcmp(name, "cpum_cf");
	pmu->cpus = cpus ? cpus__parse(cpus, NULL) : NULL;
	pmu->refusal = pmu__refusal(pmu);

	/* NAME.scale, NAME.unit and the like describe an event. */
	pmu->aliases = sysfs__list("%s/events", pmu->path);
	for (guint i = pmu->aliases->len; i--;)
		if (strchr(pmu->aliases->pdata[i], '.'))
			g_ptr_array_remove_index(pmu->aliases, i);
	return pmu;
}

GPtrArray *pmus__read(const char *root)
{
	g_autofree char *devices = g_build_filename(root, "sys/bus/event_source/devices", NULL);
	g_autoptr(GPtrArray) names = sysfs__list("%s", devices);
	GPtrArray *pmus = g_ptr_array_new_with_free_func(pmu__free);
	struct pmu *core = NULL;
	int nr_cores = 0;

	for (guint i = 0; i < names->len; i++) {
		struct pmu *pmu = pmu__read(devices, names->pdata[i]);

		if (!pmu)
			continue;
		g_ptr_array_add(pmus, pmu);
		if (pmu->core) {
			core = pmu;
			nr_cores++;
		}
	}
	/* The only core PMU also serves CPUs that come online later. */
	if (nr_cores == 1)
		g_clear_pointer(&core->cpus, g_array_unref);
	return pmus;
}

char *pmu__alias(const struct pmu *pmu, const char *name)
{
	for (guint i = 0; i < pmu->aliases->len; i++) {
		const char *alias = pmu->aliases->pdata[i];

		if (!g_ascii_strcasecmp(alias, name))
			return sysfs__read("%s/events/%s", pmu->path, alias);
	}
	return NULL;
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	if (!strcmp(name, "config2"))
		return &attr->config2;
	return NULL;
}

/* Where a term goes, such as "config:0-7,32-35". */
static char *pmu__format(const struct pmu *pmu, const char *key)
{
	struct perf_event_attr unused;

	if (config_field(&unused, key))
		return g_strconcat(key, ":0-63", NULL);
	return sysfs__read("%s/format/%s", pmu->path, key);
}

bool pmu__has_term(const struct pmu *pmu, const char *key)
{
	g_autofree char *format = pmu__format(pmu, key);

	return format;
}

static int unknown_term(const struct pmu *pmu, const char *key, GError **err)
{
	g_autoptr(GPtrArray) names = sysfs__list("%s/format", pmu->path);
	const char *meant = nearest(key, names) ?: nearest(key, pmu->aliases);

	if (meant)
		return fail(err, "%s has no term or event '%s'; did you mean '%s'?", pmu->name, key,
			    meant);
	return fail(err, "%s has no term or event '%s'; see %s/format and 'perfledger list'",
		    pmu->name, key, pmu->path);
}

static bool parse_value(const char *text, guint64 *value)
{
	bool hex = !g_ascii_strncasecmp(text, "0x", 2);

	return g_ascii_string_to_unsigned(text + 2 * hex, hex ? 16 : 10, 0, G_MAXUINT64, value,
					  NULL);
}

static int set_bits(char *format, const char *term, guint64 value, struct perf_event_attr *attr,
		    GError **err)
{
	char *list = format;
	__u64 *field = config_field(attr, strsep(&list, ":"));
	/* Bit ranges are written like lists of CPUs. */
	g_autoptr(GArray) bits = list ? cpus__parse(list, NULL) : NULL;

	if (!field || !bits || !bits->len || cpus__at(bits, bits->len - 1) > 63)
		return fail(err, "'%s' sets %s, which perfledger cannot do; leave it out", term,
			    format);
	if (bits->len < 64 && value >> bits->len)
		return fail(err, "'%s' is too big; the most is %#llx", term,
			    (1ULL << bits->len) - 1);

	for (guint i = 0; i < bits->len; i++) {
		*field &= ~(1ULL << cpus__at(bits, i));
		*field |= (value >> i & 1) << cpus__at(bits, i);
	}
	return 0;
}

bool term__is_ignored(const char *term)
{
	return !*term || g_str_has_prefix(term, "period=") || g_str_has_prefix(term, "freq=") ||
	       g_str_has_prefix(term, "metric-id=");
}

int pmu__set_term(const struct pmu *pmu, const char *term, struct perf_event_attr *attr,
		  GError **err)
{
	g_auto(GStrv) parts = g_strsplit(term, "=", 2);
	g_autofree char *format = NULL;
	guint64 value = 1;
	const char *key;

	if (term__is_ignored(term))
		return 0;
	key = g_strstrip(parts[0]);
	format = pmu__format(pmu, key);
	if (!format)
		return unknown_term(pmu, key, err);
	if (parts[1] && !parse_value(g_strstrip(parts[1]), &value))
		return fail(err, "'%s' needs a number, as in %s=0x1", term, key);
	return set_bits(format, term, value, attr, err);
}
