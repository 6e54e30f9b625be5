// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"

char *sysfs__read(const char *path_fmt, ...)
{
	g_autofree char *path = NULL;
	va_list args;
	char *text;

	va_start(args, path_fmt);
	path = g_strdup_vprintf(path_fmt, args);
	va_end(args);

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

GPtrArray *sysfs__list(const char *path_fmt, ...)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *path = NULL;
	g_autoptr(GDir) dir = NULL;
	const char *name;
	va_list args;

	va_start(args, path_fmt);
	path = g_strdup_vprintf(path_fmt, args);
	va_end(args);

	dir = g_dir_open(path, 0, NULL);
	while (dir && (name = g_dir_read_name(dir)))
		g_ptr_array_add(names, g_strdup(name));
	g_ptr_array_sort(names, compare_names);
	return names;
}

long proc_status__field(const char *status, const char *key)
{
	g_autofree char *start = g_strconcat("\n", key, ":", NULL);
	const char *line = status ? strstr(status, start) : NULL;

	if (!line++)
		return -1;
	line = memrchr(line, '\t', strcspn(line, "\n"));
	return line ? atol(line) : -1;
}
