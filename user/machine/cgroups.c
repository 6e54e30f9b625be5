// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "machine/cgroups.h"

struct cgroups {
	struct machine_listener *listener;
	const GPtrArray *followed;
	GHashTable *by_id;
	struct cgroup *last_found;
	GQueue removed;		/* oldest first */
};

static void cgroup__free(gpointer data)
{
	struct cgroup *cgroup = data;

	g_free(cgroup->name);
	g_free(cgroup);
}

struct cgroups *cgroups__new(struct machine_listener *listener, const GPtrArray *followed)
{
	struct cgroups *cgroups = g_new0(struct cgroups, 1);

	cgroups->listener = listener;
	cgroups->followed = followed;
	cgroups->by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, cgroup__free);
	return cgroups;
}

void cgroups__free(struct cgroups *cgroups)
{
	g_queue_clear(&cgroups->removed);
	g_hash_table_unref(cgroups->by_id);
	g_free(cgroups);
}

struct cgroup *cgroups__find(struct cgroups *cgroups, uint64_t id)
{
	if (!cgroups->last_found || cgroups->last_found->id != id)
		cgroups->last_found = g_hash_table_lookup(cgroups->by_id, &id);
	return cgroups->last_found;
}

char *cgroups__path(struct cgroups *cgroups, uint64_t id)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const struct cgroup *cgroup;
	GString *path;

	for (; (cgroup = cgroups__find(cgroups, id)) && cgroup->name; id = cgroup->parent)
		g_ptr_array_add(names, cgroup->name);
	if (!cgroup)
		return NULL;

	path = g_string_new(names->len ? "" : "/");
	for (guint i = names->len; i--;)
		g_string_append(g_string_append_c(path, '/'), names->pdata[i]);
	return g_string_free(path, FALSE);
}

static bool is_within(const char *path, const char *top)
{
	size_t len = strlen(top);

	return !strncmp(path, top, len) && (len == 1 || !path[len] || path[len] == '/');
}

/* This goes by path, so that a cgroup that is removed and made again is still followed. */
bool cgroups__is_followed(struct cgroups *cgroups, uint64_t id)
{
	g_autofree char *path = NULL;
	struct cgroup *cgroup;

	if (!cgroups->followed->len)
		return true;
	cgroup = cgroups__find(cgroups, id);
	if (cgroup && cgroup->verdict != CGROUP_UNDECIDED)
		return cgroup->verdict == CGROUP_FOLLOWED;

	path = cgroups__path(cgroups, id);
	if (!cgroup || !path)
		return false;
	cgroup->verdict = CGROUP_IGNORED;
	for (guint i = 0; i < cgroups->followed->len; i++)
		if (is_within(path, cgroups->followed->pdata[i]))
			cgroup->verdict = CGROUP_FOLLOWED;
	return cgroup->verdict == CGROUP_FOLLOWED;
}

bool cgroups__exists(struct cgroups *cgroups, const char *path)
{
	struct cgroup *cgroup;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, cgroups->by_id);
	while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&cgroup)) {
		g_autofree char *other = cgroups__path(cgroups, cgroup->id);

		if (!g_strcmp0(other, path))
			return true;
	}
	return false;
}

static void changed(struct cgroups *cgroups, struct cgroup *cgroup)
{
	cgroups->listener->cgroup_changed(cgroups->listener, cgroup);
}

static void mark_removed(struct cgroups *cgroups, struct cgroup *cgroup, uint64_t time)
{
	if (!cgroup->removed)
		g_queue_push_tail(&cgroups->removed, cgroup);
	cgroup->removed = time;
	changed(cgroups, cgroup);
}

/* A rename changes the paths of all descendants. It is rare, so every cgroup is treated as one. */
static void path_changed(gpointer key, gpointer value, gpointer cgroups)
{
	struct cgroup *cgroup = value;

	cgroup->verdict = CGROUP_UNDECIDED;
	changed(cgroups, cgroup);
}

void cgroups__process_event(struct cgroups *cgroups, const struct source_event *event)
{
	struct cgroup *cgroup = cgroups__find(cgroups, event->cgroup.id);

	if (!cgroup) {
		cgroup = g_new0(struct cgroup, 1);
		cgroup->id = event->cgroup.id;
		cgroup->parent = event->cgroup.parent;
		cgroup->name = g_strdup(event->cgroup.name);
		g_hash_table_insert(cgroups->by_id, &cgroup->id, cgroup);
	} else if (event->time > cgroup->seen && g_strcmp0(cgroup->name, event->cgroup.name)) {
		g_free(cgroup->name);
		cgroup->name = g_strdup(event->cgroup.name);
		g_hash_table_foreach(cgroups->by_id, path_changed, cgroups);
	}
	cgroup->seen = MAX(cgroup->seen, event->time);

	if (event->type == EVENT_CGROUP_RMDIR) {
		mark_removed(cgroups, cgroup, event->time);
	} else if (event->type == EVENT_CGROUP_MKDIR) {
		cgroup->created = event->time;
		changed(cgroups, cgroup);
	}
}

void cgroups__sweep(struct cgroups *cgroups, uint64_t time)
{
	struct cgroup *cgroup;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, cgroups->by_id);
	while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&cgroup))
		if (cgroup->seen < time && !cgroup->removed)
			mark_removed(cgroups, cgroup, time);
}

void cgroups__retire(struct cgroups *cgroups, uint64_t time)
{
	struct cgroup *cgroup;

	while ((cgroup = g_queue_peek_head(&cgroups->removed)) && cgroup->removed < time) {
		g_queue_pop_head(&cgroups->removed);
		cgroups->last_found = NULL;
		g_hash_table_remove(cgroups->by_id, &cgroup->id);
	}
}
