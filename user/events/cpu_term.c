// SPDX-License-Identifier: GPL-2.0
/* The term cpu=, which opens an event on some CPUs only: msr/tsc,cpu=cpu_core/, cs/cpu=0,cpu=4-7/. */
#include <string.h>

#include "base/cpus.h"
#include "base/error.h"
#include "events/internal.h"

#define CPU_TERM "cpu="

/* Appends the CPUs of one term to @list, in the syntax of cpus__parse(). */
static int append_cpus(const struct catalog *catalog, const char *value, GString *list,
		       GError **err)
{
	if (g_ascii_isdigit(*value)) {
		g_string_append_printf(list, ",%s", value);
		return 0;
	}
	for (guint i = 0; i < catalog->cores->len; i++) {
		const struct pmu *pmu = catalog->cores->pdata[i];

		if (strcmp(pmu->name, value))
			continue;
		if (!pmu->cpus)
			g_string_append_printf(list, ",0-%d", CPUS_MAX - 1);
		for (guint j = 0; pmu->cpus && j < pmu->cpus->len; j++)
			g_string_append_printf(list, ",%d", cpus__at(pmu->cpus, j));
		return 0;
	}
	return fail(err, "'" CPU_TERM "%s' names no type of core here; give one, or CPUs such as 0-3",
		    value);
}

static GArray *intersect(const GArray *cpus, const GArray *others)
{
	GArray *both = g_array_new(FALSE, FALSE, sizeof(int));

	for (guint i = 0; i < cpus->len; i++)
		if (!others || cpus__has(others, cpus__at(cpus, i)))
			g_array_append_val(both, cpus__at(cpus, i));
	return both;
}

static int restrict_encodings(struct event *event, const GArray *cpus, GError **err)
{
	for (guint i = event->encodings->len; i--;) {
		struct encoding *encoding = event__encoding(event, i);
		g_autoptr(GArray) both = intersect(cpus, encoding->cpus);

		if (both->len == (encoding->cpus ? encoding->cpus->len : CPUS_MAX))
			continue;
		if (!both->len) {
			g_array_remove_index(event->encodings, i);
			continue;
		}
		if (!event->software)
			return fail(err, "a hardware event counts on all CPUs of a type; drop " CPU_TERM ", and pin the workload with taskset");
		g_clear_pointer(&encoding->cpus, g_array_unref);
		encoding->cpus = g_steal_pointer(&both);
	}
	return event->encodings->len ? 0 : fail(err, "its PMU has none of the CPUs in " CPU_TERM);
}

bool term__is_cpu(const char *term)
{
	return g_str_has_prefix(term, CPU_TERM);
}

int event__apply_cpu_terms(struct event *event, const struct catalog *catalog, const char *name,
			   GError **err)
{
	g_auto(GStrv) terms = g_strsplit_set(strchrnul(name, '/'), "/,", -1);
	g_autoptr(GString) list = g_string_new(NULL);
	g_autoptr(GArray) cpus = NULL;
	int ret = 0;

	for (char **term = terms; !ret && *term; term++)
		if (term__is_cpu(g_strstrip(*term)))
			ret = append_cpus(catalog, *term + strlen(CPU_TERM), list, err);
	if (!ret && list->len) {
		cpus = cpus__parse(list->str + 1, err);
		ret = cpus ? restrict_encodings(event, cpus, err) : -1;
	}
	if (ret)
		g_prefix_error(err, "event '%s': ", name);
	return ret;
}
