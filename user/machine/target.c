// SPDX-License-Identifier: GPL-2.0
#include <mntent.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "machine/target.h"

void target__init(struct target *target)
{
	target->scope = SCOPE_COMMAND;
	target->pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	target->cgroups = g_ptr_array_new_with_free_func(g_free);
}

void target__release(struct target *target)
{
	g_array_unref(target->pids);
	g_ptr_array_unref(target->cgroups);
}

int target__add_pids(struct target *target, const char *list, GError **err)
{
	/* Also what $(pidof ...) and $(pgrep ...) give. */
	g_auto(GStrv) words = g_strsplit_set(list, " ,\n", -1);
	guint before = target->pids->len;

	for (char **word = words; *word; word++) {
		guint64 value;
		uint32_t pid;

		if (!**word)
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 1, INT32_MAX, &value, NULL))
			return fail(err, "'%s' is not a process id", *word);
		pid = value;
		g_array_append_val(target->pids, pid);
	}
	return target->pids->len > before ? 0 : fail(err, "no process id was given");
}

/* The length of the cgroup mount point that @path lies in, or 0. */
static size_t mount_prefix(const char *path)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	size_t longest = 0;

	if (!mounts)
		return 0;
	while ((mount = getmntent(mounts))) {
		size_t len = strlen(mount->mnt_dir);

		if (g_str_has_prefix(mount->mnt_type, "cgroup") &&
		    !strncmp(path, mount->mnt_dir, len) && (!path[len] || path[len] == '/'))
			longest = MAX(longest, len);
	}
	endmntent(mounts);
	return longest;
}

int target__add_cgroups(struct target *target, const char *list, GError **err)
{
	g_auto(GStrv) names = g_strsplit(list, ",", -1);
	guint before = target->cgroups->len;

	for (char **name = names; *name; name++) {
		const char *rest = *name + mount_prefix(*name);

		if (**name)
			g_ptr_array_add(target->cgroups,
					g_canonicalize_filename(rest + strspn(rest, "/"), "/"));
	}
	return target->cgroups->len > before ? 0 : fail(err, "no cgroup was given");
}

bool target__has_pid(const struct target *target, uint32_t pid)
{
	for (guint i = 0; i < target->pids->len; i++)
		if (g_array_index(target->pids, uint32_t, i) == pid)
			return true;
	return false;
}

const char *target__scope_name(const struct target *target)
{
	static const char * const names[] = {
		[SCOPE_COMMAND] = "command",
		[SCOPE_ALL] = "all",
		[SCOPE_PID] = "pid",
		[SCOPE_CGROUP] = "cgroup",
	};

	return names[target->scope];
}

char *target__describe(const struct target *target)
{
	GString *text = g_string_new(target__scope_name(target));

	for (guint i = 0; target->scope == SCOPE_PID && i < target->pids->len; i++)
		g_string_append_printf(text, "%c%u", i ? ',' : ' ',
				       g_array_index(target->pids, uint32_t, i));
	for (guint i = 0; i < target->cgroups->len; i++)
		g_string_append_printf(text, "%c%s", i ? ',' : ' ',
				       (char *)target->cgroups->pdata[i]);
	return g_string_free(text, FALSE);
}
