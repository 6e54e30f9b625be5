// SPDX-License-Identifier: GPL-2.0
#include "base/cpus.h"
#include "base/error.h"
#include "events/group_cpus.h"
#include "events/probe.h"

/* The probe of one type of core, on its first CPU. */
struct core_probe {
	int cpu;
	struct cpu_probe probe;
};

#define events_of(group) ((struct event **)(group)->events->pdata), (group)->events->len
#define probe_at(group, i) (&g_array_index((group)->probes, struct core_probe, i))

static const struct event *missing_on(const struct group_cpus *group, int cpu)
{
	for (guint i = 0; i < group->events->len; i++)
		if (!event__attr(group->events->pdata[i], cpu))
			return group->events->pdata[i];
	return NULL;
}

/* Only the first reason is kept. */
static bool runs_on(struct group_cpus *group, int cpu)
{
	const struct event *missing = missing_on(group, cpu);
	struct core_probe core = { .cpu = cpu };
	g_autoptr(GError) why = NULL;

	if (missing) {
		group->reason = group->reason ?:
				g_strdup_printf("'%s' does not exist on CPU %d", missing->name, cpu);
		return false;
	}
	for (guint i = 0; i < group->probes->len; i++)
		if (events__same_on(events_of(group), cpu, probe_at(group, i)->cpu))
			return probe_at(group, i)->probe.result != PROBE_FAILS;

	/* If this user may not try, opening the group for real will say so. */
	if (cpu_probe__run(&core.probe, events_of(group), cpu, &why) == PROBE_FAILS)
		group->reason = group->reason ?: g_strdup(why->message);
	if (core.probe.result != PROBE_RUNS || !event__is_pinned(group->events->pdata[0]))
		cpu_probe__release(&core.probe);
	group->excludes_guests |= core.probe.opened && core.probe.excludes_guests;
	g_array_append_val(group->probes, core);
	return core.probe.result != PROBE_FAILS;
}

static bool opened_anywhere(const struct group_cpus *group)
{
	for (guint i = 0; i < group->probes->len; i++)
		if (probe_at(group, i)->probe.opened)
			return true;
	return false;
}

static bool may_differ_on_offline_cpus(const struct group_cpus *group)
{
	g_autoptr(GArray) present = cpus__present(NULL);

	for (guint i = 0; i < group->events->len; i++)
		if (event__depends_on_cpu(group->events->pdata[i]))
			return !present || present->len > group->tried->len;
	return false;
}

static bool is_hopeless(const struct group_cpus *group)
{
	const struct event *leader = group->events->pdata[0];

	if (group->running->len || leader->optional || opened_anywhere(group))
		return false;
	/* No online CPU has its events, but one that comes online may. */
	return group->probes->len || !may_differ_on_offline_cpus(group);
}

struct group_cpus *group_cpus__new(const GPtrArray *events, GError **err)
{
	GArray *online = cpus__online(err);
	struct group_cpus *group;

	if (!online)
		return NULL;

	group = g_new0(struct group_cpus, 1);
	group->events = events;
	group->tried = online;
	group->running = g_array_new(FALSE, FALSE, sizeof(int));
	group->probes = g_array_new(FALSE, FALSE, sizeof(struct core_probe));
	for (guint i = 0; i < online->len; i++)
		if (runs_on(group, cpus__at(online, i)))
			g_array_append_val(group->running, cpus__at(online, i));

	if (is_hopeless(group)) {
		error__set(err, "%s", group->reason);
		group_cpus__free(group);
		return NULL;
	}
	if (group->running->len < online->len)
		group->list = cpus__format(group->running);
	group->everywhere = !group->list && !may_differ_on_offline_cpus(group);
	return group;
}

void group_cpus__release_pmu(struct group_cpus *group)
{
	for (guint i = 0; i < group->probes->len; i++)
		cpu_probe__release(&probe_at(group, i)->probe);
}

void group_cpus__free(struct group_cpus *group)
{
	if (!group)
		return;
	group_cpus__release_pmu(group);
	g_array_unref(group->probes);
	g_array_unref(group->running);
	g_array_unref(group->tried);
	g_free(group->reason);
	g_free(group->list);
	g_free(group);
}

bool group_cpus__has(const struct group_cpus *group, int cpu)
{
	struct cpu_probe probe;

	if (group->everywhere || cpus__has(group->tried, cpu))
		return group->everywhere || cpus__has(group->running, cpu);

	cpu_probe__run(&probe, events_of(group), cpu, NULL);
	cpu_probe__release(&probe);
	return probe.result == PROBE_RUNS;
}

char *event_group__name(const GPtrArray *events)
{
	GString *name = g_string_new(NULL);

	for (guint i = 0; i < events->len; i++)
		g_string_append_printf(name, "%s%s", i ? "," : "",
				       ((struct event *)events->pdata[i])->name);
	if (events->len > 1)
		g_string_append_c(g_string_prepend_c(name, '{'), '}');
	return g_string_free(name, FALSE);
}

char *group_cpus__describe(const struct group_cpus *group)
{
	g_autofree char *name = event_group__name(group->events);

	if (!group->list)
		return NULL;
	if (!*group->list)
		return g_strdup_printf("%s is not counted on any CPU that was online: %s", name,
				       group->reason);
	return g_strdup_printf("%s is counted only on CPU%s %s, and time on the others is left out, not estimated: %s",
			       name, group->running->len > 1 ? "s" : "", group->list, group->reason);
}
