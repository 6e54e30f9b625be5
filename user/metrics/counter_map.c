// SPDX-License-Identifier: GPL-2.0
#include "events/names.h"
#include "metrics/counter_map.h"

#define WANTED (-2)

struct counter_map {
	const struct metric_env *env;
	GHashTable *always_on;	/* each maps the key of an event to its counter, plus 1 */
	GPtrArray *groups;	/* those that count on every CPU, on some and on none, in this order */
	guint ends[3];		/* where each of those kinds ends */
};

static GHashTable *counter_table(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static guint reach(const struct counter *counter)
{
	return !counter->cpus ? 0 : *counter->cpus ? 1 : 2;
}

static void add_counter(struct counter_map *map, GHashTable *by_number,
			const struct counter *counter, unsigned int index)
{
	void *number = GINT_TO_POINTER(counter->group);
	GHashTable *group = counter->group < 0 ? map->always_on :
						 g_hash_table_lookup(by_number, number);

	if (!group) {
		group = counter_table();
		g_hash_table_insert(by_number, number, group);
		g_ptr_array_add(map->groups, group);
	}
	g_hash_table_insert(group, metric_env__event_key(map->env, counter->event),
			    GUINT_TO_POINTER(index + 1));
}

struct counter_map *counter_map__new(const struct counter *counters, unsigned int nr,
				     const struct metric_env *env)
{
	g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
	struct counter_map *map = g_new(struct counter_map, 1);

	map->env = env;
	map->always_on = counter_table();
	map->groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
	for (guint kind = 0; kind < G_N_ELEMENTS(map->ends); kind++) {
		for (unsigned int i = 0; i < nr; i++)
			if (!counters[i].is_clock && !counters[i].stat &&
			    reach(&counters[i]) == kind)
				add_counter(map, by_number, &counters[i], i);
		map->ends[kind] = map->groups->len;
	}
	return map;
}

void counter_map__free(struct counter_map *map)
{
	g_ptr_array_unref(map->groups);
	g_hash_table_unref(map->always_on);
	g_free(map);
}

/* Of the groups before @end, the smallest that has the most of what is still wanted; or NULL. */
static GHashTable *best_before(const struct counter_map *map, guint end, char **keys,
			       const int *indexes)
{
	GHashTable *best = NULL;
	guint most = 0;

	for (guint i = 0; i < end; i++) {
		GHashTable *group = map->groups->pdata[i];
		guint has = 0;

		for (guint j = 0; keys[j]; j++)
			has += indexes[j] == WANTED && g_hash_table_contains(group, keys[j]);
		if (has > most ||
		    (best && has == most && g_hash_table_size(group) < g_hash_table_size(best))) {
			best = group;
			most = has;
		}
	}
	return best;
}

/* A group that counts on fewer CPUs is used only for events that no other group has. */
static GHashTable *best_group(const struct counter_map *map, char **keys, const int *indexes)
{
	GHashTable *best = NULL;

	for (guint kind = 0; kind < G_N_ELEMENTS(map->ends) && !best; kind++)
		best = best_before(map, map->ends[kind], keys, indexes);
	return best;
}

static void take_from(GHashTable *group, char **keys, int *indexes, bool again)
{
	for (guint i = 0; keys[i]; i++) {
		int counter = GPOINTER_TO_INT(g_hash_table_lookup(group, keys[i]));

		if (counter && (again || indexes[i] == WANTED))
			indexes[i] = counter - 1;
	}
}

const char *counter_map__assign(const struct counter_map *map, const GPtrArray *events,
				int *indexes)
{
	g_auto(GStrv) keys = g_new0(char *, events->len + 1);
	GHashTable *group;

	for (guint i = 0; i < events->len; i++) {
		keys[i] = metric_env__event_key(map->env, events->pdata[i]);
		indexes[i] = event_name__tool(keys[i]) ? NO_COUNTER : WANTED;
	}
	take_from(map->always_on, keys, indexes, false);
	/* A software event that the user put in the group covers the same time as the rest. */
	for (bool first = true; (group = best_group(map, keys, indexes)); first = false)
		take_from(group, keys, indexes, first);

	for (guint i = 0; i < events->len; i++)
		if (indexes[i] == WANTED)
			return events->pdata[i];
	return NULL;
}
