// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glib-unix.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "base/version.h"
#include "collect/alarms.h"
#include "collect/collector.h"
#include "collect/counters.h"
#include "collect/kernel.h"
#include "collect/tracker.h"
#include "metrics/selection.h"
#include "samples/sampler.h"

/* A dump of everything is dear, and a storm that loses records tends to go on. */
#define RESYNC_PAUSE_NS NSEC_PER_SEC

struct collector {
	struct collect_config *config;
	struct workload workload;
	struct alarms alarms;
	struct session *session;
	struct counters *counters;
	struct journal journal;
	struct tracker tracker;
	struct kernel_maps *kernel_maps;
	struct sampler *sampler;	/* NULL unless the run samples */
	guint session_watch;
	bool readable;
	uint64_t interval_start;
	uint64_t last_resync;
};

static uint32_t session_flags(const struct collect_config *config)
{
	return (config->cgroups_only ? 0 : PERFLEDGER_SESSION_THREADS) |
	       (config->maps != MAPS_NONE ? PERFLEDGER_SESSION_EXEC_MAPS : 0) |
	       (sampling__is_on(&config->sampling) ? PERFLEDGER_SESSION_ALL_FILES : 0) |
	       (config->maps == MAPS_ALL ? PERFLEDGER_SESSION_DATA_MAPS : 0);
}

/* If it fails, the CPU stays detached: the next snapshot says for how long, and asks again. */
static void reattach_cpus(struct collector *collector)
{
	GArray *cpus = collector->tracker.chores.detached_cpus;

	for (guint i = 0; i < cpus->len; i++) {
		int cpu = g_array_index(cpus, int, i);

		if (!collector->sampler || !sampler__attach(collector->sampler, cpu))
			counters__attach(collector->counters, collector->session, cpu, NULL);
	}
	g_array_set_size(cpus, 0);
}

static void take_held(struct collector *collector)
{
	if (collector->sampler)
		sampler__take_held(collector->sampler, collector->session);
	files__take_held(collector->tracker.files, collector->session);
}

static int read_records(struct collector *collector, bool snapshot, GError **err)
{
	if (collector->sampler ? sampler__read(collector->sampler, collector->session, snapshot, err) :
				 session__read(collector->session, snapshot, err))
		return -1;
	reattach_cpus(collector);
	take_held(collector);
	if (snapshot)
		tracker__retire(&collector->tracker);
	return 0;
}

static int grant_wishes(struct collector *collector, GError **err)
{
	unsigned int wishes = session__wishes(collector->session);

	if (collector->sampler && sampler__wishes_read(collector->sampler))
		wishes |= WISH_READ;
	return wishes ? read_records(collector, wishes & WISH_SNAPSHOT, err) : 0;
}

/* One process at a time, so that neither the queue nor the held files overflow meanwhile. */
static int dump_maps(struct collector *collector, GError **err)
{
	GArray *pids = collector->tracker.chores.unmapped_pids;

	for (guint i = 0; i < pids->len; i++) {
		if (session__get_maps(collector->session, g_array_index(pids, uint32_t, i), NULL) &&
		    errno != ESRCH)
			journal__lose(&collector->journal, LOSS_PROCESS_MAPS, -1, 1);
		take_held(collector);
		if (grant_wishes(collector, err))
			return -1;
	}
	g_array_set_size(pids, 0);
	if (collector->sampler)
		sampler__maps_dumped(collector->sampler);
	return 0;
}

/* Finds out afresh whatever lost records would have told us of what is still there. */
static int resync(struct collector *collector, GError **err)
{
	struct tracker *tracker = &collector->tracker;
	struct chores *chores = &tracker->chores;
	uint64_t time = clock__now();

	if (chores->lost_cgroups) {
		if (session__get_cgroups(collector->session, err))
			return -1;
		cgroups__sweep(tracker->cgroups, time);
	}
	if (chores->lost_tasks) {
		if (session__get_tasks(collector->session, err))
			return -1;
		tasks__sweep(tracker->tasks, time);
		tracker__adopt_orphans(tracker);
	}
	if (chores->lost_tasks || chores->lost_maps)
		tracker__forget_maps(tracker);

	chores->lost_tasks = false;
	chores->lost_maps = false;
	chores->lost_cgroups = false;
	collector->last_resync = time;
	return 0;
}

static int do_chores(struct collector *collector, GError **err)
{
	const struct chores *chores = &collector->tracker.chores;

	if ((chores->lost_tasks || chores->lost_maps || chores->lost_cgroups) &&
	    (collector->alarms.stop || clock__now() - collector->last_resync >= RESYNC_PAUSE_NS) &&
	    resync(collector, err))
		return -1;
	return dump_maps(collector, err);
}

static bool update_kernel_maps(struct collector *collector)
{
	return collector->config->maps != MAPS_NONE &&
	       kernel_maps__update(collector->kernel_maps, collector->interval_start);
}

static int commit(struct collector *collector, GError **err)
{
	struct tracker *tracker = &collector->tracker;
	uint64_t start = collector->interval_start;
	bool new_modules = update_kernel_maps(collector);

	if (collector->sampler && sampler__close_interval(collector->sampler, new_modules, err))
		return -1;
	books__close_interval(tracker->books);
	tasks__flush(tracker->tasks);
	collector->interval_start = tracker->time;
	return writer__commit(collector->journal.writer, start, tracker->time, err);
}

static void get_status(const struct collector *collector, struct collect_status *status)
{
	const struct tracker *tracker = &collector->tracker;

	status->elapsed = collector->interval_start - tracker->start;
	status->nr_threads = tracker->tasks ? tasks__nr_used(tracker->tasks) : 0;
	status->nr_mappings = tracker->nr_mappings;
	status->nr_samples = collector->sampler ? sampler__nr_samples(collector->sampler) : 0;
	status->nr_parts = collector->journal.part;
	status->path = collector->journal.path;
	memcpy(status->losses, collector->journal.losses, sizeof(status->losses));
}

static int end_interval(struct collector *collector, GError **err)
{
	const struct collect_config *config = collector->config;
	struct collect_status status = {};

	collector->alarms.tick = false;
	if (read_records(collector, true, err) || commit(collector, err))
		return -1;

	get_status(collector, &status);
	if (config->on_interval && !config->on_interval(&status, config->arg))
		collector->alarms.stop = true;

	/* Half an interval ahead, or a tick that is a little early would put it off by one. */
	if (!journal__is_full(&collector->journal, collector->interval_start + config->interval / 2))
		return 0;
	tracker__forget_maps(&collector->tracker);
	if (collector->sampler)
		return sampler__rotate(collector->sampler, collector->interval_start, err);
	return journal__rotate(&collector->journal, collector->interval_start, err);
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
	((struct collector *)data)->readable = true;
	return G_SOURCE_CONTINUE;
}

static int step(struct collector *collector, GError **err)
{
	collector->readable = false;
	g_main_context_iteration(NULL, !session__wishes(collector->session));
	if (collector->readable && session__receive(collector->session, err))
		return -1;
	if (collector->alarms.stop)
		return 0;
	if (collector->alarms.tick ? end_interval(collector, err) : grant_wishes(collector, err))
		return -1;
	return do_chores(collector, err);
}

static void describe_run(struct collector *collector)
{
	static const char * const maps[] = { "none", "exec", "all" };
	const struct collect_config *config = collector->config;
	g_autofree char *target = target__describe(&config->target);
	g_autofree char *run_id = g_uuid_string_random();
	struct journal *journal = &collector->journal;
	uint64_t start = collector->tracker.start;
	struct utsname host;

	uname(&host);
	journal__meta(journal, "run_id", "%s", run_id);
	journal__meta(journal, "version", PERFLEDGER_VERSION);
	journal__meta(journal, "hostname", "%s", host.nodename);
	journal__meta(journal, "kernel", "%s", host.release);
	journal__meta(journal, "arch", "%s", host.machine);
	journal__meta(journal, "nr_cpus", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
	journal__meta(journal, "cgroup_hierarchy", "%u", session__hierarchy(collector->session));
	journal__meta(journal, "target", "%s", target);
	journal__meta(journal, "scope", "%s", target__scope_name(&config->target));
	journal__meta(journal, "mode", config->cgroups_only ? "cgroups" : "threads");
	journal__meta(journal, "maps", "%s", maps[config->maps]);
	journal__meta(journal, "interval_ms", "%" PRIu64, config->interval / NSEC_PER_MSEC);
	journal__meta(journal, "start_monotonic_ns", "%" PRIu64, start);
	journal__meta(journal, "start_realtime_ns", "%" PRIu64,
		      g_get_real_time() * NSEC_PER_USEC - clock__now() + start);
	if (config->metrics)
		journal__meta(journal, META_METRICS, "%s", config->metrics);
	if (config->command) {
		g_autofree char *command = g_strjoinv(" ", config->command);

		journal__meta(journal, "command", "%s", command);
	}
}

/* A storm fills the module's buffers in milliseconds, and files wait to be read as descriptors. */
static void claim_resources(void)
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
	if (target->scope == SCOPE_COMMAND) {
		g_array_set_size(target->pids, 0);
		g_array_append_val(target->pids, child);
	}
	return 0;
}

static int open_session(struct collector *collector, GError **err)
{
	struct collect_config *config = collector->config;
	struct session_params params = {
		.flags = session_flags(config),
		.queue_size = config->queue_size,
		.table_size = config->table_size,
	};
	struct record_handler handler = { tracker__handle, &collector->tracker };
	const struct counter *columns;

	collector->session = session__connect(err);
	if (!collector->session)
		return -1;
	if (config->default_events) {
		if (counters__add_software_defaults(config->groups, err))
			return -1;
		counters__add_hardware_defaults(config->groups);
	}
	config->default_events = false;

	collector->counters = counters__new(config->groups, err);
	if (!collector->counters)
		return -1;
	params.nr_counters = counters__nr(collector->counters);
	columns = counters__columns(collector->counters);
	if (config->on_counters && config->on_counters(columns, params.nr_counters, config->arg, err))
		return -1;
	if (journal__open(&collector->journal, &config->journal, columns, params.nr_counters, err))
		return -1;

	tracker__init(&collector->tracker, &collector->journal, &config->target, params.flags,
		      params.nr_counters);
	collector->kernel_maps = kernel_maps__new(&collector->journal, collector->tracker.files);
	collector->session_watch = g_unix_fd_add(session__fd(collector->session), G_IO_IN,
						 on_readable, collector);
	if (sampling__is_on(&config->sampling)) {
		collector->sampler = sampler__new(&config->sampling, &collector->tracker,
						  &collector->journal, err);
		if (!collector->sampler)
			return -1;
		handler = (struct record_handler){ sampler__handle, collector->sampler };
	}
	return session__open(collector->session, &params, handler, err);
}

/* The hooks are on already, so whatever a dump misses is in the queue. */
static int survey(struct collector *collector, GError **err)
{
	const struct collect_config *config = collector->config;
	const GPtrArray *cgroups = config->target.cgroups;

	if (session__get_cgroups(collector->session, err))
		return -1;
	for (guint i = 0; i < cgroups->len; i++)
		if (!cgroups__exists(collector->tracker.cgroups, cgroups->pdata[i]))
			return fail(err, "there is no cgroup %s; %s", (char *)cgroups->pdata[i],
				    "create it first, or give its path as /proc/PID/cgroup does");

	if (config->cgroups_only || config->target.scope == SCOPE_COMMAND)
		return 0;
	return session__get_tasks(collector->session, err) ?: dump_maps(collector, err);
}

static int start(struct collector *collector, GError **err)
{
	struct collect_config *config = collector->config;
	struct tracker *tracker = &collector->tracker;

	if (config->command && workload__prepare(&collector->workload, config->command, err))
		return -1;
	claim_resources();
	if (alarms__init(&collector->alarms, &collector->workload, err) ||
	    watch_target(collector, err) || open_session(collector, err) ||
	    counters__attach_all(collector->counters, collector->session, err) ||
	    survey(collector, err))
		return -1;

	/* The first snapshot only sets the counters' zero. */
	if (read_records(collector, true, err))
		return -1;
	tracker->start = tracker->time;
	collector->interval_start = tracker->time;
	describe_run(collector);
	if (collector->sampler && sampler__start(collector->sampler, err))
		return -1;

	/* Only once the command runs is an earlier recording moved aside. */
	if (alarms__start_timers(&collector->alarms, tracker->start, config->interval,
				 config->duration, err) ||
	    (config->command && workload__start(&collector->workload, err)))
		return -1;
	return journal__publish(&collector->journal, tracker->start, err);
}

static int finish(struct collector *collector, GError **err)
{
	const struct workload *workload = &collector->workload;

	if (collector->sampler) {
		sampler__stop(collector->sampler);
		if (read_records(collector, false, err))
			return -1;
	}
	/* What was lost up to now is made good first, as no counts may follow the last snapshot. */
	if (do_chores(collector, err) || read_records(collector, true, err))
		return -1;
	g_clear_handle_id(&collector->session_watch, g_source_remove);
	if (collector->config->command && !workload->pid)
		journal__meta(&collector->journal, "exit_status", "%d", workload->status);

	/* Before the wait for files: counts are safe even if that is cut short. */
	if (commit(collector, err))
		return -1;
	g_clear_pointer(&collector->session, session__free);
	files__finish(collector->tracker.files);
	return collector->sampler ? sampler__finish(collector->sampler, &collector->alarms.signal, err) : 0;
}

/* A command that outlasts the run is told to end, unless the terminal has just done that. */
static int parting_signal(const struct alarms *alarms)
{
	return alarms->from_terminal ? 0 : alarms->signal ?: SIGTERM;
}

int collector__run(struct collect_config *config, struct collect_status *status, GError **err)
{
	struct collector collector = { .config = config };
	int ret = start(&collector, err);
	bool cut_short;

	while (!ret && !collector.alarms.stop)
		ret = step(&collector, err);
	ret = ret ?: finish(&collector, err);

	g_clear_handle_id(&collector.session_watch, g_source_remove);
	session__free(collector.session);
	if (journal__close(&collector.journal, ret ? NULL : err))
		ret = -1;
	get_status(&collector, status);
	sampler__free(collector.sampler);
	kernel_maps__free(collector.kernel_maps);
	tracker__release(&collector.tracker);
	counters__free(collector.counters);

	/* With signals as they were, a second Ctrl-C ends the wait for a stubborn command. */
	cut_short = collector.workload.pid && !collector.alarms.signal;
	alarms__release(&collector.alarms);
	workload__finish(&collector.workload, parting_signal(&collector.alarms));
	status->exit_status = cut_short ? 0 : collector.workload.status;
	status->interrupted = collector.alarms.signal;
	return ret;
}

bool collect_status__has_losses(const struct collect_status *status)
{
	for (int kind = 0; kind < NR_LOSS_KINDS; kind++)
		if (status->losses[kind])
			return true;
	return false;
}
