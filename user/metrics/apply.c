// SPDX-License-Identifier: GPL-2.0
/* From a plan to the groups of a recording. */
#include "base/error.h"
#include "metrics/plan.h"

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
			return fail(err, "none of the %u metrics can run; %s", plan->metrics->len, text);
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
