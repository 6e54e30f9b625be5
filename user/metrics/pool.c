// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "events/names.h"
#include "metrics/pool.h"

struct member {
	const char *name;
	struct event *event;	/* NULL on paper */
	const char *leader;
	GError *error;
};

struct pool {
	const struct plan_target *target;
	struct machine *machine;
	GStringChunk *strings;
	GPtrArray *members;
	GHashTable *by_key;
	GHashTable *by_name;
};

static void member__free(void *data)
{
	struct member *member = data;

	g_clear_error(&member->error);
	event__free(member->event);
	g_free(member);
}

static struct member *add_member(struct pool *pool, const char *name, struct event *event)
{
	struct member *member = g_new0(struct member, 1);

	member->name = g_string_chunk_insert_const(pool->strings, name);
	member->event = event;
	g_ptr_array_add(pool->members, member);
	g_hash_table_insert(pool->by_name, (char *)member->name, member);
	return member;
}

static struct member *find_equal(const struct pool *pool, const struct event *event)
{
	for (guint i = 0; i < pool->members->len; i++) {
		struct member *member = pool->members->pdata[i];

		if (member->event && event__equal(member->event, event))
			return member;
	}
	return NULL;
}

static void check_alone(struct pool *pool, struct member *member)
{
	const char *modifiers, *leader = event__leader(member->event);
	struct event *events[2];
	guint nr = 0;

	if (leader) {
		g_autofree char *base = event_name__split(member->name, &modifiers);
		g_autofree char *name = event_name__modify(leader, modifiers);

		member->leader = pool__add(pool, name, &member->error);
		if (!member->leader)
			return;
		events[nr++] = ((struct member *)g_hash_table_lookup(pool->by_name,
								     member->leader))->event;
	}
	events[nr++] = member->event;

	/* A software event needs no proof from a user who may not give it. */
	if (pool->target->probe(events, nr, &member->error) == PROBE_DENIED &&
	    event__is_software(member->event))
		g_clear_error(&member->error);
}

static struct member *resolve(struct pool *pool, const char *name)
{
	GError *error = NULL;
	struct event *event = catalog__parse(pool->target->catalog, name, &error);
	struct member *member = event ? find_equal(pool, event) : NULL;

	if (member) {
		machine__add_synonym(pool->machine, name, member->name);
		event__free(event);
		return member;
	}
	member = add_member(pool, name, event);
	member->error = error;
	if (!event)
		return member;
	/* As with a name= term. */
	if (!g_str_equal(event->name, name))
		machine__add_synonym(pool->machine, event->name, name);
	check_alone(pool, member);
	return member;
}

/* The user's own events are known by the user's names, and need no proof. */
static void add_given(struct pool *pool, const struct event *event)
{
	struct member *member = find_equal(pool, event);

	if (member)
		machine__add_synonym(pool->machine, event->name, member->name);
	else
		member = add_member(pool, event->name, event__copy(event));
	g_hash_table_insert(pool->by_key, event_name__key(event->name), member);
}

struct pool *pool__new(const struct plan_target *target, struct machine *machine,
		       GStringChunk *strings)
{
	struct pool *pool = g_new(struct pool, 1);

	*pool = (struct pool){
		.target = target,
		.machine = machine,
		.strings = strings,
		.members = g_ptr_array_new_with_free_func(member__free),
		.by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.by_name = g_hash_table_new(g_str_hash, g_str_equal),
	};
	if (!target)
		return pool;

	for (guint i = 0; target->given && i < target->given->len; i++) {
		const GPtrArray *group = target->given->pdata[i];

		for (guint j = 0; j < group->len; j++)
			add_given(pool, group->pdata[j]);
	}
	/* Their leaders are in their groups, so all are known by now. */
	for (guint i = 0; i < pool->members->len; i++) {
		struct member *member = pool->members->pdata[i];

		if (event__leader(member->event) && !member->leader)
			check_alone(pool, member);
	}
	return pool;
}

void pool__free(struct pool *pool)
{
	g_hash_table_unref(pool->by_name);
	g_hash_table_unref(pool->by_key);
	g_ptr_array_unref(pool->members);
	g_free(pool);
}

const char *pool__add(struct pool *pool, const char *name, GError **err)
{
	g_autofree char *key = event_name__key(name);
	struct member *member = g_hash_table_lookup(pool->by_key, key);

	if (!member) {
		member = pool->target ? resolve(pool, name) : add_member(pool, name, NULL);
		g_hash_table_insert(pool->by_key, g_steal_pointer(&key), member);
	}
	return member->error ? fail_null(err, "%s", member->error->message) : member->name;
}

static const struct member *pool__member(const struct pool *pool, const char *name)
{
	return g_hash_table_lookup(pool->by_name, name);
}

bool pool__takes_counter(const struct pool *pool, const char *name)
{
	return !pool->target || !event__is_software(pool__member(pool, name)->event);
}

const char *pool__leader(const struct pool *pool, const char *name)
{
	return pool__member(pool, name)->leader;
}

void pool__put_leader_first(const struct pool *pool, GPtrArray *names)
{
	for (guint i = 1; pool->target && i < names->len; i++)
		if (event__must_lead(pool__member(pool, names->pdata[i])->event))
			g_ptr_array_insert(names, 0, g_ptr_array_steal_index(names, i));
}

bool pool__fits(const GPtrArray *names, void *data)
{
	g_autoptr(GPtrArray) group = g_ptr_array_new();
	const struct pool *pool = data;

	g_ptr_array_extend(group, (GPtrArray *)names, NULL, NULL);
	pool__put_leader_first(pool, group);
	for (guint i = 0; i < group->len; i++)
		group->pdata[i] = pool__member(pool, group->pdata[i])->event;
	return pool->target->probe((struct event **)group->pdata, group->len, NULL) == PROBE_RUNS;
}
