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

void mapfile__warn_if_foreign(const char *path, const struct machine *machine)
{
	g_autofree char *real = realpath(path, NULL), *arch = mapfile__architecture(path);
	g_autofree char *text = arch ? sysfs__read("%s/mapfile.csv", arch) : NULL;
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	g_autofree char *native = NULL;
	bool for_a_cpu = false;

	for (char **line = lines; real && *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ",", -1);
		g_autofree char *dir = NULL;
		double matches;

		if (**line == '#' || g_strv_length(fields) != NR_FIELDS)
			continue;
		dir = g_build_filename(arch, fields[FIELD_DIRECTORY], NULL);
		matches = machine__matches_cpuid(machine, fields[FIELD_PATTERN]);
		for_a_cpu |= !isnan(matches) && is_within(real, dir);
		/* The first line that matches is the one. */
		if (matches == 1 && !native)
			native = g_steal_pointer(&dir);
	}
	if (for_a_cpu && !(native && is_within(real, native)))
		notice("%s is for another CPU, so its events may count something else here%s%s", path,
		       native ? "; use " : "", native ?: "");
}
