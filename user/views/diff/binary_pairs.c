// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "views/diff/binary_pairs.h"

/* The binaries with one id. Groups that pair are merged into the first of them. */
struct group {
	struct binary_pair pair;
	struct group *merged_into;
};

struct binary_pairs {
	GPtrArray *groups;
	GHashTable *by_id;	/* or by path, for those without one */
	GHashTable *by_binary;
};

static void group__free(void *data)
{
	struct group *group = data;

	g_free(group->pair.label);
	g_free(group);
}

struct binary_pairs *binary_pairs__new(void)
{
	struct binary_pairs *pairs = g_new(struct binary_pairs, 1);

	pairs->groups = g_ptr_array_new_with_free_func(group__free);
	pairs->by_id = g_hash_table_new(g_str_hash, g_str_equal);
	pairs->by_binary = g_hash_table_new(NULL, NULL);
	return pairs;
}

void binary_pairs__free(struct binary_pairs *pairs)
{
	if (!pairs)
		return;
	g_hash_table_unref(pairs->by_binary);
	g_hash_table_unref(pairs->by_id);
	g_ptr_array_unref(pairs->groups);
	g_free(pairs);
}

void binary_pairs__add(struct binary_pairs *pairs, enum side side, const struct profile_binary *binary)
{
	const char *id = profile_binary__id(binary);
	struct group *group;

	if (g_hash_table_contains(pairs->by_binary, binary))
		return;
	group = g_hash_table_lookup(pairs->by_id, id ?: binary->path);
	if (!group) {
		group = g_new0(struct group, 1);
		group->pair.one_build = id;
		g_ptr_array_add(pairs->groups, group);
		g_hash_table_insert(pairs->by_id, (char *)(id ?: binary->path), group);
	}
	group->pair.binary[side] = group->pair.binary[side] ?: binary;
	g_hash_table_insert(pairs->by_binary, (void *)binary, group);
}

static bool is_alone(const struct group *group)
{
	return !group->merged_into && !(group->pair.binary[OLD] && group->pair.binary[NEW]);
}

static void merge(struct group *into, struct group *group)
{
	const struct profile_binary **binary = into->pair.binary;

	for (int side = 0; side < NR_SIDES; side++)
		binary[side] = binary[side] ?: group->pair.binary[side];
	into->pair.one_build = false;
	into->pair.rebuilt = binary[OLD] && binary[NEW] && profile_binary__id(binary[OLD]) &&
			     profile_binary__id(binary[NEW]);
	group->merged_into = into;
}

static char *by_path(const struct profile_binary *binary)
{
	g_autofree char *dir = g_path_get_dirname(binary->path);

	return *binary->path == '/' ? g_build_filename(dir, binary->name, NULL) :
				      g_strdup(binary->path);
}

static char *by_name(const struct profile_binary *binary)
{
	return g_strdup(binary->name);
}

static char *by_library(const struct profile_binary *binary)
{
	const char *version = strstr(binary->name, ".so.");

	return version ? g_strndup(binary->name, version + strlen(".so") - binary->name) :
			 by_name(binary);
}

static void merge_all(const GPtrArray *groups)
{
	bool seen[NR_SIDES] = {};

	for (guint i = 0; i < groups->len; i++)
		seen[((struct group *)groups->pdata[i])->pair.binary[OLD] ? OLD : NEW] = true;
	for (guint i = 1; seen[OLD] && seen[NEW] && i < groups->len; i++)
		merge(groups->pdata[0], groups->pdata[i]);
}

static void pair_by(struct binary_pairs *pairs, char *(*key_of)(const struct profile_binary *))
{
	g_autoptr(GHashTable) alike = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							    (GDestroyNotify)g_ptr_array_unref);
	GHashTableIter iter;
	GPtrArray *groups;

	for (guint i = 0; i < pairs->groups->len; i++) {
		struct group *group = pairs->groups->pdata[i];
		g_autofree char *key = key_of(binary_pair__shown(&group->pair));

		if (!is_alone(group))
			continue;
		if (!g_hash_table_contains(alike, key))
			g_hash_table_insert(alike, g_strdup(key), g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(alike, key), group);
	}
	g_hash_table_iter_init(&iter, alike);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&groups))
		merge_all(groups);
}

static char *by_build(const struct profile_binary *binary)
{
	return g_strdup_printf("%s (%.12s)", binary->path, profile_binary__id(binary) ?: "no id");
}

/* Labels each pair that has no label yet, if @label_of gives no other pair the same one. */
static void label_by(struct binary_pairs *pairs, char *(*label_of)(const struct profile_binary *),
		     bool even_if_shared)
{
	g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < pairs->groups->len; i++) {
		struct group *group = pairs->groups->pdata[i], *owner;
		char *label;

		if (group->merged_into || group->pair.label)
			continue;
		label = label_of(binary_pair__shown(&group->pair));
		owner = g_hash_table_lookup(owners, label);
		if (!owner || even_if_shared)
			group->pair.label = g_strdup(label);
		else
			g_clear_pointer(&owner->pair.label, g_free);
		g_hash_table_insert(owners, label, group);
	}
}

void binary_pairs__match(struct binary_pairs *pairs)
{
	pair_by(pairs, by_path);
	pair_by(pairs, by_name);
	pair_by(pairs, by_library);

	label_by(pairs, by_name, false);
	label_by(pairs, by_path, false);
	label_by(pairs, by_build, true);
}

const struct binary_pair *binary_pairs__find(const struct binary_pairs *pairs,
					     const struct profile_binary *binary)
{
	const struct group *group = g_hash_table_lookup(pairs->by_binary, binary);

	if (!group)
		group = g_hash_table_lookup(pairs->by_id, profile_binary__id(binary) ?: binary->path);
	return group ? &(group->merged_into ?: group)->pair : NULL;
}
