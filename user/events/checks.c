// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "base/sysfs.h"
#include "events/checks.h"
#include "events/internal.h"
#include "events/tracepoints.h"

/* A file named ALIAS.SUFFIX in a PMU's events directory marks such an event. */
static const struct {
	const char *suffix, *reason;
} non_additive[] = {
	{ ".snapshot", "its value is a level, such as a temperature, and not a count" },
	{ ".per-pkg", "every CPU reads the same count, that of its whole package" },
};

/* Compares encodings and not names, since msr/event=7/ is msr/cpu_thermal_margin/ too. */
static bool is_alias(const struct pmu *pmu, const char *alias, const struct perf_event_attr *attr)
{
	g_autofree char *list = pmu__alias(pmu, alias);
	g_auto(GStrv) terms = g_strsplit(list ?: "", ",", -1);
	struct perf_event_attr encoded = {};

	for (char **term = terms; *term; term++)
		if (pmu__set_term(pmu, *term, &encoded, NULL))
			return false;
	return list && encoded.config == attr->config;
}

static const char *why_not_additive(const struct pmu *pmu, const struct perf_event_attr *attr)
{
	g_autoptr(GPtrArray) files = sysfs__list("%s/events", pmu->path);

	for (guint i = 0; i < files->len; i++) {
		const char *file = files->pdata[i], *suffix = strrchr(file, '.');

		for (size_t j = 0; suffix && j < G_N_ELEMENTS(non_additive); j++) {
			g_autofree char *alias = NULL, *value = NULL;

			if (strcmp(suffix, non_additive[j].suffix))
				continue;
			alias = g_strndup(file, suffix - file);
			value = sysfs__read("%s/events/%s", pmu->path, file);
			if (g_strcmp0(value, "0") && is_alias(pmu, alias, attr))
				return non_additive[j].reason;
		}
	}
	return NULL;
}

int event__check_additive(const struct event *event, const struct catalog *catalog, GError **err)
{
	for (guint i = 0; i < event->encodings->len; i++) {
		const struct perf_event_attr *attr = &event__encoding(event, i)->attr;
		const struct pmu *pmu = catalog__pmu_of_type(catalog, attr->type);
		const char *reason = pmu ? why_not_additive(pmu, attr) : NULL;

		if (reason)
			return fail(err, "'%s' cannot be charged to a thread: %s; use 'perf stat -a' for it",
				    event->name, reason);
	}
	return 0;
}

enum pitfall {
	PITFALL_CLOCK_MODIFIER,
	PITFALL_KERNEL_EXCLUDED,
	PITFALL_TRACEPOINT_MODE,
	PITFALL_GUEST_ONLY,
	PITFALL_IDLE,
	PITFALL_MEMBER_MODIFIER,
	PITFALL_WAKEUP,
	PITFALL_DELAY,
	NR_PITFALLS
};

static const char *const explanations[NR_PITFALLS] = {
	[PITFALL_CLOCK_MODIFIER] =
		"a clock counts all time on a CPU, and its modifiers filter only samples; count cycles:u and cycles:k instead, or sample with --sample-event cpu-clock:u",
	[PITFALL_KERNEL_EXCLUDED] =
		"it happens only in the kernel, so this count is always 0; drop the modifier",
	[PITFALL_TRACEPOINT_MODE] =
		"u, k and h do not divide a tracepoint's hits, so the count is all of them or none; drop the modifier",
	[PITFALL_GUEST_ONLY] =
		"only hardware events can count in guests alone, so G is ignored; drop it, or count the kvm:* tracepoints",
	[PITFALL_IDLE] =
		"the kernel ignores I when counting; drop it, as reports already keep idle time apart",
	[PITFALL_MEMBER_MODIFIER] =
		"D and e are ignored on a group's members; put them after the group, as in {a,b}:D",
	[PITFALL_WAKEUP] =
		"it is charged to the thread that was running, usually the waker, and not to the one woken; for how often a thread stopped running, count context-switches",
	[PITFALL_DELAY] =
		"the delay is charged to the thread that was running when it ended, and not to the one that waited; use 'perf stat -p' or /proc/PID/schedstat for that",
};

/*
 * These pass __perf_task() to perf, which then also credits the per-task events of the task that
 * the tracepoint is about. A per-CPU event, such as ours, is told only that it fired.
 */
static const struct {
	const char *name;
	enum pitfall pitfall;
} about_another_task[] = {
	{ "sched:sched_waking", PITFALL_WAKEUP },
	{ "sched:sched_wakeup", PITFALL_WAKEUP },
	{ "sched:sched_wakeup_new", PITFALL_WAKEUP },
	{ "sched:sched_stat_wait", PITFALL_DELAY },
	{ "sched:sched_stat_sleep", PITFALL_DELAY },
	{ "sched:sched_stat_iowait", PITFALL_DELAY },
	{ "sched:sched_stat_blocked", PITFALL_DELAY },
};

/* The functions below return a mask of enum pitfall. */
static unsigned int tracepoint_pitfalls(const struct perf_event_attr *attr,
					const struct catalog *catalog)
{
	g_autofree char *dir = tracepoints__dir(catalog->root, NULL);
	unsigned int found = (attr->exclude_user || attr->exclude_kernel) << PITFALL_TRACEPOINT_MODE;

	for (size_t i = 0; dir && i < G_N_ELEMENTS(about_another_task); i++)
		if (tracepoints__id(dir, about_another_task[i].name) == (gint64)attr->config)
			found |= 1 << about_another_task[i].pitfall;
	return found | attr->exclude_host << PITFALL_GUEST_ONLY;
}

static unsigned int software_pitfalls(const struct perf_event_attr *attr)
{
	unsigned int found = attr->exclude_host << PITFALL_GUEST_ONLY;

	switch (attr->config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return (attr->exclude_user || attr->exclude_kernel || attr->exclude_guest ||
			attr->exclude_host) << PITFALL_CLOCK_MODIFIER;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
	case PERF_COUNT_SW_CPU_MIGRATIONS:
	case PERF_COUNT_SW_CGROUP_SWITCHES:
		return found | attr->exclude_kernel << PITFALL_KERNEL_EXCLUDED;
	default:
		return found;
	}
}

static unsigned int pitfalls(const struct event *event, const struct event *leader,
			     const struct catalog *catalog)
{
	const struct perf_event_attr *attr = &event__encoding(event, 0)->attr;
	const struct perf_event_attr *lead = &event__encoding(leader, 0)->attr;
	unsigned int found = attr->exclude_idle << PITFALL_IDLE;

	if ((attr->pinned && !lead->pinned) || (attr->exclusive && !lead->exclusive))
		found |= 1 << PITFALL_MEMBER_MODIFIER;
	if (attr->type == PERF_TYPE_SOFTWARE)
		found |= software_pitfalls(attr);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		found |= tracepoint_pitfalls(attr, catalog);
	return found;
}

void event_groups__warn(const GPtrArray *groups, const struct catalog *catalog,
			GPtrArray *warnings)
{
	const char *first[NR_PITFALLS] = {};
	unsigned int count[NR_PITFALLS] = {};

	for (guint i = 0; i < groups->len; i++) {
		const GPtrArray *group = groups->pdata[i];

		for (guint j = 0; j < group->len; j++) {
			const struct event *event = group->pdata[j];
			unsigned int found = pitfalls(event, group->pdata[0], catalog);

			for (int kind = 0; kind < NR_PITFALLS; kind++)
				if (found >> kind & 1 && !count[kind]++)
					first[kind] = event->name;
		}
	}

	/* A pattern can match hundreds of events, so only the first of each kind is named. */
	for (int kind = 0; kind < NR_PITFALLS; kind++) {
		if (count[kind] == 1)
			g_ptr_array_add(warnings, g_strdup_printf("'%s': %s", first[kind],
								  explanations[kind]));
		else if (count[kind])
			g_ptr_array_add(warnings, g_strdup_printf("'%s' and %u more: %s", first[kind],
								  count[kind] - 1, explanations[kind]));
	}
}
