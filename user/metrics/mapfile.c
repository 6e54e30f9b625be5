// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"
#include "metrics/mapfile.h"
#include "output/stream.h"

enum { FIELD_PATTERN, FIELD_VERSION, FIELD_DIRECTORY, FIELD_TYPE, NR_FIELDS };

char *mapfile__architecture(const char *path)
{
	g_autofree char *dir = realpath(path, NULL);

	for (char *slash; dir && (slash = strrchr(dir, '/'));) {
		g_autofree char *mapfile = NULL;

		*slash = '\0';
		mapfile = g_strconcat(dir, "/mapfile.csv", NULL);
		if (g_file_test(mapfile, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&dir);
	}
	return NULL;
}

static bool is_within(const char *path, const char *dir)
{
	return g_str_has_prefix(path, dir) && (!path[strlen(dir)] || path[strlen(dir)] == '/');
}

/* The lines of @arch's mapfile, each split into its fields. */
static GPtrArray *read_lines(const char *arch)
{
	g_autofree char *text = sysfs__read("%s/mapfile.csv", arch);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	GPtrArray *split = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ",", -1);

		if (**line != '#' && g_strv_length(fields) == NR_FIELDS)
			g_ptr_array_add(split, g_steal_pointer(&fields));
	}
	return split;
}

char *mapfile__native(const char *arch, const struct metric_env *env)
{
	g_autoptr(GPtrArray) lines = read_lines(arch);

	for (guint i = 0; env && i < lines->len; i++) {
		char **fields = lines->pdata[i];

		if (metric_env__matches_cpuid(env, fields[FIELD_PATTERN]) == 1)
			return g_build_filename(arch, fields[FIELD_DIRECTORY], NULL);
	}
	return NULL;
}

static bool is_for_a_cpu(const char *path, const char *arch, const struct metric_env *env)
{
	g_autoptr(GPtrArray) lines = read_lines(arch);

	for (guint i = 0; i < lines->len; i++) {
		char **fields = lines->pdata[i];
		g_autofree char *dir = g_build_filename(arch, fields[FIELD_DIRECTORY], NULL);

		if (is_within(path, dir))
			return !isnan(metric_env__matches_cpuid(env, fields[FIELD_PATTERN]));
	}
	return false;
}

void mapfile__warn_if_foreign(const char *path, const struct metric_env *env)
{
	g_autofree char *real = realpath(path, NULL), *arch = mapfile__architecture(path);
	g_autofree char *native = arch ? mapfile__native(arch, env) : NULL;

	if (real && arch && is_for_a_cpu(real, arch, env) && !(native && is_within(real, native)))
		notice("%s is for another CPU, so its events may count something else here%s%s",
		       path, native ? "; use " : "", native ?: "");
}
