// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/error.h"
#include "events/internal.h"
#include "events/libpfm.h"
#include "events/probe.h"

#define USUAL_COUNTERS 4

static int open_on_self(struct perf_event_attr attr, int leader)
{
	int fd;

	/*
	 * Pinned, the group goes ahead of other programs' multiplexed events, and is either on the
	 * PMU or in error as soon as it is enabled. There is no rotation to wait for.
	 */
	attr.pinned = leader < 0;
	attr.disabled = leader < 0;
	attr.exclusive = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;

	fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0 || errno != EACCES)
		return fd;

	/* All that perf_event_paranoid=2 allows, and it takes the same counter. */
	attr.exclude_user = 0;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0 && attr.type != PERF_TYPE_HARDWARE && attr.type != PERF_TYPE_HW_CACHE &&
	    leader < 0 && errno != ENOENT)
		errno = EACCES;	/* perhaps a PMU that cannot leave the kernel out */
	return fd;
}

static bool group_runs(int leader)
{
	__u64 values[2];

	return !ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) &&
	       read(leader, values, sizeof(values)) == sizeof(values);
}

static enum probe_result probe_here(struct event *const *events, guint nr, guint core,
				    GError **err)
{
	g_autofree int *fds = g_new(int, nr);
	enum probe_result result = PROBE_RUNS;
	guint opened;

	for (opened = 0; opened < nr; opened++) {
		fds[opened] = open_on_self(event__encoding(events[opened], core)->attr,
					   opened ? fds[0] : -1);
		if (fds[opened] < 0) {
			result = errno == EACCES || errno == EPERM ? PROBE_DENIED : PROBE_FAILS;
			event__open_error(events[opened], errno, opened, err);
			break;
		}
	}
	if (opened == nr && !group_runs(fds[0])) {
		result = PROBE_FAILS;
		error__set(err, "'%s'%s opens but never gets a counter; the NMI watchdog or a pinned event may hold it",
			   events[0]->name, nr > 1 ? " with its group" : "");
	}
	while (opened--)
		close(fds[opened]);
	return result;
}

/* A thread's events are scheduled only while it runs on their type of core. */
static enum probe_result probe_core(struct event *const *events, guint nr, guint core,
				    GError **err)
{
	const GArray *cpus = event__encoding(events[0], core)->cpus;
	cpu_set_t before[CPUS_MAX / CPU_SETSIZE], wanted[CPUS_MAX / CPU_SETSIZE];
	enum probe_result result;
	bool moved;

	if (!cpus)
		return probe_here(events, nr, core, err);

	CPU_ZERO_S(sizeof(wanted), wanted);
	for (guint i = 0; i < cpus->len; i++)
		CPU_SET_S(cpus__at(cpus, i), sizeof(wanted), wanted);
	/* Where a cpuset keeps us off those cores, the kernel's check at open is all there is. */
	moved = !sched_getaffinity(0, sizeof(before), before) &&
		!sched_setaffinity(0, sizeof(wanted), wanted);
	result = probe_here(events, nr, core, err);
	if (moved)
		sched_setaffinity(0, sizeof(before), before);
	return result;
}

static bool same_cores(const struct event *a, const struct event *b)
{
	if (a->encodings->len != b->encodings->len)
		return false;
	for (guint i = 0; i < a->encodings->len; i++)
		if (event__encoding(a, i)->cpus != event__encoding(b, i)->cpus)
			return false;
	return true;
}

static int check_pmus(struct event *const *events, guint nr, GError **err)
{
	for (guint i = 0; i < nr; i++) {
		if (events[i]->lacks_pmu)
			return fail(err, "'%s' needs a hardware PMU, which this machine lacks",
				    events[i]->name);
		if (!same_cores(events[0], events[i]))
			return fail(err, "'%s' and '%s' count on different cores; use two groups",
				    events[0]->name, events[i]->name);
	}
	return 0;
}

enum probe_result events__probe(struct event *const *events, guint nr, GError **err)
{
	enum probe_result result = PROBE_RUNS;

	if (check_pmus(events, nr, err))
		return PROBE_FAILS;
	/* A tracepoint that has an id counts, and closing one waits for an RCU grace period. */
	if (nr == 1 && event__encoding(events[0], 0)->attr.type == PERF_TYPE_TRACEPOINT)
		return PROBE_RUNS;
	for (guint core = 0; core < events[0]->encodings->len && result == PROBE_RUNS; core++)
		result = probe_core(events, nr, core, err);
	return result;
}

bool events__may_probe(void)
{
	struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(dummy),
		.config = PERF_COUNT_SW_DUMMY,
	};
	int fd = open_on_self(dummy, -1);

	if (fd < 0)
		return errno != EACCES && errno != EPERM;
	close(fd);
	return true;
}

unsigned int events__guessed_counters(void)
{
	static unsigned int counters;

	if (!counters)
		counters = libpfm__counters() ?: USUAL_COUNTERS;
	return counters;
}

enum probe_result events__guess(struct event *const *events, guint nr, GError **err)
{
	unsigned int taken = 0;

	if (check_pmus(events, nr, err))
		return PROBE_FAILS;
	/* Topdown events and their leader share a counter of their own. */
	for (guint i = 0; i < nr; i++)
		taken += !events[i]->software && !events[i]->leader && !events[i]->must_lead;
	if (taken <= events__guessed_counters())
		return PROBE_RUNS;
	error__set(err, "the group of '%s' needs more counters than the PMU has", events[0]->name);
	return PROBE_FAILS;
}
