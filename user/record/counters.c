// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/error.h"
#include "record/counters.h"
#include "events/probe.h"

struct counters {
	GArray *columns;	/* struct counter; a group's are adjacent, its leader first */
	GPtrArray *events;	/* the event of each */
	struct event *clock;
	int nr_groups;
};

static const struct counter *column(const struct counters *counters, unsigned int index)
{
	return &g_array_index(counters->columns, struct counter, index);
}

static bool add_if_it_runs(GPtrArray *groups, const char *spec)
{
	GPtrArray *group;

	if (event_groups__parse(groups, spec, NULL))
		return false;
	group = groups->pdata[groups->len - 1];
	if (events__probe((struct event **)group->pdata, group->len, NULL) == PROBE_RUNS)
		return true;
	g_ptr_array_remove_index(groups, groups->len - 1);
	return false;
}

int counters__add_software_defaults(GPtrArray *groups, GError **err)
{
	return event_groups__parse(groups, "cpu-clock,page-faults,context-switches,cpu-migrations", err);
}

void counters__add_hardware_defaults(GPtrArray *groups)
{
	if (!add_if_it_runs(groups, "{cycles,instructions}")) {
		add_if_it_runs(groups, "cycles");
		add_if_it_runs(groups, "instructions");
	}
}

static void add(struct counters *counters, struct event *event, int group)
{
	struct counter counter = {
		.event = event->name,
		.group = group,
		.is_clock = event == counters->clock,
	};

	for (unsigned int i = 0; i < counters->columns->len; i++)
		if (column(counters, i)->group == group && !counter.is_clock &&
		    !strcmp(column(counters, i)->event, event->name))
			return;
	g_array_append_val(counters->columns, counter);
	g_ptr_array_add(counters->events, event);
}

/*
 * The module cannot ask perf how long a group has been on the PMU, but a clock
 * in the group runs exactly then. Software events are always on, and need no group.
 */
static void add_group(struct counters *counters, const GPtrArray *group)
{
	int number = -1;

	for (guint i = 0; i < group->len && number < 0; i++)
		if (!event__is_software(group->pdata[i]))
			number = counters->nr_groups++;

	for (guint i = 0; i < group->len; i++)
		add(counters, group->pdata[i], number);
	if (number >= 0)
		add(counters, counters->clock, number);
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
	counters->clock = clock;
	for (guint i = 0; i < groups->len && counters__nr(counters) <= PERFLEDGER_MAX_COUNTERS; i++)
		add_group(counters, groups->pdata[i]);

	if (counters__nr(counters) > PERFLEDGER_MAX_COUNTERS) {
		counters__free(counters);
		return fail_null(err, "that takes more than %d counters; ask for fewer events",
				 PERFLEDGER_MAX_COUNTERS);
	}
	return counters;
}

void counters__free(struct counters *counters)
{
	if (!counters)
		return;
	g_array_unref(counters->columns);
	g_ptr_array_unref(counters->events);
	event__free(counters->clock);
	g_free(counters);
}

unsigned int counters__nr(const struct counters *counters)
{
	return counters->columns->len;
}

const struct counter *counters__columns(const struct counters *counters)
{
	return column(counters, 0);
}

static unsigned int group_end(const struct counters *counters, unsigned int first)
{
	int group = column(counters, first)->group;
	unsigned int end = first + 1;

	while (group >= 0 && end < counters__nr(counters) && column(counters, end)->group == group)
		end++;
	return end;
}

/* A group for another type of core is left out here, and its coverage shows that. */
static int open_group(const struct counters *counters, unsigned int first, int cpu, int *fds,
		      GError **err)
{
	unsigned int end = group_end(counters, first);

	for (unsigned int i = first; i < end; i++)
		if (!event__attr(counters->events->pdata[i], cpu))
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
		if (!counters__attach(counters, session, cpus__at(cpus, i), err))
			continue;
		/*
		 * What works on the first CPU fails on a later one when that is being
		 * unplugged, or was since its events were opened. If it is there, the
		 * module asks for its counters again and reports the time without them.
		 */
		if (!i || (errno != ENODEV && errno != EINVAL))
			return -1;
		g_clear_error(err);
	}
	return 0;
}
