// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "query/filter.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

void filter__clear(struct filter *filter)
{
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->tids, g_array_unref);
	g_clear_pointer(&filter->comms, g_ptr_array_unref);
	g_clear_pointer(&filter->cgroups, g_ptr_array_unref);
}

static int add_ids(GArray **ids, const char *list, GError **err)
{
	g_auto(GStrv) words = g_strsplit_set(list, ", \t\r\n", -1);

	for (char **word = words; *word; word++) {
		guint64 id;

		if (!**word)
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 0, INT32_MAX, &id, NULL))
			return fail(err, "'%s' is not a list of ids, such as 12,345", list);
		if (!*ids)
			*ids = g_array_new(FALSE, FALSE, sizeof(id));
		g_array_append_val(*ids, id);
	}
	return *ids ? 0 : fail(err, "the list of ids is empty");
}

int filter__add_pids(struct filter *filter, const char *list, GError **err)
{
	return add_ids(&filter->pids, list, err);
}

int filter__add_tids(struct filter *filter, const char *list, GError **err)
{
	return add_ids(&filter->tids, list, err);
}

static void add_names(GPtrArray **names, const char *list, char *(*normal)(const char *))
{
	g_auto(GStrv) words = g_strsplit(list, ",", -1);

	if (!*names)
		*names = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(*names, normal(list));
	for (char **word = words; strchr(list, ',') && *word; word++)
		if (**word)
			g_ptr_array_add(*names, normal(*word));
}

int filter__add_comms(struct filter *filter, const char *list, GError **err)
{
	add_names(&filter->comms, list, text__to_utf8);
	return 0;
}

static bool is_within(const char *path, const char *top)
{
	size_t len = strlen(top);

	return !strncmp(path, top, len) && (len == 1 || !path[len] || path[len] == '/');
}

static char *normal_cgroup(const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name + strspn(name, "/"), "/");

	if (!is_within(path, CGROUP_MOUNT))
		return text__to_utf8(path);
	return text__to_utf8(path[strlen(CGROUP_MOUNT)] ? path + strlen(CGROUP_MOUNT) : "/");
}

int filter__add_cgroups(struct filter *filter, const char *list, GError **err)
{
	if (!*list)
		return fail(err, "the path is empty; the root is /");
	add_names(&filter->cgroups, list, normal_cgroup);
	return 0;
}

bool filter__has_threads(const struct filter *filter)
{
	return filter->pids || filter->tids || filter->comms || filter->thread_search;
}

bool filter__is_empty(const struct filter *filter)
{
	return !filter__has_threads(filter) && !filter->cgroups && !filter->cgroup_search;
}

static bool passes_id(const GArray *ids, uint32_t id)
{
	for (guint i = 0; ids && i < ids->len; i++)
		if (g_array_index(ids, guint64, i) == id)
			return true;
	return !ids;
}

static bool is_found(const char *search, const struct thread *thread)
{
	guint64 id;

	if (g_ascii_string_to_unsigned(search, 10, 1, INT32_MAX, &id, NULL) &&
	    (id == thread->pid || id == thread->tid))
		return true;
	return strcasestr(thread->comm ?: "", search);
}

bool filter__passes_thread(const struct filter *filter, const struct thread *thread)
{
	if (filter->thread_search && !is_found(filter->thread_search, thread))
		return false;
	if (!passes_id(filter->pids, thread->pid) || !passes_id(filter->tids, thread->tid))
		return false;
	return !filter->comms ||
	       (thread->comm &&
		g_ptr_array_find_with_equal_func(filter->comms, thread->comm, g_str_equal, NULL));
}

bool filter__passes_cgroup(const struct filter *filter, const struct cgroup *cgroup)
{
	if (filter->cgroup_search && !strcasestr(cgroup->path ?: "", filter->cgroup_search))
		return false;
	if (!filter->cgroups)
		return true;
	while (!cgroup->path && cgroup->parent)
		cgroup = cgroup->parent;
	for (guint i = 0; i < filter->cgroups->len; i++)
		if (is_within(cgroup->path ?: "/", filter->cgroups->pdata[i]))
			return true;
	return false;
}
