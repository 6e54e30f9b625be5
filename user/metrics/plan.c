// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "events/names.h"
#include "metrics/counter_map.h"
#include "metrics/event_table.h"
#include "metrics/formula.h"
#include "metrics/pack.h"
#include "metrics/plan.h"

/* More than any PMU counts at once, fixed counters and topdown events included. */
#define GROUP_SIZE_MAX 64

struct planner {
	struct selection *selection;
	const struct plan_target *target;	/* NULL on paper */
	struct pack_rules rules;
	struct event_table *events;
	GPtrArray *needs;
	GPtrArray *given_software;
	GPtrArray *given_running;	/* the given hardware groups that passed the probe */
	struct plan *plan;
};

static GPtrArray *array_of_arrays(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

/* Names are those of the pool, so they can be compared by address. */
static void add_once(GPtrArray *names, const char *name)
{
	if (name && !g_ptr_array_find(names, name, NULL))
		g_ptr_array_add(names, (char *)name);
}

static bool is_within(const GPtrArray *names, GPtrArray *group)
{
	for (guint i = 0; i < names->len; i++)
		if (!g_ptr_array_find(group, names->pdata[i], NULL))
			return false;
	return true;
}

static bool is_given(const struct planner *planner, const GPtrArray *need)
{
	for (guint i = 0; i < planner->given_running->len; i++)
		if (is_within(need, planner->given_running->pdata[i]))
			return true;
	return !need->len;
}

static void add_need(struct planner *planner, GPtrArray *need)
{
	if (!is_given(planner, need))
		g_ptr_array_add(planner->needs, g_ptr_array_ref(need));
}

static bool fits(const struct planner *planner, const GPtrArray *need)
{
	const struct pack_rules *rules = &planner->rules;

	return is_given(planner, need) ||
	       (need->len <= rules->max_size && (!rules->fits || rules->fits(need, rules->data)));
}

/* Each event may go anywhere, but topdown events are shares of one whole and stay together. */
static void add_split(struct planner *planner, const GPtrArray *events)
{
	g_autoptr(GPtrArray) led = g_ptr_array_new();

	for (guint i = 0; i < events->len; i++) {
		g_autoptr(GPtrArray) need = g_ptr_array_new();
		const char *leader = event_table__leader(planner->events, events->pdata[i]);

		add_once(need, leader);
		add_once(need, events->pdata[i]);
		add_need(planner, need);
		for (guint j = 0; leader && j < need->len; j++)
			add_once(led, need->pdata[j]);
	}
	if (fits(planner, led))
		add_need(planner, led);
}

static bool is_forbidden_group(const struct metric *metric, const struct metric_env *env)
{
	const char *constraint = metric->constraint;

	if (!env || !constraint)
		return false;
	if (!strcmp(constraint, "NO_GROUP_EVENTS_NMI") || !strcmp(constraint, "NO_NMI_WATCHDOG"))
		return metric_env__literal(env, "#nmi_watchdog") == 1;
	if (!strcmp(constraint, "NO_GROUP_EVENTS_SMT"))
		return metric_env__literal(env, "#smt_on") == 1;
	return !strcmp(constraint, "NO_GROUP_EVENTS");
}

static enum placement place(struct planner *planner, const struct metric *metric,
			    const GPtrArray *events)
{
	g_autoptr(GPtrArray) need = g_ptr_array_new();
	bool forbidden;

	for (guint i = 0; i < events->len; i++) {
		const char *name = events->pdata[i];

		if (event_table__takes_counter(planner->events, name)) {
			add_once(need, event_table__leader(planner->events, name));
			add_once(need, name);
		} else if (!g_ptr_array_find(planner->given_software, name, NULL)) {
			add_once(planner->plan->software, name);
		}
	}

	forbidden = need->len > 1 && is_forbidden_group(metric, planner->selection->env);
	if (!forbidden && fits(planner, need)) {
		add_need(planner, need);
		return PLACED_WHOLE;
	}
	if (planner->target)
		add_split(planner, need);
	return forbidden ? PLACED_APART : PLACED_TOO_BIG;
}

static int find_events(struct planner *planner, const struct formula *formula, GPtrArray *events,
		       GError **why)
{
	for (guint i = 0; i < formula->inputs->len; i++) {
		const char *name = formula->inputs->pdata[i];

		if (event_name__tool(name))
			continue;
		name = event_table__add(planner->events, name, why);
		if (!name)
			return -1;
		add_once(events, name);
	}
	if (planner->target && formula->unknown)
		return fail(why, "it needs %s, which is not known of this machine",
			    formula->unknown);
	return 0;
}

/* A threshold may refer to other metrics. The events of those that can run here are counted too. */
static void plan_threshold(struct planner *planner, const struct metric *metric,
			   const struct formula *threshold)
{
	const struct selection *s = planner->selection;

	for (guint i = 0; planner->target && i < threshold->inputs->len; i++) {
		const char *name = threshold->inputs->pdata[i];
		struct formula *formula = formula__of_name(s->table, metric, name, s->env, NULL);
		g_autoptr(GPtrArray) events = g_ptr_array_new();

		if (formula && !find_events(planner, formula, events, NULL))
			place(planner, metric_table__resolve(s->table, metric, name) ?: metric, events);
		formula__free(formula);
	}
}

/* A malformed metric fails the plan only if the user asked for it by name. */
static int plan_metric(struct planner *planner, struct planned *planned, GError **err)
{
	const struct selection *s = planner->selection;
	const struct metric *metric = planned->metric;
	bool check_only = planner->target && planner->target->check_only;
	g_autoptr(GError) why = NULL;
	GError **malformed = planned->named && !check_only ? err : &why;
	struct formula *formula = formula__of_metric(s->table, metric, s->env, malformed);
	struct formula *threshold = NULL;

	if (formula)
		threshold = formula__of_threshold(s->table, metric, s->env, malformed);
	if (threshold && !find_events(planner, formula, planned->events, &why) && !check_only) {
		planned->placement = place(planner, metric, planned->events);
		plan_threshold(planner, metric, threshold);
	}
	if (why) {
		planned->placement = PLACED_NOWHERE;
		planned->reason = g_strdup(why->message);
	}
	formula__free(formula);
	formula__free(threshold);
	return threshold || why ? 0 : -1;
}

static void add_given(struct planner *planner, const GPtrArray *group)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GError) why = NULL;
	bool software = true;

	for (guint i = 0; i < group->len; i++) {
		const struct event *event = group->pdata[i];

		add_once(names, event_table__add(planner->events, event->name, NULL));
		software &= event__is_software(event);
	}
	if (software) {
		g_ptr_array_extend(planner->given_software, names, NULL, NULL);
		return;
	}

	if (planner->target->probe((struct event **)group->pdata, group->len, &why) == PROBE_FAILS)
		g_ptr_array_add(planner->plan->warnings,
				g_strdup_printf("no metric uses the given group: %s", why->message));
	else
		g_ptr_array_add(planner->given_running, g_ptr_array_ref(names));
	g_ptr_array_add(planner->plan->groups, g_steal_pointer(&names));
	planner->plan->nr_given = planner->plan->groups->len;
}

static void add_counters(GArray *counters, const GPtrArray *names, int group)
{
	for (guint i = 0; i < names->len; i++) {
		struct counter counter = { .event = names->pdata[i], .group = group };

		g_array_append_val(counters, counter);
	}
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void note_groups(struct planned *planned, const struct counter_map *map,
			const GArray *counters)
{
	g_autofree int *indexes = g_new(int, planned->events->len);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	counter_map__assign(map, planned->events, indexes);
	for (guint i = 0; i < planned->events->len; i++) {
		int group = g_array_index(counters, struct counter, indexes[i]).group;

		if (group >= 0 && g_hash_table_add(seen, GINT_TO_POINTER(group)))
			g_array_append_val(planned->groups, group);
	}
	g_array_sort(planned->groups, compare_ints);
}

static void note_all_groups(struct planner *planner)
{
	g_autoptr(GArray) counters = g_array_new(FALSE, FALSE, sizeof(struct counter));
	struct plan *plan = planner->plan;
	struct counter_map *map;

	add_counters(counters, planner->given_software, -1);
	add_counters(counters, plan->software, -1);
	for (guint i = 0; i < plan->groups->len; i++)
		if (i >= plan->nr_given ||
		    g_ptr_array_find(planner->given_running, plan->groups->pdata[i], NULL))
			add_counters(counters, plan->groups->pdata[i], i);

	map = counter_map__new((struct counter *)counters->data, counters->len, NULL);
	for (guint i = 0; i < plan->metrics->len; i++) {
		struct planned *planned = plan->metrics->pdata[i];

		if (planned->placement == PLACED_WHOLE ||
		    (planner->target && planned->placement != PLACED_NOWHERE))
			note_groups(planned, map, counters);
	}
	counter_map__free(map);
}

/* -e cycles -M ipc needs no second counter for cycles. */
static void absorb_lone_events(struct plan *plan)
{
	for (guint given = plan->nr_given; given--;) {
		GPtrArray *lone = plan->groups->pdata[given];
		bool planned = false;

		for (guint i = plan->nr_given; lone->len == 1 && i < plan->groups->len; i++)
			planned |= is_within(lone, plan->groups->pdata[i]);
		if (!planned)
			continue;
		add_once(plan->absorbed, lone->pdata[0]);
		g_ptr_array_remove_index(plan->groups, given);
		plan->nr_given--;
	}
}

static int make_plan(struct planner *planner, GError **err)
{
	const struct plan_target *target = planner->target;
	struct plan *plan = planner->plan;
	GPtrArray *groups;

	for (guint i = 0; target && target->given && i < target->given->len; i++)
		add_given(planner, target->given->pdata[i]);
	for (guint i = 0; i < plan->metrics->len; i++)
		if (plan_metric(planner, plan->metrics->pdata[i], err))
			return -1;
	if (target && target->check_only)
		return 0;

	groups = pack(planner->needs, &planner->rules, &plan->optimal, err);
	if (!groups)
		return -1;
	for (guint i = 0; i < groups->len; i++)
		event_table__put_leader_first(planner->events, groups->pdata[i]);
	g_ptr_array_extend_and_steal(plan->groups, groups);
	absorb_lone_events(plan);
	note_all_groups(planner);
	return 0;
}

static void planned__free(void *data)
{
	struct planned *planned = data;

	g_ptr_array_unref(planned->events);
	g_array_unref(planned->groups);
	g_free(planned->reason);
	g_free(planned);
}

static int compare_planned(const void *a, const void *b)
{
	return strcmp((*(struct planned * const *)a)->metric->label,
		      (*(struct planned * const *)b)->metric->label);
}

static struct plan *plan__new(const struct selection *selection)
{
	struct plan *plan = g_new0(struct plan, 1);

	plan->groups = array_of_arrays();
	plan->absorbed = g_ptr_array_new();
	plan->warnings = g_ptr_array_new_with_free_func(g_free);
	plan->software = g_ptr_array_new();
	plan->metrics = g_ptr_array_new_with_free_func(planned__free);
	plan->strings = g_string_chunk_new(1024);
	for (guint i = 0; i < selection->choices->len; i++) {
		struct planned *planned = g_new0(struct planned, 1);

		planned->metric = selection__choice(selection, i)->metric;
		planned->named = selection__choice(selection, i)->named;
		planned->events = g_ptr_array_new();
		planned->groups = g_array_new(FALSE, FALSE, sizeof(int));
		g_ptr_array_add(plan->metrics, planned);
	}
	/* The first spelling of an event is the one kept, and that must not depend on -M's order. */
	g_ptr_array_sort(plan->metrics, compare_planned);
	return plan;
}

void plan__free(struct plan *plan)
{
	if (!plan)
		return;
	g_ptr_array_unref(plan->metrics);
	g_ptr_array_unref(plan->software);
	g_ptr_array_unref(plan->warnings);
	g_ptr_array_unref(plan->absorbed);
	g_ptr_array_unref(plan->groups);
	g_string_chunk_free(plan->strings);
	g_free(plan);
}

static struct plan *run_planner(struct selection *selection, const struct plan_target *target,
				unsigned int max_size, GError **err)
{
	g_autoptr(GPtrArray) needs = array_of_arrays(), given_software = g_ptr_array_new();
	g_autoptr(GPtrArray) given_running = array_of_arrays();
	struct plan *plan = plan__new(selection);
	struct event_table *events = event_table__new(target, selection->env, plan->strings);
	struct planner planner = {
		selection, target, { max_size, target ? event_table__fits : NULL, events }, events,
		needs, given_software, given_running, plan,
	};
	int ret = make_plan(&planner, err);

	event_table__free(events);
	if (ret)
		g_clear_pointer(&plan, plan__free);
	return plan;
}

struct plan *plan__on_paper(struct selection *selection, unsigned int counters, GError **err)
{
	return run_planner(selection, NULL, counters, err);
}

struct plan *plan__for_target(struct selection *selection, const struct plan_target *target,
			      GError **err)
{
	return run_planner(selection, target, GROUP_SIZE_MAX, err);
}

static void unchoose(struct selection *selection, const struct metric *metric)
{
	for (guint i = selection->choices->len; i--;)
		if (selection__choice(selection, i)->metric == metric)
			g_array_remove_index(selection->choices, i);
}

static int drop_unplaced(const struct plan *plan, struct selection *selection, GPtrArray *skipped,
			 GError **err)
{
	for (guint i = 0; i < plan->metrics->len; i++) {
		const struct planned *planned = plan->metrics->pdata[i];
		g_autofree char *text = NULL;

		if (planned->placement != PLACED_NOWHERE)
			continue;
		text = g_strdup_printf("metric '%s' cannot run here: %s", planned->metric->label,
				       planned->reason);
		unchoose(selection, planned->metric);
		if (planned->named || plan->metrics->len == 1)
			return fail(err, "%s", text);
		if (!selection->choices->len)
			return fail(err, "none of the %u metrics can run; %s", plan->metrics->len,
				    text);
		g_ptr_array_add(skipped, g_steal_pointer(&text));
	}
	return 0;
}

/* A name that the user gave with name= is known only from the user's own event. */
static struct event *find_given(const GPtrArray *groups, const char *name)
{
	for (guint i = 0; i < groups->len; i++) {
		const GPtrArray *group = groups->pdata[i];

		for (guint j = 0; j < group->len; j++)
			if (g_str_equal(((struct event *)group->pdata[j])->name, name))
				return event__copy(group->pdata[j]);
	}
	return NULL;
}

static int add_group(struct catalog *catalog, GPtrArray *groups, void **names, guint nr,
		     GError **err)
{
	GPtrArray *group = g_ptr_array_new_with_free_func((GDestroyNotify)event__free);

	g_ptr_array_add(groups, group);
	for (guint i = 0; i < nr; i++) {
		struct event *event = find_given(groups, names[i]) ?:
				      catalog__parse(catalog, names[i], err);

		if (!event)
			return -1;
		g_ptr_array_add(group, event);
	}
	return 0;
}

static void drop_absorbed(const struct plan *plan, GPtrArray *groups, guint nr_given)
{
	while (nr_given--) {
		const GPtrArray *group = groups->pdata[nr_given];
		const char *name = ((struct event *)group->pdata[0])->name;

		if (group->len == 1 &&
		    g_ptr_array_find_with_equal_func(plan->absorbed, name, g_str_equal, NULL))
			g_ptr_array_remove_index(groups, nr_given);
	}
}

int plan__apply(const struct plan *plan, struct selection *selection, struct catalog *catalog,
		GPtrArray *groups, GPtrArray *skipped, GError **err)
{
	guint nr_given = groups->len;

	if (drop_unplaced(plan, selection, skipped, err))
		return -1;

	for (guint i = 0; i < plan->software->len; i++)
		if (add_group(catalog, groups, plan->software->pdata + i, 1, err))
			return -1;
	for (guint i = plan->nr_given; i < plan->groups->len; i++) {
		const GPtrArray *names = plan->groups->pdata[i];

		if (add_group(catalog, groups, names->pdata, names->len, err))
			return -1;
	}
	drop_absorbed(plan, groups, nr_given);
	return 0;
}
