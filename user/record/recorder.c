// SPDX-License-Identifier: GPL-2.0
/* Decides what to request from the source, and when. handler.c has what happens to each event. */
#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "output/stream.h"
#include "record/recorder.h"

/* A full resync is expensive, and a storm that loses events tends to go on. */
#define RESYNC_PAUSE_NS	NSEC_PER_SEC
#define SLOW_SYMBOLS_S	3
/* How long the end of an interval waits for its last stacks. Later ones go to the next interval. */
#define LATE_STACKS_MS	250
/* The machine is full if its idle time is less than a quarter of one CPU. */
#define SPARE_CPU_DIVISOR 4

static int read_events(struct recorder *recorder, bool snapshot, GError **err)
{
	const struct recorder_config *config = &recorder->config;
	GArray *cpus = recorder->detached_cpus;

	if (source__read(recorder->source, snapshot, err))
		return -1;
	for (guint i = 0; config->attach_cpu && i < cpus->len; i++)
		config->attach_cpu(config->arg, g_array_index(cpus, int, i));
	g_array_set_size(cpus, 0);
	files__take(recorder->machine.files, recorder->source);
	if (recorder->unwinder)
		unwinder__resume(recorder->unwinder);
	if (snapshot)
		machine__retire(&recorder->machine);
	return 0;
}

int recorder__handle_wakeups(struct recorder *recorder, GError **err)
{
	unsigned int wakeups = source__wakeups(recorder->source);

	return wakeups ? read_events(recorder, wakeups & WAKEUP_SNAPSHOT, err) : 0;
}

/* One process at a time, so that neither the queue nor the held files overflow meanwhile. */
static int dump_maps(struct recorder *recorder, GError **err)
{
	GArray *pids = recorder->machine.unmapped_pids;

	for (guint i = 0; i < pids->len; i++) {
		if (source__dump(recorder->source, DUMP_MAPS, g_array_index(pids, uint32_t, i), NULL) &&
		    errno != ESRCH)
			outfile__lose(&recorder->outfile, LOSS_PROCESS_MAPS, -1, 1);
		files__take(recorder->machine.files, recorder->source);
		if (recorder__handle_wakeups(recorder, err))
			return -1;
	}
	g_array_set_size(pids, 0);
	recorder__process_deferred(recorder);
	if (recorder->unwinder)
		unwinder__resume(recorder->unwinder);
	return 0;
}

static int resync(struct recorder *recorder, uint64_t pause, GError **err)
{
	if (machine__is_stale(&recorder->machine)) {
		uint64_t now = source__now(recorder->source);

		if (now - recorder->last_resync >= pause) {
			recorder->last_resync = now;
			if (machine__resync(&recorder->machine, recorder->source, err))
				return -1;
		}
	}
	return dump_maps(recorder, err);
}

int recorder__resync(struct recorder *recorder, GError **err)
{
	return resync(recorder, RESYNC_PAUSE_NS, err);
}

/* The module's hooks are on already, so whatever a dump misses is in the queue. */
static int dump_machine(struct recorder *recorder, GError **err)
{
	const struct target *target = recorder->config.machine.target;

	if (source__dump(recorder->source, DUMP_CGROUPS, 0, err))
		return -1;
	if (recorder->config.cgroups_only || target->scope == SCOPE_COMMAND)
		return 0;
	if (source__dump(recorder->source, DUMP_TASKS, 0, err))
		return -1;
	threads__link_found(recorder->machine.threads);
	return dump_maps(recorder, err);
}

int recorder__start(struct recorder *recorder, GError **err)
{
	/* The counts of the first snapshot are dropped, since machine.start is not set yet. */
	if (dump_machine(recorder, err) || read_events(recorder, true, err))
		return -1;
	if (recorder->config.throttling)
		recorder->throttling = throttling__new();
	db_export__start(&recorder->db);
	recorder->machine.start = recorder->machine.time;
	recorder->interval_start = recorder->machine.time;
	return 0;
}

static gboolean set_flag(void *flag)
{
	*(bool *)flag = true;
	return G_SOURCE_CONTINUE;
}

/* The wait ends as soon as the source wants to be read, since its buffers must not overflow. */
static void wait_for_stacks(struct recorder *recorder)
{
	bool is_late = false;
	guint timer = g_timeout_add(LATE_STACKS_MS, set_flag, &is_late);

	while (unwinder__is_busy(recorder->unwinder) && !is_late && !source__wakeups(recorder->source))
		g_main_context_iteration(NULL, TRUE);
	g_source_remove(timer);
}

/*
 * Lookups must not take CPU time from the workload. Idle priority cannot ensure that, since it
 * counts only within a cgroup, so on a full machine they wait. A finished part cannot wait for ever.
 */
static void pace_symbolizer(struct recorder *recorder)
{
	uint64_t length = recorder->machine.time - recorder->interval_start;
	bool has_room = recorder->idle_time >= length / SPARE_CPU_DIVISOR;

	if (recorder->config.names_are_urgent || (!has_room && recorder->outfile.waiting.length))
		symbolizer__set_pace(recorder->symbolizer, PACE_NORMAL);
	else
		symbolizer__set_pace(recorder->symbolizer, has_room ? PACE_IDLE : PACE_WAIT);
	recorder->idle_time = 0;
}

int recorder__end_interval(struct recorder *recorder, GError **err)
{
	struct outfile *outfile = &recorder->outfile;
	uint64_t start = recorder->interval_start;

	if (read_events(recorder, true, err))
		return -1;
	source__poll(recorder->source, recorder->kernel_maps_part != outfile->part);
	recorder->kernel_maps_part = outfile->part;

	if (outfile__close_finished(outfile, err))
		return -1;
	if (recorder->profile) {
		wait_for_stacks(recorder);
		pace_symbolizer(recorder);
		profile_builder__end_interval(recorder->profile);
		dsos__release_containers(recorder->machine.dsos);
	}
	idle_threads__end_interval(recorder->idle, recorder->machine.time - start);
	wait_causes__write(recorder->causes);
	if (recorder->throttling)
		throttling__end_interval(recorder->throttling, recorder->machine.cgroups,
					 recorder->counts);
	counts__end_interval(recorder->counts);
	db_export__flush(&recorder->db);
	recorder->interval_start = recorder->machine.time;
	if (recorder->source->ops->wall_offset)
		writer__set_clock_offset(outfile->writer, recorder->source->ops->wall_offset());
	return writer__commit(outfile->writer, start, recorder->machine.time, err);
}

static void start_profile(struct recorder *recorder)
{
	if (recorder->symbolizer)
		recorder->profile = profile_builder__new(recorder->outfile.writer, recorder->symbolizer,
							 recorder->unwinder, recorder->machine.dsos);
}

int recorder__rotate(struct recorder *recorder, GError **err)
{
	/* Each part stands alone, so it needs the mappings that exist at its start. */
	machine__request_all_maps(&recorder->machine);
	if (recorder->profile)
		profile_builder__retry_unnamed(recorder->profile);
	if (outfile__rotate(&recorder->outfile, recorder->interval_start,
			    g_steal_pointer(&recorder->profile), err))
		return -1;
	start_profile(recorder);
	return 0;
}

/* This takes more privileges than the rest, and a failure must not cost the last interval. */
static void dump_wait_stacks(struct recorder *recorder)
{
	g_autoptr(GError) err = NULL;

	if (!source__dump(recorder->source, DUMP_WAIT_STACKS, 0, &err))
		return;
	notice("the threads that are still waiting have no stacks: %s", err->message);
	outfile__lose(&recorder->outfile, LOSS_WAIT_STACKS, -1, 1);
}

int recorder__stop(struct recorder *recorder, GError **err)
{
	/* The last samples may be of processes whose mappings have yet to be dumped. */
	if (recorder->profile && read_events(recorder, false, err))
		return -1;
	/* Resync first, since no counts may follow the last snapshot. */
	if (resync(recorder, 0, err))
		return -1;
	if (recorder->config.wait_stacks)
		dump_wait_stacks(recorder);
	return recorder__end_interval(recorder, err);
}

/* The signal that ended the run may come twice, as from timeout(1), so early ones do not count. */
static void wait_for_symbols(struct symbolizer *symbolizer, int *signal)
{
	bool is_slow = false;
	guint timer = g_timeout_add_seconds(SLOW_SYMBOLS_S, set_flag, &is_slow);
	int first;

	while (symbolizer__is_busy(symbolizer) && !is_slow)
		g_main_context_iteration(NULL, TRUE);
	g_source_remove(timer);
	if (!symbolizer__is_busy(symbolizer))
		return;

	if (isatty(STDERR_FILENO))
		notice("still reading symbols; Ctrl-C leaves the rest of the samples unnamed");
	first = *signal;
	*signal = 0;
	while (symbolizer__is_busy(symbolizer) && !*signal)
		g_main_context_iteration(NULL, TRUE);
	*signal = first ?: *signal;
}

int recorder__finish(struct recorder *recorder, int *signal, GError **err)
{
	files__finish(recorder->machine.files);
	if (!recorder->profile)
		return 0;

	recorder__process_deferred(recorder);
	unwinder__resume(recorder->unwinder);
	while (unwinder__is_busy(recorder->unwinder))
		g_main_context_iteration(NULL, TRUE);
	db_export__flush(&recorder->db);
	profile_builder__end_interval(recorder->profile);
	profile_builder__retry_unnamed(recorder->profile);
	symbolizer__set_pace(recorder->symbolizer, PACE_NORMAL);
	wait_for_symbols(recorder->symbolizer, signal);
	return outfile__close_finished(&recorder->outfile, err);
}

static void on_file_done(struct machine_listener *listener)
{
	struct recorder *recorder = (struct recorder *)listener;

	if (recorder->symbolizer)
		symbolizer__resume(recorder->symbolizer);
	if (recorder->unwinder)
		unwinder__resume(recorder->unwinder);
	if (recorder->machine.moved_text)
		moved_text__resume(recorder->machine.moved_text);
}

G_STATIC_ASSERT(offsetof(struct recorder, db.listener) == 0);

int recorder__open(struct recorder *recorder, const struct recorder_config *config,
		   struct source *source, GError **err)
{
	*recorder = (struct recorder){ .config = *config, .source = source };
	db_export__init(&recorder->db, &recorder->machine, &recorder->outfile);
	recorder->db.listener.file_done = on_file_done;
	recorder->config.outfile.has_samples = config->machine.samples;
	if (outfile__open(&recorder->outfile, &recorder->config.outfile, config->counters,
			  config->nr_counters, err))
		return -1;
	recorder->counts = counts__new(&recorder->outfile, config->counters, config->nr_counters,
				       config->per_cpu);
	recorder->db.listener.nr_thread_values = counts__nr_plain_values(recorder->counts);
	if (machine__init(&recorder->machine, &config->machine, &recorder->db.listener, err))
		return -1;

	recorder->irqs = irq_rows__new(&recorder->outfile, recorder->counts,
				       config->cgroups_only ? NULL : recorder->machine.threads);
	outfile__meta(&recorder->outfile, META_PER_CPU, config->per_cpu ? "tasks" : "totals");
	recorder->idle = idle_threads__new(&recorder->outfile, recorder->counts);
	recorder->causes = wait_causes__new(&recorder->outfile);
	recorder->detached_cpus = g_array_new(FALSE, FALSE, sizeof(int));
	if (config->machine.samples) {
		recorder->symbolizer = symbolizer__new(copies__fd(recorder->machine.copies));
		recorder->unwinder = unwinder__new(&recorder->machine);
		symbolizer__set_pace(recorder->symbolizer, PACE_WAIT);
		start_profile(recorder);
	}
	source->handler = (struct event_handler){ recorder__process_event, recorder };
	return 0;
}

int recorder__close(struct recorder *recorder, GError **err)
{
	int ret;

	/* Profiles use their writer, the helpers and the machine's dsos, so they go first. */
	g_clear_pointer(&recorder->profile, profile_builder__free);
	ret = outfile__close(&recorder->outfile, err);
	g_clear_pointer(&recorder->unwinder, unwinder__free);
	g_clear_pointer(&recorder->symbolizer, symbolizer__free);
	machine__exit(&recorder->machine);
	g_queue_clear_full(&recorder->deferred, g_free);
	g_clear_pointer(&recorder->detached_cpus, g_array_unref);
	g_clear_pointer(&recorder->causes, wait_causes__free);
	g_clear_pointer(&recorder->idle, idle_threads__free);
	g_clear_pointer(&recorder->throttling, throttling__free);
	g_clear_pointer(&recorder->irqs, irq_rows__free);
	g_clear_pointer(&recorder->counts, counts__free);
	return ret;
}
