// SPDX-License-Identifier: GPL-2.0
/*
 * The module and perf count the same threads at the same time. Both are read while the
 * threads sleep, so they cover the same span, and may differ only in who pays for a switch.
 * Each event then needs two counters, so events are checked in rounds that fit the PMU twice.
 */
#include <math.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/error.h"
#include "doctor/verify.h"
#include "doctor/workers.h"
#include "events/probe.h"
#include "record/counters.h"
#include "source/live.h"
#include "store/counters.h"

#define MAX_CPUS	4
/* A virtual CPU that is preempted during a switch can only make the error larger. */
#define TRIES		3
#define COST_TRIES	7
/* A switch with cold caches has misses that those of JOB_SWITCHES lack. */
#define MIN_PER_SWITCH	100
/* With more allowance than this, a pass would prove nothing. */
#define MAX_ALLOWED	0.25
#define MIN_COVERAGE	0.95

struct verifier {
	struct verification *result;
	double tolerance;
	GArray *cpus;
	struct workers *workers;
};

/* A session of the module, and what it has charged to the workers since the last job began. */
struct meter {
	struct live_source live;
	const struct workers *workers;
	struct counters *counters;
	struct counter_set *set;
	uint64_t *values[NR_WORKERS];
};

/* One event of a round, with perf's counters for each worker. */
struct subject {
	const struct event *event;
	int fds[NR_WORKERS][MAX_CPUS];
	int64_t perfs[NR_WORKERS];	/* in the last job, or -1 if one lost its counter */
	double per_switch;
	struct event_verdict verdict;
};

#define subject_at(subjects, i) (&g_array_index(subjects, struct subject, i))

static void take_counts(void *arg, const struct source_event *event)
{
	struct meter *meter = arg;

	for (int i = 0; event->type == EVENT_THREAD_COUNTS && i < NR_WORKERS; i++) {
		if ((pid_t)event->counts.thread.key.tid != workers__tid(meter->workers, i))
			continue;
		meter->values[i][VALUE_ON_CPU] += event->counts.amounts.runtime;
		for (unsigned int n = 0; n < meter->set->nr_counters; n++)
			meter->values[i][1 + n] += event->counts.amounts.counts[n].value;
	}
}

static int meter__open(struct meter *meter, const struct workers *workers, const GPtrArray *groups,
		       GError **err)
{
	struct session_params params = { .flags = PERFLEDGER_SESSION_THREADS };

	*meter = (struct meter){ .workers = workers };
	if (live_source__connect(&meter->live, err))
		return -1;
	meter->counters = counters__new(groups, err);
	if (!meter->counters)
		return -1;

	params.nr_counters = counters__nr(meter->counters);
	meter->set = counter_set__new(counters__columns(meter->counters), params.nr_counters);
	for (int i = 0; i < NR_WORKERS; i++)
		meter->values[i] = g_new0(uint64_t, meter->set->nr_values);
	meter->live.source.handler = (struct event_handler){ take_counts, meter };
	return live_source__open(&meter->live, &params, err) ?:
	       counters__attach_all(meter->counters, meter->live.session, err);
}

static void meter__close(struct meter *meter)
{
	live_source__close(&meter->live);
	for (int i = 0; i < NR_WORKERS; i++)
		g_free(meter->values[i]);
	counter_set__free(meter->set);
	counters__free(meter->counters);
}

static int meter__snapshot(struct meter *meter, GError **err)
{
	for (int i = 0; i < NR_WORKERS; i++)
		memset(meter->values[i], 0, meter->set->nr_values * sizeof(uint64_t));
	return source__read(&meter->live.source, true, err);
}

static struct estimate meter__read(const struct meter *meter, const struct event *event, int worker)
{
	return recorded_event__estimate(counter_set__find(meter->set, event->name),
					meter->values[worker]);
}

/* An event that is the same on all CPUs needs one counter for a thread, wherever that runs. */
static int subject__open(struct subject *subject, const struct verifier *verifier, GError **err)
{
	bool by_cpu = event__depends_on_cpu(subject->event);

	for (int i = 0; i < NR_WORKERS; i++) {
		for (guint n = 0; n < (by_cpu ? verifier->cpus->len : 1); n++) {
			int cpu = by_cpu ? cpus__at(verifier->cpus, n) : -1, *fd = &subject->fds[i][n];

			if (!event__attr(subject->event, cpu))
				continue;
			*fd = event__open_on_thread(subject->event, workers__tid(verifier->workers, i),
						    cpu, -1, err);
			if (*fd < 0)
				return -1;
			ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
		}
	}
	return 0;
}

static void subject__close(void *data)
{
	struct subject *subject = data;

	for (int i = 0; i < NR_WORKERS; i++)
		for (int n = 0; n < MAX_CPUS; n++)
			if (subject->fds[i][n] >= 0)
				close(subject->fds[i][n]);
}

/* Takes perf's counts since the last call. A pinned event that lost its counter reads as empty. */
static void subject__read(struct subject *subject)
{
	for (int i = 0; i < NR_WORKERS; i++) {
		subject->perfs[i] = 0;
		for (int n = 0; n < MAX_CPUS && subject->perfs[i] >= 0; n++) {
			int fd = subject->fds[i][n];
			uint64_t value;

			if (fd < 0)
				continue;
			if (read(fd, &value, sizeof(value)) == sizeof(value))
				subject->perfs[i] += value;
			else
				subject->perfs[i] = -1;
			ioctl(fd, PERF_EVENT_IOC_RESET, 0);
		}
	}
}

/* The kernel counts such an event for whichever thread is current, so both sides must agree. */
static bool counts_exactly(const struct event *event)
{
	const struct perf_event_attr *attr = event__attr(event, -1);

	return attr && (attr->type == PERF_TYPE_TRACEPOINT ||
			(attr->type == PERF_TYPE_SOFTWARE && attr->config != PERF_COUNT_SW_CPU_CLOCK &&
			 attr->config != PERF_COUNT_SW_TASK_CLOCK));
}

static struct event_verdict unchecked(const struct event *event, const char *why)
{
	return (struct event_verdict){
		.event = event->name,
		.health = HEALTH_WARN,
		.unchecked = g_strdup(why),
		.error = NAN,
		.allowed = NAN,
	};
}

static struct event_verdict judge(const struct subject *subject, const struct meter *meter,
				  double tolerance, uint64_t switches)
{
	struct event_verdict verdict = { .event = subject->event->name };
	double difference = 0, slack = subject->per_switch * switches;

	for (int i = 0; i < NR_WORKERS; i++) {
		struct estimate ours = meter__read(meter, subject->event, i);

		if (subject->perfs[i] < 0 || ours.scale > 1 / MIN_COVERAGE)
			return unchecked(subject->event, "another program is using the PMU");
		verdict.ours += ours.raw;
		verdict.perfs += subject->perfs[i];
		difference += fabs((double)ours.raw - subject->perfs[i]);
	}
	if (!verdict.perfs && difference <= slack)
		return unchecked(subject->event, "the workloads do not cause it");

	verdict.error = difference / MAX(verdict.perfs, 1);
	verdict.allowed = tolerance + slack / MAX(verdict.perfs, 1);
	if (verdict.error > verdict.allowed)
		verdict.health = HEALTH_FAIL;
	else if (verdict.error > tolerance && verdict.allowed > MAX_ALLOWED)
		return unchecked(subject->event, "the workloads cause it mostly while they switch");
	return verdict;
}

static int run_job(const struct verifier *verifier, struct meter *meter, GArray *subjects,
		   enum job job, uint64_t *switches, GError **err)
{
	*switches = workers__run(verifier->workers, job).switches;
	for (guint i = 0; i < subjects->len; i++)
		subject__read(subject_at(subjects, i));
	return meter__snapshot(meter, err);
}

/* Where threads only switch, what each event counts for a switch bounds who can be off by what. */
static int measure_switches(const struct verifier *verifier, struct meter *meter, GArray *subjects,
			    GError **err)
{
	uint64_t switches;

	if (run_job(verifier, meter, subjects, JOB_SWITCHES, &switches, err))
		return -1;
	for (guint i = 0; i < subjects->len; i++) {
		struct subject *subject = subject_at(subjects, i);
		double count = 0;

		for (int n = 0; n < NR_WORKERS; n++)
			count += meter__read(meter, subject->event, n).raw;
		if (!counts_exactly(subject->event))
			subject->per_switch = MAX(count / switches, MIN_PER_SWITCH);
	}
	return 0;
}

static int compare(const struct verifier *verifier, struct meter *meter, GArray *subjects,
		   GError **err)
{
	bool failed = true;
	uint64_t switches;

	for (int try = 0; try < TRIES && failed; try++) {
		if (run_job(verifier, meter, subjects, JOB_MIXED, &switches, err))
			return -1;
		failed = false;
		for (guint i = 0; i < subjects->len; i++) {
			struct subject *subject = subject_at(subjects, i);

			if (try && subject->verdict.health != HEALTH_FAIL)
				continue;
			subject->verdict = judge(subject, meter, verifier->tolerance, switches);
			failed |= subject->verdict.health == HEALTH_FAIL;
		}
	}
	for (guint i = 0; i < subjects->len; i++)
		g_array_append_val(verifier->result->verdicts, subject_at(subjects, i)->verdict);
	return 0;
}

static int add_subjects(GArray *subjects, const struct verifier *verifier, const GPtrArray *group,
			GError **err)
{
	for (guint i = 0; i < group->len; i++) {
		struct subject subject = { .event = group->pdata[i] };

		memset(subject.fds, -1, sizeof(subject.fds));
		g_array_append_val(subjects, subject);
		if (subject__open(subject_at(subjects, subjects->len - 1), verifier, err))
			return -1;
	}
	return 0;
}

/* Checks one group of events, and empties it. */
static int run_round(const struct verifier *verifier, GPtrArray *group, GError **err)
{
	g_autoptr(GArray) subjects = g_array_new(FALSE, FALSE, sizeof(struct subject));
	g_autoptr(GPtrArray) groups = g_ptr_array_new();
	struct meter meter;
	int ret;

	if (!group->len)
		return 0;

	g_array_set_clear_func(subjects, subject__close);
	g_ptr_array_add(groups, group);
	ret = meter__open(&meter, verifier->workers, groups, err) ?:
	      add_subjects(subjects, verifier, group, err) ?: meter__snapshot(&meter, err) ?:
	      measure_switches(verifier, &meter, subjects, err) ?:
	      compare(verifier, &meter, subjects, err);
	meter__close(&meter);
	g_ptr_array_set_size(group, 0);
	return ret;
}

static bool fits_twice(const GPtrArray *group, struct event *event)
{
	g_autoptr(GPtrArray) twice = g_ptr_array_new();

	for (int copy = 0; copy < 2; copy++) {
		g_ptr_array_extend(twice, (GPtrArray *)group, NULL, NULL);
		g_ptr_array_add(twice, event);
	}
	return events__probe((struct event **)twice->pdata, twice->len, NULL) == PROBE_RUNS;
}

static int add_hardware_event(const struct verifier *verifier, GPtrArray *round,
			      struct event *event, GError **err)
{
	g_autoptr(GPtrArray) none = g_ptr_array_new();
	g_autoptr(GError) why = NULL;
	struct event_verdict verdict;

	if (fits_twice(none, event)) {
		if (!fits_twice(round, event) && run_round(verifier, round, err))
			return -1;
		g_ptr_array_add(round, event);
		return 0;
	}

	if (event__leader(event) || events__probe(&event, 1, &why) == PROBE_RUNS)
		verdict = unchecked(event, "the PMU cannot count it twice, for both sides");
	else
		verdict = unchecked(event, why->message);
	g_array_append_val(verifier->result->verdicts, verdict);
	return 0;
}

static int run_rounds(const struct verifier *verifier, const GPtrArray *groups, GError **err)
{
	g_autoptr(GPtrArray) software = g_ptr_array_new(), hardware = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < groups->len; i++) {
		const GPtrArray *group = groups->pdata[i];

		for (guint n = 0; n < group->len; n++) {
			struct event *event = group->pdata[n];

			if (!g_hash_table_add(seen, event->name))
				continue;
			if (event__is_software(event))
				g_ptr_array_add(software, event);
			else if (add_hardware_event(verifier, hardware, event, err))
				return -1;
		}
	}
	return run_round(verifier, hardware, err) ?: run_round(verifier, software, err);
}

static double time_a_switch(struct workers *workers)
{
	double best = INFINITY;

	for (int try = 0; try < COST_TRIES; try++) {
		struct job_result result = workers__run(workers, JOB_SWITCHES);

		best = MIN(best, (double)result.elapsed / result.switches);
	}
	return best;
}

static int measure_cost(const struct verifier *verifier, const GPtrArray *groups, GError **err)
{
	struct meter meter;
	int ret;

	verifier->result->switch_ns = time_a_switch(verifier->workers);
	ret = meter__open(&meter, verifier->workers, groups, err);
	if (!ret)
		verifier->result->counted_switch_ns = time_a_switch(verifier->workers);
	meter__close(&meter);
	return ret;
}

static bool is_another_type(const GArray *chosen, int cpu, const GPtrArray *groups)
{
	for (guint i = 0; i < chosen->len; i++) {
		bool same = true;

		for (guint n = 0; n < groups->len && same; n++) {
			const GPtrArray *group = groups->pdata[n];

			same = events__same_on((struct event **)group->pdata, group->len, cpu,
					       cpus__at(chosen, i));
		}
		if (same)
			return false;
	}
	return true;
}

/* One CPU of each type that we may run on, and at least two if there are two. */
static GArray *choose_cpus(const GPtrArray *groups)
{
	GArray *cpus = g_array_new(FALSE, FALSE, sizeof(int));
	cpu_set_t allowed[CPUS_MAX / CPU_SETSIZE];
	int last = 0;

	sched_getaffinity(0, sizeof(allowed), allowed);
	for (int cpu = 0; cpu < CPUS_MAX && cpus->len < MAX_CPUS; cpu++) {
		if (!CPU_ISSET_S(cpu, sizeof(allowed), allowed))
			continue;
		last = cpu;
		if (is_another_type(cpus, cpu, groups))
			g_array_append_val(cpus, cpu);
	}
	if (cpus->len == 1 && cpus__at(cpus, 0) != last)
		g_array_append_val(cpus, last);
	return cpus;
}

static void verdict__clear(void *data)
{
	g_free(((struct event_verdict *)data)->unchecked);
}

int verification__run(struct verification *result, const GPtrArray *groups,
		      unsigned int tolerance_percent, GError **err)
{
	g_autoptr(GArray) cpus = choose_cpus(groups);
	struct verifier verifier = { result, tolerance_percent / 100.0, cpus, NULL };
	struct rlimit files;
	int ret;

	*result = (struct verification){
		.verdicts = g_array_new(FALSE, FALSE, sizeof(struct event_verdict)),
	};
	g_array_set_clear_func(result->verdicts, verdict__clear);

	/* Each event takes a descriptor for each worker. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	verifier.workers = workers__start(cpus, err);
	if (!verifier.workers)
		return -1;
	ret = measure_cost(&verifier, groups, err) ?: run_rounds(&verifier, groups, err);
	workers__stop(verifier.workers);
	return ret;
}

void verification__release(struct verification *result)
{
	g_clear_pointer(&result->verdicts, g_array_unref);
}
