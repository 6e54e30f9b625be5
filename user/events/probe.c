// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/error.h"
#include "events/internal.h"
#include "events/libpfm.h"
#include "events/probe.h"

#define USUAL_COUNTERS 4

static int open_pinned(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd;

	/*
	 * A pinned group goes ahead of other programs' multiplexed events. It is either on the PMU
	 * or in error as soon as it is enabled, so there is no rotation to wait for.
	 */
	attr->pinned = leader < 0;
	attr->disabled = leader < 0;
	attr->exclusive = 0;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;

	fd = event_attr__open(attr, pid, cpu, leader);
	if (fd >= 0 || errno != EACCES || pid < 0)
		return fd;

	/* This is all that perf_event_paranoid=2 allows, and it takes the same counter. */
	attr->exclude_user = 0;
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;
	fd = event_attr__open(attr, pid, cpu, leader);
	if (fd < 0 && attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE &&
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

static enum probe_result open_group(struct cpu_probe *probe, struct event *const *events, guint nr,
				    pid_t pid, int cpu, GError **err)
{
	for (guint i = 0; i < nr; i++) {
		const struct perf_event_attr *wanted = event__attr(events[i], cpu);
		struct perf_event_attr attr;
		int fd = -1;

		errno = ENOENT;
		if (wanted) {
			attr = *wanted;
			fd = open_pinned(&attr, pid, cpu, i ? probe->fds[0] : -1);
		}
		if (fd < 0) {
			event__open_error(events[i], errno, i, err);
			return errno == EACCES || errno == EPERM ? PROBE_DENIED : PROBE_FAILS;
		}
		probe->fds[probe->nr_fds++] = fd;
		probe->excludes_guests |= attr.exclude_guest && !wanted->exclude_guest;
	}
	probe->opened = true;
	return PROBE_RUNS;
}

static enum probe_result run_probe(struct cpu_probe *probe, struct event *const *events, guint nr,
				   pid_t pid, int cpu, GError **err)
{
	*probe = (struct cpu_probe){ .fds = g_new(int, nr) };
	probe->result = open_group(probe, events, nr, pid, cpu, err);
	if (probe->opened && !group_runs(probe->fds[0])) {
		probe->result = PROBE_FAILS;
		error__set(err, "'%s'%s opens but never gets a counter, as the NMI watchdog or a pinned event holds one that it needs; try 'sysctl kernel.nmi_watchdog=0'%s",
			   events[0]->name, nr > 1 ? " with its group" : "",
			   nr > 1 ? ", or split the group" : "");
	}
	return probe->result;
}

enum probe_result cpu_probe__run(struct cpu_probe *probe, struct event *const *events, guint nr,
				 int cpu, GError **err)
{
	return run_probe(probe, events, nr, -1, cpu, err);
}

void cpu_probe__release(struct cpu_probe *probe)
{
	while (probe->nr_fds)
		close(probe->fds[--probe->nr_fds]);
	g_clear_pointer(&probe->fds, g_free);
}

bool events__same_on(struct event *const *events, guint nr, int cpu, int other)
{
	for (guint i = 0; i < nr; i++)
		if (event__attr(events[i], cpu) != event__attr(events[i], other))
			return false;
	return true;
}

/* A thread's events are scheduled only while it runs on their CPU, so it moves there. */
static enum probe_result probe_on_self(struct event *const *events, guint nr, const GArray *cpus,
				       GError **err)
{
	cpu_set_t before[CPUS_MAX / CPU_SETSIZE], wanted[CPUS_MAX / CPU_SETSIZE];
	struct cpu_probe probe;
	bool moved = false;
	int cpu = -1;

	sched_getaffinity(0, sizeof(before), before);
	/* Where a cpuset keeps us off all of them, the kernel's check at open is all there is. */
	for (guint i = 0; cpus && i < cpus->len && !moved; i++) {
		cpu = cpus__at(cpus, i);
		CPU_ZERO_S(sizeof(wanted), wanted);
		CPU_SET_S(cpu, sizeof(wanted), wanted);
		moved = !sched_setaffinity(0, sizeof(wanted), wanted);
	}
	run_probe(&probe, events, nr, 0, cpu, err);
	cpu_probe__release(&probe);
	if (moved)
		sched_setaffinity(0, sizeof(before), before);
	return probe.result;
}

/* @cpus are those of one type of core, or NULL for all. */
static enum probe_result probe_core(struct event *const *events, guint nr, const GArray *cpus,
				    GError **err)
{
	struct cpu_probe probe;

	/* No CPU of this type is online, so nothing speaks against the group. */
	if (cpus && !cpus->len)
		return PROBE_RUNS;

	cpu_probe__run(&probe, events, nr, cpus ? cpus__at(cpus, 0) : sched_getcpu(), err);
	cpu_probe__release(&probe);
	if (probe.result != PROBE_DENIED)
		return probe.result;
	g_clear_error(err);
	return probe_on_self(events, nr, cpus, err);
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
		if (!events[i]->software && !same_cores(events[0], events[i]))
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
		result = probe_core(events, nr, event__encoding(events[0], core)->cpus, err);
	return result;
}

bool events__may_probe(void)
{
	struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(dummy),
		.config = PERF_COUNT_SW_DUMMY,
	};
	int fd = open_pinned(&dummy, 0, -1, -1);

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
