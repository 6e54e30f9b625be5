// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "events/names.h"
#include "metrics/event_table.h"

struct entry {
	const char *name;
	struct event *event;	/* NULL on paper */
	const char *leader;
	GError *error;
};

struct event_table {
	const struct plan_target *target;
	struct metric_env *env;
	GStringChunk *strings;
	GPtrArray *entries;
	GHashTable *by_key;
	GHashTable *by_name;
};

static void entry__free(void *data)
{
	struct entry *entry = data;

	g_clear_error(&entry->error);
	event__free(entry->event);
	g_free(entry);
}

static struct entry *add_entry(struct event_table *table, const char *name, struct event *event)
{
	struct entry *entry = g_new0(struct entry, 1);

	entry->name = g_string_chunk_insert_const(table->strings, name);
	entry->event = event;
	g_ptr_array_add(table->entries, entry);
	g_hash_table_insert(table->by_name, (char *)entry->name, entry);
	return entry;
}

static struct entry *find_equal(const struct event_table *table, const struct event *event)
{
	for (guint i = 0; i < table->entries->len; i++) {
		struct entry *entry = table->entries->pdata[i];

		if (entry->event && event__equal(entry->event, event))
			return entry;
	}
	return NULL;
}

static void check_alone(struct event_table *table, struct entry *entry)
{
	const char *modifiers, *leader = event__leader(entry->event);
	struct event *events[2];
	guint nr = 0;

	if (leader) {
		g_autofree char *base = event_name__split(entry->name, &modifiers);
		g_autofree char *name = event_name__modify(leader, modifiers);

		entry->leader = event_table__add(table, name, &entry->error);
		if (!entry->leader)
			return;
		events[nr++] = ((struct entry *)g_hash_table_lookup(table->by_name,
								    entry->leader))->event;
	}
	events[nr++] = entry->event;

	/* A software event needs no proof from a user who may not give it. */
	if (table->target->probe(events, nr, &entry->error) == PROBE_DENIED &&
	    event__is_software(entry->event))
		g_clear_error(&entry->error);
}

static struct entry *resolve(struct event_table *table, const char *name)
{
	GError *error = NULL;
	struct event *event = catalog__parse(table->target->catalog, name, &error);
	struct entry *entry = event ? find_equal(table, event) : NULL;

	if (entry) {
		metric_env__add_synonym(table->env, name, entry->name);
		event__free(event);
		return entry;
	}
	entry = add_entry(table, name, event);
	entry->error = error;
	if (!event)
		return entry;
	/* As with a name= term. */
	if (!g_str_equal(event->name, name))
		metric_env__add_synonym(table->env, event->name, name);
	check_alone(table, entry);
	return entry;
}

/* The user's own events are known by the user's names, and need no proof. */
static void add_given(struct event_table *table, const struct event *event)
{
	struct entry *entry = find_equal(table, event);

	if (entry)
		metric_env__add_synonym(table->env, event->name, entry->name);
	else
		entry = add_entry(table, event->name, event__copy(event));
	g_hash_table_insert(table->by_key, event_name__key(event->name), entry);
}

struct event_table *event_table__new(const struct plan_target *target, struct metric_env *env,
				     GStringChunk *strings)
{
	struct event_table *table = g_new(struct event_table, 1);

	*table = (struct event_table){
		.target = target,
		.env = env,
		.strings = strings,
		.entries = g_ptr_array_new_with_free_func(entry__free),
		.by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.by_name = g_hash_table_new(g_str_hash, g_str_equal),
	};
	if (!target)
		return table;

	for (guint i = 0; target->given && i < target->given->len; i++) {
		const GPtrArray *group = target->given->pdata[i];

		for (guint j = 0; j < group->len; j++)
			add_given(table, group->pdata[j]);
	}
	/* Their leaders are in their groups, so all are known by now. */
	for (guint i = 0; i < table->entries->len; i++) {
		struct entry *entry = table->entries->pdata[i];

		if (event__leader(entry->event) && !entry->leader)
			check_alone(table, entry);
	}
	return table;
}

void event_table__free(struct event_table *table)
{
	g_hash_table_unref(table->by_name);
	g_hash_table_unref(table->by_key);
	g_ptr_array_unref(table->entries);
	g_free(table);
}

const char *event_table__add(struct event_table *table, const char *name, GError **err)
{
	g_autofree char *key = event_name__key(name);
	struct entry *entry = g_hash_table_lookup(table->by_key, key);

	if (!entry) {
		entry = table->target ? resolve(table, name) : add_entry(table, name, NULL);
		g_hash_table_insert(table->by_key, g_steal_pointer(&key), entry);
	}
	return entry->error ? fail_null(err, "%s", entry->error->message) : entry->name;
}

static const struct entry *event_table__entry(const struct event_table *table, const char *name)
{
	return g_hash_table_lookup(table->by_name, name);
}

bool event_table__takes_counter(const struct event_table *table, const char *name)
{
	if (!table->target)
		return !event_name__is_software(name);
	return !event__is_software(event_table__entry(table, name)->event);
}

const char *event_table__leader(const struct event_table *table, const char *name)
{
	return event_table__entry(table, name)->leader;
}

void event_table__put_leader_first(const struct event_table *table, GPtrArray *names)
{
	for (guint i = 1; table->target && i < names->len; i++)
		if (event__must_lead(event_table__entry(table, names->pdata[i])->event))
			g_ptr_array_insert(names, 0, g_ptr_array_steal_index(names, i));
}

bool event_table__fits(const GPtrArray *names, void *data)
{
	g_autoptr(GPtrArray) group = g_ptr_array_new();
	const struct event_table *table = data;

	g_ptr_array_extend(group, (GPtrArray *)names, NULL, NULL);
	event_table__put_leader_first(table, group);
	for (guint i = 0; i < group->len; i++)
		group->pdata[i] = event_table__entry(table, group->pdata[i])->event;
	return table->target->probe((struct event **)group->pdata, group->len, NULL) == PROBE_RUNS;
}
