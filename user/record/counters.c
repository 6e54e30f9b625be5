// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/error.h"
#include "events/group_cpus.h"
#include "events/probe.h"
#include "record/counters.h"
#include "store/counters.h"

struct counters {
	GArray *columns;	/* struct counter; a group's are adjacent, its leader first */
	GPtrArray *events;	/* the event of each */
	struct event *clock;
	GPtrArray *groups;	/* the struct group_cpus of each hardware group, by number */
	GPtrArray *warnings;
};

static const struct counter *column(const struct counters *counters, unsigned int index)
{
	return &g_array_index(counters->columns, struct counter, index);
}

int counters__add_software_defaults(GPtrArray *groups, GError **err)
{
	return event_groups__parse(groups, "cpu-clock,page-faults,context-switches,cpu-migrations", err);
}

static void add_optional(GPtrArray *groups, struct event *const *events, guint nr)
{
	GPtrArray *group = g_ptr_array_new_with_free_func((GDestroyNotify)event__free);

	for (guint i = 0; i < nr; i++) {
		events[i]->optional = true;
		g_ptr_array_add(group, events[i]);
	}
	g_ptr_array_add(groups, group);
}

void counters__add_hardware_defaults(GPtrArray *groups)
{
	struct event *events[] = { event__parse("cycles", NULL), event__parse("instructions", NULL) };

	if (!events[0] || !events[1] || event__lacks_pmu(events[0])) {
		event__free(events[0]);
		event__free(events[1]);
	} else if (events__probe(events, 2, NULL) == PROBE_RUNS) {
		add_optional(groups, events, 2);
	} else {
		add_optional(groups, &events[0], 1);
		add_optional(groups, &events[1], 1);
	}
}

static const struct group_cpus *cpus_of(const struct counters *counters, int group)
{
	return group < 0 ? NULL : counters->groups->pdata[group];
}

static void add(struct counters *counters, struct event *event, int group, bool is_enabled_clock)
{
	struct counter counter = {
		.event = event->name,
		.group = group,
		.is_clock = event == counters->clock,
		.is_enabled_clock = is_enabled_clock,
		.cpus = group < 0 ? NULL : cpus_of(counters, group)->list,
	};

	for (unsigned int i = 0; i < counters->columns->len; i++)
		if (column(counters, i)->group == group && !counter.is_clock &&
		    !strcmp(column(counters, i)->event, event->name))
			return;
	g_array_append_val(counters->columns, counter);
	g_ptr_array_add(counters->events, event);
}

static bool is_hardware(const GPtrArray *group)
{
	for (guint i = 0; i < group->len; i++)
		if (!event__is_software(group->pdata[i]))
			return true;
	return false;
}

/*
 * A clock in a hardware group tells how long the group was on the PMU. If some CPUs
 * may lack the group, a second clock outside it tells how long it could have been.
 * Software events are always on, and need no group.
 */
static void add_group(struct counters *counters, const GPtrArray *group, int number)
{
	for (guint i = 0; i < group->len; i++)
		add(counters, group->pdata[i], number, false);
	if (number < 0)
		return;
	add(counters, counters->clock, number, false);
	if (!cpus_of(counters, number)->everywhere)
		add(counters, counters->clock, number, true);
}

/* Pinned groups are tried first, as they will have the first choice of counters. */
static int find_cpus(struct counters *counters, const GPtrArray *groups, GError **err)
{
	g_autoptr(GPtrArray) hardware = g_ptr_array_new();

	for (guint i = 0; i < groups->len; i++)
		if (is_hardware(groups->pdata[i]))
			g_ptr_array_add(hardware, groups->pdata[i]);
	g_ptr_array_set_size(counters->groups, hardware->len);

	for (int pinned = 1; pinned >= 0; pinned--) {
		for (guint i = 0; i < hardware->len; i++) {
			const GPtrArray *group = hardware->pdata[i];

			if (event__is_pinned(group->pdata[0]) != pinned)
				continue;
			counters->groups->pdata[i] = group_cpus__new(group, err);
			if (!counters->groups->pdata[i])
				return -1;
		}
	}
	for (guint i = 0; i < hardware->len; i++)
		group_cpus__release_pmu(counters->groups->pdata[i]);
	return 0;
}

static void add_warnings(struct counters *counters)
{
	bool excludes_guests = false;

	for (guint i = 0; i < counters->groups->len; i++) {
		char *warning = group_cpus__describe(cpus_of(counters, i));

		if (warning)
			g_ptr_array_add(counters->warnings, warning);
		excludes_guests |= cpus_of(counters, i)->excludes_guests;
	}
	if (excludes_guests)
		g_ptr_array_add(counters->warnings,
				g_strdup("hardware events leave out what runs in virtual machines, as this PMU cannot count there"));
}

static int add_groups(struct counters *counters, const GPtrArray *groups, GError **err)
{
	int number = 0;

	if (find_cpus(counters, groups, err))
		return -1;
	for (guint i = 0; i < groups->len; i++) {
		add_group(counters, groups->pdata[i], is_hardware(groups->pdata[i]) ? number++ : -1);
		if (counters__nr(counters) > PERFLEDGER_MAX_COUNTERS)
			return fail(err, "that takes more than %d counters; ask for fewer events",
				    PERFLEDGER_MAX_COUNTERS);
	}
	add_warnings(counters);
	return 0;
}

struct counters *counters__new(const GPtrArray *groups, GError **err)
{
	struct event *clock = event__parse("cpu-clock", err);
	struct counters *counters;

	if (!clock)
		return NULL;

	counters = g_new0(struct counters, 1);
	counters->columns = g_array_new(FALSE, FALSE, sizeof(struct counter));
	counters->events = g_ptr_array_new();
	counters->groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_cpus__free);
	counters->warnings = g_ptr_array_new_with_free_func(g_free);
	counters->clock = clock;
	if (add_groups(counters, groups, err))
		g_clear_pointer(&counters, counters__free);
	return counters;
}

void counters__free(struct counters *counters)
{
	if (!counters)
		return;
	g_array_unref(counters->columns);
	g_ptr_array_unref(counters->events);
	g_ptr_array_unref(counters->groups);
	g_ptr_array_unref(counters->warnings);
	event__free(counters->clock);
	g_free(counters);
}

void counters__add_stats(struct counters *counters, unsigned int groups)
{
	counters__append_stats(counters->columns, groups);
}

unsigned int counters__nr(const struct counters *counters)
{
	return counters->events->len;
}

unsigned int counters__nr_columns(const struct counters *counters)
{
	return counters->columns->len;
}

const struct counter *counters__columns(const struct counters *counters)
{
	return column(counters, 0);
}

const GPtrArray *counters__warnings(const struct counters *counters)
{
	return counters->warnings;
}

/* The end of the perf group that starts at @first. An enabled clock is opened by itself. */
static unsigned int group_end(const struct counters *counters, unsigned int first)
{
	int group = column(counters, first)->group;
	unsigned int end = first + 1;

	while (group >= 0 && end < counters__nr(counters) && column(counters, end)->group == group &&
	       !column(counters, end)->is_enabled_clock)
		end++;
	return end;
}

static bool belongs_on(const struct counters *counters, unsigned int first, int cpu, const int *fds)
{
	const struct counter *counter = column(counters, first);

	if (counter->is_enabled_clock)
		return fds[first - 1] >= 0;
	if (counter->group >= 0)
		return group_cpus__has(cpus_of(counters, counter->group), cpu);
	return event__attr(counters->events->pdata[first], cpu);
}

static int open_group(const struct counters *counters, unsigned int first, int cpu, int *fds,
		      GError **err)
{
	unsigned int end = group_end(counters, first);

	if (!belongs_on(counters, first, cpu, fds))
		return 0;

	for (unsigned int i = first; i < end; i++) {
		fds[i] = event__open(counters->events->pdata[i], cpu, fds[first], err);
		if (fds[i] < 0)
			return -1;
	}
	if (ioctl(fds[first], PERF_EVENT_IOC_ENABLE, 0))
		return fail(err, "cannot enable %s: %s", column(counters, first)->event,
			    g_strerror(errno));
	return 0;
}

int counters__attach(const struct counters *counters, struct session *session, int cpu,
		     GError **err)
{
	unsigned int nr = counters__nr(counters);
	int fds[PERFLEDGER_MAX_COUNTERS];
	int ret = 0;

	memset(fds, -1, sizeof(fds));
	for (unsigned int i = 0; !ret && i < nr; i = group_end(counters, i))
		ret = open_group(counters, i, cpu, fds, err);
	if (!ret)
		ret = session__attach(session, cpu, fds, err);

	for (unsigned int i = 0; i < nr; i++)
		if (fds[i] >= 0)
			close(fds[i]);
	return ret;
}

int counters__attach_all(const struct counters *counters, struct session *session, GError **err)
{
	g_autoptr(GArray) cpus = cpus__online(err);

	if (!cpus)
		return -1;

	for (guint i = 0; i < cpus->len; i++) {
		int cpu = cpus__at(cpus, i);

		/* Events die if their CPU goes offline, even for a moment. New ones then work. */
		if (!counters__attach(counters, session, cpu, NULL) ||
		    !counters__attach(counters, session, cpu, err))
			continue;
		/* When an offline CPU is back, the module asks for its counters. */
		if (!i || errno != ENODEV)
			return -1;
		g_clear_error(err);
	}
	return 0;
}
