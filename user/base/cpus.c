// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/cpus.h"
#include "base/error.h"

static bool parse_cpu(const char *text, guint64 *cpu)
{
	return g_ascii_string_to_unsigned(text, 10, 0, CPUS_MAX - 1, cpu, NULL);
}

static bool mark_range(char *member, char *range)
{
	char *dash = strchr(range, '-');
	guint64 first, last;

	if (dash)
		*dash = '\0';
	if (!parse_cpu(range, &first) || !parse_cpu(dash ? dash + 1 : range, &last) || last < first)
		return false;
	memset(member + first, 1, last - first + 1);
	return true;
}

GArray *cpus__parse(const char *list, GError **err)
{
	g_autofree char *text = g_strstrip(g_strdup(list));
	g_autofree char *member = g_malloc0(CPUS_MAX);
	g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
	GArray *cpus;

	for (char **range = ranges; *range; range++)
		if (!mark_range(member, g_strstrip(*range)))
			return fail_null(err, "'%s' is not a list of CPUs below %d, such as 0-3,8",
					 text, CPUS_MAX);

	cpus = g_array_new(FALSE, FALSE, sizeof(int));
	for (int cpu = 0; cpu < CPUS_MAX; cpu++)
		if (member[cpu])
			g_array_append_val(cpus, cpu);
	return cpus;
}

int cpus__set(GArray **cpus, const char *list, GError **err)
{
	g_clear_pointer(cpus, g_array_unref);
	*cpus = cpus__parse(list, err);
	if (!*cpus)
		return -1;
	return (*cpus)->len ? 0 : fail(err, "the list is empty; give CPUs as in 0-3,8");
}

GArray *cpus__read(const char *path, GError **err)
{
	g_autofree char *list = NULL;

	if (!g_file_get_contents(path, &list, NULL, err))
		return NULL;
	return cpus__parse(list, err);
}

GArray *cpus__online(GError **err)
{
	return cpus__read("/sys/devices/system/cpu/online", err);
}

GArray *cpus__possible(GError **err)
{
	return cpus__read("/sys/devices/system/cpu/possible", err);
}

GArray *cpus__present(GError **err)
{
	return cpus__read("/sys/devices/system/cpu/present", err);
}

char *cpus__format(const GArray *cpus)
{
	GString *text = g_string_new(NULL);

	for (guint first = 0, last; first < cpus->len; first = last + 1) {
		for (last = first; last + 1 < cpus->len; last++)
			if (cpus__at(cpus, last + 1) != cpus__at(cpus, last) + 1)
				break;
		g_string_append_printf(text, "%s%d", first ? "," : "", cpus__at(cpus, first));
		if (last > first)
			g_string_append_printf(text, "-%d", cpus__at(cpus, last));
	}
	return g_string_free(text, FALSE);
}

static int compare_cpus(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

bool cpus__has(const GArray *cpus, int cpu)
{
	return cpus->len && bsearch(&cpu, cpus->data, cpus->len, sizeof(int), compare_cpus);
}
