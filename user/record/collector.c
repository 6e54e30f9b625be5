// SPDX-License-Identifier: GPL-2.0
/* The main loop of a live run: the command, the signals and timers, and the counters. */
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "base/sysfs.h"
#include "base/helper.h"
#include "base/units.h"
#include "base/version.h"
#include "metrics/selection.h"
#include "output/stream.h"
#include "record/alarms.h"
#include "record/collector.h"
#include "record/counters.h"
#include "record/recorder.h"
#include "source/live.h"

struct collector {
	struct collect_config *config;
	struct workload workload;
	struct alarms alarms;
	struct live_source live;
	struct counters *counters;
	struct recorder recorder;
	uint64_t cpu_time, cpu_time_before_part;
};

static bool has_stats(const struct collect_config *config, enum stat_group group)
{
	return config->stat_groups & 1U << group;
}

static bool has_wait_stacks(const struct collect_config *config)
{
	return has_stats(config, STATS_WAITS) && config->sampling.callers;
}

static void get_status(const struct recorder *recorder, struct collect_status *status)
{
	status->elapsed = recorder->interval_start - recorder->machine.start;
	status->nr_threads = recorder->db.nr_threads;
	status->nr_mappings = recorder->nr_mappings;
	status->nr_samples = recorder->nr_samples;
	status->nr_parts = recorder->outfile.part;
	status->path = recorder->outfile.path;
	memcpy(status->losses, recorder->outfile.losses, sizeof(status->losses));
}

static void write_cpu_time(struct collector *collector)
{
	struct timespec own = {};
	char text[24];

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
	collector->cpu_time = own.tv_sec * NSEC_PER_SEC + own.tv_nsec + helpers__cpu_time();
	g_snprintf(text, sizeof(text), "%" PRIu64,
		   collector->cpu_time - collector->cpu_time_before_part);
	writer__put_meta(collector->recorder.outfile.writer, META_COLLECTOR_CPU, text);
}

static int end_interval(struct collector *collector, GError **err)
{
	const struct collect_config *config = collector->config;
	struct recorder *recorder = &collector->recorder;
	struct collect_status status = {};

	collector->alarms.tick = false;
	write_cpu_time(collector);
	if (recorder__end_interval(recorder, err))
		return -1;

	get_status(recorder, &status);
	if (config->on_interval && !config->on_interval(&status, config->arg))
		collector->alarms.stop = true;

	/* Look half an interval ahead, or a tick that is a little early would delay the rotation. */
	if (!outfile__is_full(&recorder->outfile, recorder->interval_start + config->interval / 2))
		return 0;
	collector->cpu_time_before_part = collector->cpu_time;
	return recorder__rotate(recorder, err);
}

static int step(struct collector *collector, GError **err)
{
	if (live_source__wait(&collector->live, err))
		return -1;
	if (collector->alarms.stop)
		return 0;
	if (collector->alarms.tick ? end_interval(collector, err) :
				     recorder__handle_wakeups(&collector->recorder, err))
		return -1;
	return recorder__resync(&collector->recorder, err);
}

static void describe_run(struct collector *collector)
{
	static const char * const maps[] = { "none", "exec", "all" };
	const struct collect_config *config = collector->config;
	g_autofree char *target = target__describe(&config->target);
	g_autofree char *boot_id = sysfs__read("/proc/sys/kernel/random/boot_id");
	g_autofree char *run_id = g_uuid_string_random();
	struct outfile *outfile = &collector->recorder.outfile;
	uint64_t start = collector->recorder.machine.start;
	struct utsname host;

	uname(&host);
	outfile__meta(outfile, "run_id", "%s", run_id);
	outfile__meta(outfile, "version", PERFLEDGER_VERSION);
	outfile__meta(outfile, "hostname", "%s", host.nodename);
	outfile__meta(outfile, "kernel", "%s", host.release);
	outfile__meta(outfile, "arch", "%s", host.machine);
	outfile__meta(outfile, "nr_cpus", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
	outfile__meta(outfile, "cgroup_hierarchy", "%u", session__hierarchy(collector->live.session));
	outfile__meta(outfile, "target", "%s", target);
	outfile__meta(outfile, "scope", "%s", target__scope_name(&config->target));
	outfile__meta(outfile, "mode", config->cgroups_only ? "cgroups" : "threads");
	outfile__meta(outfile, "maps", "%s", maps[config->maps]);
	outfile__meta(outfile, "interval_ms", "%" PRIu64, config->interval / NSEC_PER_MSEC);
	outfile__meta(outfile, "start_monotonic_ns", "%" PRIu64, start);
	outfile__meta(outfile, "start_realtime_ns", "%" PRIu64, start + clock__wall_offset());
	if (boot_id)
		outfile__meta(outfile, "boot_id", "%s", boot_id);
	if (config->cpus) {
		g_autofree char *list = cpus__format(config->cpus);

		outfile__meta(outfile, META_CPU_LIST, "%s", list);
	}
	if (config->metrics)
		outfile__meta(outfile, META_METRICS, "%s", config->metrics);
	if (config->command) {
		g_autofree char *command = config->no_argv ? g_strdup(config->command[0]) :
							     g_strjoinv(" ", config->command);

		outfile__meta(outfile, "command", "%s", command);
	}
}

/* A storm fills the module's buffers in milliseconds, and each file to be read holds a descriptor. */
static void raise_limits(void)
{
	struct rlimit limit;

	setpriority(PRIO_PROCESS, 0, -20);
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int watch_target(struct collector *collector, GError **err)
{
	struct target *target = &collector->config->target;
	uint32_t child = collector->workload.pid;

	for (guint i = 0; target->scope == SCOPE_PID && i < target->pids->len; i++)
		if (alarms__watch_pid(&collector->alarms, g_array_index(target->pids, uint32_t, i),
				      err))
			return -1;
	if (target->tids->len)
		alarms__watch_tids(&collector->alarms, target->tids);
	if (target->scope == SCOPE_COMMAND) {
		g_array_set_size(target->pids, 0);
		g_array_append_val(target->pids, child);
	}
	return 0;
}

/* If this fails, the CPU stays detached. The next snapshot says for how long, and asks again. */
static void attach_cpu(void *arg, int cpu)
{
	struct collector *collector = arg;
	struct live_source *live = &collector->live;

	if ((!live->rings || !rings__reopen(live->rings, cpu)) &&
	    (!live->wait_stacks || !wait_stacks__reopen(live->wait_stacks, cpu)))
		counters__attach(collector->counters, live->session, cpu, NULL);
}

static int choose_counters(struct collector *collector, GError **err)
{
	struct collect_config *config = collector->config;

	if (config->default_events) {
		if (counters__add_software_defaults(config->groups, err))
			return -1;
		counters__add_hardware_defaults(config->groups);
	}
	config->default_events = false;

	collector->counters = counters__new(config->groups, err);
	if (!collector->counters)
		return -1;
	if (has_stats(config, STATS_WAITS) && throttling__is_available())
		config->stat_groups |= 1U << STATS_THROTTLING;
	counters__add_stats(collector->counters, config->stat_groups);
	if (!config->on_counters)
		return 0;
	return config->on_counters(counters__columns(collector->counters),
				   counters__nr_columns(collector->counters), config->arg, err);
}

static int open_recorder(struct collector *collector, GError **err)
{
	struct collect_config *config = collector->config;

	return recorder__open(&collector->recorder, &(struct recorder_config) {
		.machine = {
			.target = &config->target,
			.maps = config->maps != MAPS_NONE,
			.samples = sampling__is_on(&config->sampling),
		},
		.outfile = config->outfile,
		.counters = counters__columns(collector->counters),
		.nr_counters = counters__nr_columns(collector->counters),
		.cgroups_only = config->cgroups_only,
		.names_are_urgent = config->names_are_urgent,
		.per_cpu = config->per_cpu,
		.cpus = config->cpus,
		.throttling = has_stats(config, STATS_THROTTLING),
		.wait_stacks = has_wait_stacks(config),
		.attach_cpu = attach_cpu,
		.arg = collector,
	}, &collector->live.source, err);
}

static bool records_argv(const struct collect_config *config)
{
	return !config->cgroups_only && !config->no_argv;
}

static uint32_t session_flags(const struct collect_config *config)
{
	return (config->cgroups_only ? 0 : PERFLEDGER_SESSION_THREADS) |
	       (records_argv(config) ? PERFLEDGER_SESSION_ARGV : 0) |
	       (has_stats(config, STATS_TICKS) ? PERFLEDGER_SESSION_TICKS : 0) |
	       (has_stats(config, STATS_IRQS) ? PERFLEDGER_SESSION_IRQS : 0) |
	       (has_stats(config, STATS_WAITS) ? PERFLEDGER_SESSION_WAITS : 0) |
	       (config->maps != MAPS_NONE ? PERFLEDGER_SESSION_EXEC_MAPS : 0) |
	       (sampling__is_on(&config->sampling) ? PERFLEDGER_SESSION_ALL_FILES : 0) |
	       (config->maps == MAPS_ALL ? PERFLEDGER_SESSION_DATA_MAPS : 0);
}

static int open_session(struct collector *collector, GError **err)
{
	const struct collect_config *config = collector->config;
	struct session_params params = {
		.flags = session_flags(config),
		.nr_counters = counters__nr(collector->counters),
		.queue_size = config->queue_size,
		.table_size = config->table_size,
	};

	if (live_source__open(&collector->live, &params, err))
		return -1;
	return counters__attach_all(collector->counters, collector->live.session, err);
}

static int start_sampling(struct collector *collector, GError **err)
{
	struct sampling *sampling = &collector->config->sampling;
	struct outfile *outfile = &collector->recorder.outfile;

	sampling->cpus = collector->config->cpus;
	if (live_source__start_sampling(&collector->live, sampling, err))
		return -1;
	outfile__meta(outfile, META_SAMPLE_EVENT, "%s", sampling->event->name);
	outfile__meta(outfile, sampling->frequency ? META_SAMPLE_FREQUENCY : META_SAMPLE_PERIOD,
		      "%u", sampling->frequency ?: sampling->period);
	outfile__meta(outfile, META_SAMPLE_CALLERS, "%d", sampling->callers);
	return 0;
}

static int start_wait_stacks(struct collector *collector, struct scheduler_text sched, GError **err)
{
	struct live_source *live = &collector->live;

	live->wait_stacks = wait_stacks__new(&collector->config->sampling, sched, live->session,
					     &live->source, err);
	outfile__meta(&collector->recorder.outfile, META_WAIT_STACKS, "1");
	return live->wait_stacks ? 0 : -1;
}

static void warn_of_missing_hooks(const struct session *session, GPtrArray *warnings)
{
	uint32_t missing = session__missing_hooks(session);
	bool moves = missing & PERFLEDGER_HOOK_MREMAP_MOVE;
	bool grows = missing & PERFLEDGER_HOOK_MREMAP_GROW;

	if (moves || grows)
		g_ptr_array_add(warnings, g_strdup_printf("mappings that mremap() %s are not recorded, as this kernel was built with that code inlined; build it without LTO to see them",
							  !grows ? "moves" : !moves ? "grows" : "moves or grows"));
}

static void warn_of_unsampled_cpus(const struct event *event, GPtrArray *warnings)
{
	g_autoptr(GArray) cpus = cpus__online(NULL);
	g_autofree char *list = NULL;

	for (guint i = cpus ? cpus->len : 0; i--;)
		if (event__attr(event, cpus__at(cpus, i)))
			g_array_remove_index(cpus, i);
	if (!cpus || !cpus->len)
		return;
	list = cpus__format(cpus);
	g_ptr_array_add(warnings, g_strdup_printf("there are no samples of CPU%s %s, where '%s' does not exist",
						  cpus->len > 1 ? "s" : "", list, event->name));
}

/* The name may be mistyped, so this is said at once, even where warnings wait for the report. */
static void warn_of_absent_cgroups(struct collector *collector, GPtrArray *warnings)
{
	const GPtrArray *paths = collector->config->target.cgroups;

	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];

		if (cgroups__exists(collector->recorder.machine.cgroups, path))
			continue;
		g_ptr_array_add(warnings, g_strdup_printf("there was no cgroup %s at the start, so it counts only once it is created; if that is a surprise, give its path as /proc/PID/cgroup does",
							  path));
		if (!collector->config->on_warning)
			notice("there is no cgroup %s yet; it counts once it is created", path);
	}
}

static void *copy_string(const void *text, void *unused)
{
	return g_strdup(text);
}

static void write_warnings(struct collector *collector)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	const struct collect_config *config = collector->config;
	g_autofree char *text = NULL;

	g_ptr_array_extend(warnings, config->warnings, copy_string, NULL);
	g_ptr_array_extend(warnings, (GPtrArray *)counters__warnings(collector->counters),
			   copy_string, NULL);
	warn_of_missing_hooks(collector->live.session, warnings);
	warn_of_absent_cgroups(collector, warnings);
	if (sampling__is_on(&config->sampling))
		warn_of_unsampled_cpus(config->sampling.event, warnings);
	if (has_stats(config, STATS_WAITS) && !has_stats(config, STATS_THROTTLING))
		g_ptr_array_add(warnings, g_strdup("throttled time is not recorded, as " CGROUP_MOUNT " is not the root of cgroup v2"));
	if (!warnings->len)
		return;

	for (guint i = 0; config->on_warning && i < warnings->len; i++)
		config->on_warning(warnings->pdata[i]);
	g_ptr_array_add(warnings, NULL);
	text = g_strjoinv("\n", (char **)warnings->pdata);
	outfile__meta(&collector->recorder.outfile, META_WARNINGS, "%s", text);
}

static int start(struct collector *collector, GError **err)
{
	struct collect_config *config = collector->config;
	struct recorder *recorder = &collector->recorder;
	struct scheduler_text sched = {};

	if (config->command && workload__prepare(&collector->workload, config->command, err))
		return -1;
	if (has_wait_stacks(config))
		sched = scheduler_text__find();
	raise_limits();
	if (alarms__init(&collector->alarms, &collector->workload, err) ||
	    watch_target(collector, err) || live_source__connect(&collector->live, err) ||
	    choose_counters(collector, err) || open_recorder(collector, err) ||
	    open_session(collector, err) || recorder__start(recorder, err))
		return -1;

	describe_run(collector);
	if (sampling__is_on(&config->sampling) && start_sampling(collector, err))
		return -1;
	if (has_wait_stacks(config) && start_wait_stacks(collector, sched, err))
		return -1;
	write_warnings(collector);

	/* An earlier recording is moved aside only once the command is running. */
	if (alarms__start_timers(&collector->alarms, recorder->machine.start, config->interval,
				 config->duration, err) ||
	    (config->command && workload__start(&collector->workload, err)))
		return -1;
	return outfile__publish(&recorder->outfile, recorder->machine.start, err);
}

static int finish(struct collector *collector, GError **err)
{
	const struct workload *workload = &collector->workload;
	struct recorder *recorder = &collector->recorder;

	if (collector->live.rings)
		rings__enable(collector->live.rings, false);
	if (collector->config->command && !workload->pid)
		outfile__meta(&recorder->outfile, "exit_status", "%d", workload->status);

	/* The counts are committed first, so they are safe even if the wait for helpers is cut short. */
	if (recorder__stop(recorder, err))
		return -1;
	live_source__close(&collector->live);
	if (recorder__finish(recorder, &collector->alarms.signal, err))
		return -1;
	write_cpu_time(collector);
	return 0;
}

/* A command that outlasts the run is told to end, unless the terminal has just done that. */
static int parting_signal(const struct alarms *alarms)
{
	return alarms->from_terminal ? 0 : alarms->signal ?: SIGTERM;
}

int collector__run(struct collect_config *config, struct collect_status *status, GError **err)
{
	struct collector collector = { .config = config };
	int priority = getpriority(PRIO_PROCESS, 0), ret;
	struct rlimit files;
	bool cut_short;

	getrlimit(RLIMIT_NOFILE, &files);
	ret = start(&collector, err);
	while (!ret && !collector.alarms.stop)
		ret = step(&collector, err);
	ret = ret ?: finish(&collector, err);

	live_source__close(&collector.live);
	if (recorder__close(&collector.recorder, ret ? NULL : err))
		ret = -1;
	get_status(&collector.recorder, status);
	counters__free(collector.counters);

	/* Signals are unblocked first, so that a second Ctrl-C ends the wait for the command. */
	cut_short = collector.workload.pid && !collector.alarms.signal;
	alarms__release(&collector.alarms);
	workload__finish(&collector.workload, parting_signal(&collector.alarms));
	status->exit_status = cut_short ? 0 : collector.workload.status;
	status->interrupted = collector.alarms.signal;

	/* The command of a later run would inherit what raise_limits() has set. */
	setpriority(PRIO_PROCESS, 0, priority);
	setrlimit(RLIMIT_NOFILE, &files);
	return ret;
}

bool collect_status__has_losses(const struct collect_status *status)
{
	for (int kind = 0; kind < NR_LOSS_KINDS; kind++)
		if (status->losses[kind])
			return true;
	return false;
}
