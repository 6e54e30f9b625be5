// SPDX-License-Identifier: GPL-2.0
#include <mntent.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/sysfs.h"
#include "machine/target.h"

void target__init(struct target *target)
{
	target->scope = SCOPE_COMMAND;
	target->pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	target->tids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	target->cgroups = g_ptr_array_new_with_free_func(g_free);
}

void target__release(struct target *target)
{
	g_array_unref(target->pids);
	g_array_unref(target->tids);
	g_ptr_array_unref(target->cgroups);
}

static int add_ids(GArray *ids, const char *what, const char *list, GError **err)
{
	/* Also what $(pidof ...) and $(pgrep ...) give. */
	g_auto(GStrv) words = g_strsplit_set(list, " ,\n", -1);
	guint before = ids->len;

	for (char **word = words; *word; word++) {
		guint64 value;
		uint32_t id;

		if (!**word)
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 1, INT32_MAX, &value, NULL))
			return fail(err, "'%s' is not a %s id", *word, what);
		id = value;
		g_array_append_val(ids, id);
	}
	return ids->len > before ? 0 : fail(err, "no %s id was given", what);
}

int target__add_pids(struct target *target, const char *list, GError **err)
{
	return add_ids(target->pids, "process", list, err);
}

int target__add_tids(struct target *target, const char *list, GError **err)
{
	guint first = target->tids->len;

	if (add_ids(target->tids, "thread", list, err))
		return -1;
	for (guint i = first; i < target->tids->len; i++) {
		uint32_t tid = g_array_index(target->tids, uint32_t, i), pid;
		g_autofree char *status = sysfs__read("/proc/%u/status", tid);
		const char *line = status ? strstr(status, "\nTgid:") : NULL;

		if (!line || sscanf(line, " Tgid: %u", &pid) != 1)
			return fail(err, "there is no thread %u; 'ps -eL' lists them", tid);
		if (!target__has_pid(target, pid))
			g_array_append_val(target->pids, pid);
	}
	return 0;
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

static bool has_id(const GArray *ids, uint32_t id)
{
	for (guint i = 0; i < ids->len; i++)
		if (g_array_index(ids, uint32_t, i) == id)
			return true;
	return false;
}

bool target__has_pid(const struct target *target, uint32_t pid)
{
	return has_id(target->pids, pid);
}

bool target__has_tid(const struct target *target, uint32_t tid)
{
	return has_id(target->tids, tid);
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
	const GArray *ids = target->tids->len ? target->tids : target->pids;
	GString *text = g_string_new(target->tids->len ? "tid" : target__scope_name(target));

	for (guint i = 0; target->scope == SCOPE_PID && i < ids->len; i++)
		g_string_append_printf(text, "%c%u", i ? ',' : ' ', g_array_index(ids, uint32_t, i));
	for (guint i = 0; i < target->cgroups->len; i++)
		g_string_append_printf(text, "%c%s", i ? ',' : ' ',
				       (char *)target->cgroups->pdata[i]);
	return g_string_free(text, FALSE);
}
