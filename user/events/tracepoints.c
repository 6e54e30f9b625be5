// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sysfs.h"
#include "events/tracepoints.h"

char *tracepoints__dir(const char *root, GError **err)
{
	static const char *const mounts[] = { "sys/kernel/tracing", "sys/kernel/debug/tracing" };
	bool denied = false;

	for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
		g_autofree char *dir = g_build_filename(root, mounts[i], "events", NULL);

		if (!access(dir, R_OK | X_OK))
			return g_steal_pointer(&dir);
		denied |= errno == EACCES;
	}
	if (denied)
		return fail_null(err, "no permission to read tracepoints in tracefs; run as root");
	return fail_null(err, "tracepoints need tracefs; run 'mount -t tracefs none /%s'",
			 mounts[0]);
}

gint64 tracepoints__id(const char *dir, const char *name)
{
	g_autofree char *path = g_strdelimit(g_strdup(name), ":", '/');
	g_autofree char *id = strchr(name, '.') ? NULL : sysfs__read("%s/%s/id", dir, path);

	return id ? g_ascii_strtoll(id, NULL, 10) : -1;
}

static void match_system(const char *dir, const char *system, const char *pattern,
			 GPtrArray *names)
{
	g_autoptr(GPtrArray) entries = sysfs__list("%s/%s", dir, system);

	for (guint i = 0; i < entries->len; i++) {
		const char *entry = entries->pdata[i];

		if (strcmp(entry, "enable") && strcmp(entry, "filter") &&
		    !fnmatch(pattern, entry, 0))
			g_ptr_array_add(names, g_strconcat(system, ":", entry, NULL));
	}
}

void tracepoints__match(const char *dir, const char *pattern, GPtrArray *names)
{
	g_autoptr(GPtrArray) systems = sysfs__list("%s", dir);
	g_auto(GStrv) parts = g_strsplit(pattern, ":", 2);

	if (g_strv_length(parts) != 2)
		return;
	for (guint i = 0; i < systems->len; i++) {
		const char *system = systems->pdata[i];

		/* ftrace's entries are the record formats of its tracers. */
		if (strcmp(system, "ftrace") && !fnmatch(parts[0], system, 0))
			match_system(dir, system, parts[1], names);
	}
}
