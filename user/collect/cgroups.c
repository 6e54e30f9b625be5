// SPDX-License-Identifier: GPL-2.0
#include "collect/cgroups.h"

enum verdict { UNDECIDED, FOLLOWED, IGNORED };

struct cgroup {
	uint64_t id;
	uint64_t parent;
	char *name;		/* NULL for the root */
	uint64_t created, removed;
	uint64_t seen;		/* the time of its latest record */
	unsigned int part;	/* the last one that it was written to */
	enum verdict verdict;
};

struct cgroups {
	struct journal *journal;
	const GPtrArray *followed;
	bool keep_new;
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

struct cgroups *cgroups__new(struct journal *journal, const GPtrArray *followed, bool keep_new)
{
	struct cgroups *cgroups = g_new0(struct cgroups, 1);

	cgroups->journal = journal;
	cgroups->followed = followed;
	cgroups->keep_new = keep_new;
	cgroups->by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, cgroup__free);
	return cgroups;
}

void cgroups__free(struct cgroups *cgroups)
{
	if (!cgroups)
		return;
	g_queue_clear(&cgroups->removed);
	g_hash_table_unref(cgroups->by_id);
	g_free(cgroups);
}

static struct cgroup *find(struct cgroups *cgroups, uint64_t id)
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

	for (; (cgroup = find(cgroups, id)) && cgroup->name; id = cgroup->parent)
		g_ptr_array_add(names, cgroup->name);
	if (!cgroup)
		return NULL;

	path = g_string_new(names->len ? "" : "/");
	for (guint i = names->len; i--;)
		g_string_append(g_string_append_c(path, '/'), names->pdata[i]);
	return g_string_free(path, FALSE);
}

static void write_row(struct cgroups *cgroups, struct cgroup *cgroup)
{
	g_autofree char *path = cgroups__path(cgroups, cgroup->id);

	cgroup->part = cgroups->journal->part;
	writer__put_cgroup(cgroups->journal->writer, &(struct cgroup_row) {
		.id = cgroup->id,
		.parent = cgroup->parent,
		.path = path,
		.created = cgroup->created,
		.removed = cgroup->removed,
	});
}

static void rewrite(struct cgroups *cgroups, struct cgroup *cgroup)
{
	if (cgroup->part == cgroups->journal->part)
		write_row(cgroups, cgroup);
}

void cgroups__use(struct cgroups *cgroups, uint64_t id)
{
	struct cgroup *cgroup;

	for (; (cgroup = find(cgroups, id)) && cgroup->part != cgroups->journal->part;
	     id = cgroup->parent)
		write_row(cgroups, cgroup);
}

static bool is_within(const char *path, const char *top)
{
	size_t len = strlen(top);

	return !strncmp(path, top, len) && (len == 1 || !path[len] || path[len] == '/');
}

/* By path, so that a cgroup that is removed and made again is still followed. */
bool cgroups__is_followed(struct cgroups *cgroups, uint64_t id)
{
	g_autofree char *path = NULL;
	struct cgroup *cgroup;

	if (!cgroups->followed->len)
		return true;
	cgroup = find(cgroups, id);
	if (cgroup && cgroup->verdict != UNDECIDED)
		return cgroup->verdict == FOLLOWED;

	path = cgroups__path(cgroups, id);
	if (!cgroup || !path)
		return false;
	cgroup->verdict = IGNORED;
	for (guint i = 0; i < cgroups->followed->len; i++)
		if (is_within(path, cgroups->followed->pdata[i]))
			cgroup->verdict = FOLLOWED;
	return cgroup->verdict == FOLLOWED;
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

static void mark_removed(struct cgroups *cgroups, struct cgroup *cgroup, uint64_t time)
{
	if (!cgroup->removed)
		g_queue_push_tail(&cgroups->removed, cgroup);
	cgroup->removed = time;
	rewrite(cgroups, cgroup);
	/* If it was last heard of in an earlier part, this one tells of its end. */
	if (cgroup->part)
		cgroups__use(cgroups, cgroup->id);
}

/* A rename changes the paths of all below. It is rare enough not to look for just those. */
static void path_changed(gpointer key, gpointer value, gpointer cgroups)
{
	struct cgroup *cgroup = value;

	cgroup->verdict = UNDECIDED;
	rewrite(cgroups, cgroup);
}

void cgroups__update(struct cgroups *cgroups, const struct record *rec)
{
	struct cgroup *cgroup = find(cgroups, record__u64(rec, CGROUP));
	uint64_t time = record__u64(rec, TIME);

	if (!cgroup) {
		cgroup = g_new0(struct cgroup, 1);
		cgroup->id = record__u64(rec, CGROUP);
		cgroup->parent = record__u64(rec, PARENT_CGROUP);
		cgroup->name = g_strdup(record__data(rec, NAME));
		g_hash_table_insert(cgroups->by_id, &cgroup->id, cgroup);
	} else if (time > cgroup->seen && g_strcmp0(cgroup->name, record__data(rec, NAME))) {
		g_free(cgroup->name);
		cgroup->name = g_strdup(record__data(rec, NAME));
		g_hash_table_foreach(cgroups->by_id, path_changed, cgroups);
	}
	cgroup->seen = MAX(cgroup->seen, time);

	if (rec->type == PERFLEDGER_A_CGROUP_RMDIR) {
		mark_removed(cgroups, cgroup, time);
	} else if (rec->type == PERFLEDGER_A_CGROUP_MKDIR) {
		cgroup->created = time;
		rewrite(cgroups, cgroup);
		if (cgroups->keep_new && cgroups__is_followed(cgroups, cgroup->id))
			cgroups__use(cgroups, cgroup->id);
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
