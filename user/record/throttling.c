// SPDX-License-Identifier: GPL-2.0
#include <fts.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/sysfs.h"
#include "record/throttling.h"

#define KEY "\nthrottled_usec "

struct quota {
	uint64_t cgroup;
	uint64_t throttled;	/* at the last read */
	bool is_watched;	/* in this interval */
};

struct throttling {
	GHashTable *quotas;
};

/* The root's id is 1. A cgroup namespace shows another cgroup in its place. */
bool throttling__is_available(void)
{
	struct statfs fs;
	struct stat root;

	return !statfs(CGROUP_MOUNT, &fs) && fs.f_type == CGROUP2_SUPER_MAGIC &&
	       !stat(CGROUP_MOUNT, &root) && root.st_ino == 1;
}

/* Returns false if the cgroup is gone, or has no cpu controller. */
static bool read_throttled(const char *directory, uint64_t *ns)
{
	g_autofree char *text = sysfs__read("%s/cpu.stat", directory);
	const char *line = text ? strstr(text, KEY) : NULL;

	if (line)
		*ns = 1000 * g_ascii_strtoull(line + strlen(KEY), NULL, 10);
	return line;
}

static struct quota *quota_of(struct throttling *throttling, uint64_t cgroup)
{
	struct quota *quota = g_hash_table_lookup(throttling->quotas, &cgroup);

	if (!quota) {
		quota = g_new0(struct quota, 1);
		quota->cgroup = cgroup;
		g_hash_table_add(throttling->quotas, quota);
	}
	return quota;
}

struct throttling *throttling__new(void)
{
	FTS *tree = fts_open((char *[]){ CGROUP_MOUNT, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	struct throttling *throttling = g_new(struct throttling, 1);
	FTSENT *entry;
	uint64_t ns;

	throttling->quotas = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	while (tree && (entry = fts_read(tree))) {
		if (entry->fts_info != FTS_D || !entry->fts_level)
			continue;
		/* The descendants of a cgroup without the controller lack it too. */
		if (!read_throttled(entry->fts_path, &ns))
			fts_set(tree, entry, FTS_SKIP);
		else if (ns)
			quota_of(throttling, entry->fts_statp->st_ino)->throttled = ns;
	}
	if (tree)
		fts_close(tree);
	return throttling;
}

void throttling__free(struct throttling *throttling)
{
	g_hash_table_unref(throttling->quotas);
	g_free(throttling);
}

void throttling__watch(struct throttling *throttling, struct cgroups *cgroups, uint64_t id)
{
	const struct cgroup *cgroup;

	for (; (cgroup = cgroups__find(cgroups, id)) && cgroup->parent; id = cgroup->parent) {
		struct quota *quota = quota_of(throttling, id);

		if (quota->is_watched)
			break;
		quota->is_watched = true;
	}
}

static void add_throttled(struct quota *quota, const char *path, struct counts *counts)
{
	g_autofree char *directory = g_strconcat(CGROUP_MOUNT, path, NULL);
	struct count added;
	struct stat status;
	uint64_t ns;

	/* Another cgroup may have taken the path. */
	if (!read_throttled(directory, &ns) || stat(directory, &status) ||
	    status.st_ino != quota->cgroup)
		return;
	/* Enabling the controller again starts it from 0. */
	added.value = ns >= quota->throttled ? ns - quota->throttled : ns;
	quota->throttled = ns;
	counts__add(counts, 0, quota->cgroup, NO_CPU,
		    &(struct amounts){ .stats[STATS_THROTTLING] = &added });
}

void throttling__end_interval(struct throttling *throttling, struct cgroups *cgroups,
			      struct counts *counts)
{
	struct quota *quota;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, throttling->quotas);
	while (g_hash_table_iter_next(&iter, (void **)&quota, NULL)) {
		g_autofree char *path = quota->is_watched ? cgroups__path(cgroups, quota->cgroup) : NULL;

		if (path)
			add_throttled(quota, path, counts);
		quota->is_watched = false;
		if (!quota->throttled || !cgroups__find(cgroups, quota->cgroup))
			g_hash_table_iter_remove(&iter);
	}
}
