// SPDX-License-Identifier: GPL-2.0
#include <linux/perfledger.h>

#include "base/cpus.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/collect_options.h"
#include "cli/sample_options.h"
#include "output/stream.h"

#define MIN_INTERVAL_MS 10

static int add_pids(void *target, const char *list, GError **err)
{
	return target__add_pids(target, list, err);
}

static int add_cgroups(void *target, const char *list, GError **err)
{
	return target__add_cgroups(target, list, err);
}

static int add_tids(void *target, const char *list, GError **err)
{
	return target__add_tids(target, list, err);
}

static int add_events(void *data, const char *spec, GError **err)
{
	struct collect_options *collect = data;

	g_ptr_array_add(collect->events, (char *)spec);
	g_ptr_array_add(collect->filters, NULL);
	collect->has_sample_event = collect->config.sampling.event;
	return 0;
}

/* As in perf, a filter belongs to the option before it that names events. */
static int add_filter(void *data, const char *text, GError **err)
{
	struct collect_options *collect = data;
	g_autofree char *stripped = g_strstrip(g_strdup(text));
	g_autofree char *earlier = NULL;
	char **filter;

	if (!*stripped)
		return fail(err, "it is empty; write one such as 'fd == 1'");
	if (collect->config.sampling.event && !collect->has_sample_event)
		filter = &collect->sample_filter;
	else if (collect->filters->len)
		filter = (char **)&collect->filters->pdata[collect->filters->len - 1];
	else
		return fail(err, "put it after the -e that names its tracepoint");
	earlier = *filter;
	*filter = earlier ? g_strdup_printf("(%s) && (%s)", earlier, stripped) : g_strdup(stripped);
	return 0;
}

static int set_cpus(void *data, const char *list, GError **err)
{
	g_autoptr(GArray) present = cpus__present(err);
	GArray **cpus = data;

	if (!present || cpus__set(cpus, list, err))
		return -1;
	for (guint i = 0; i < (*cpus)->len; i++) {
		if (!cpus__has(present, cpus__at(*cpus, i))) {
			g_autofree char *choices = cpus__format(present);

			return fail(err, "there is no CPU %d; choose from %s", cpus__at(*cpus, i), choices);
		}
	}
	return 0;
}

void collect_options__init(struct collect_options *collect, struct options *opts)
{
	struct collect_config *config = &collect->config;

	*collect = (struct collect_options) {
		.config.groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
		.config.warnings = g_ptr_array_new_with_free_func(g_free),
		.config.interval = NSEC_PER_SEC,
		.config.stat_groups = 1U << STATS_TICKS,
		.events = g_ptr_array_new(),
		.filters = g_ptr_array_new_with_free_func(g_free),
	};
	target__init(&config->target);

	options__section(opts, "What to follow (by default, the command and its descendants)");
	options__flag(opts, 'a', "all-cpus", &collect->all, "everything");
	options__callback(opts, 'p', "pid", "PID,...", add_pids, &config->target,
			  "running processes, and what they start from now on");
	options__callback(opts, 't', "tid", "TID,...", add_tids, &config->target,
			  "running threads, without the rest of their processes");
	options__callback(opts, 'G', "cgroup", "PATH,...", add_cgroups, &config->target,
			  "cgroups, and all below them; they need not exist yet");
	options__callback(opts, 'C', "cpu", "LIST", set_cpus, &config->cpus,
			  "only on these CPUs, as in 0-3,8; everything there, unless -p or -G");

	options__section(opts, "Counting");
	options__callback(opts, 'e', "event", "EVENT,...", add_events, collect,
			  "count these instead of the default events");
	options__callback(opts, 0, "filter", "EXPRESSION", add_filter, collect,
			  "only those hits of the tracepoints just named, as in 'fd == 1'");
	options__duration(opts, 'I', "interval", "MS", &config->interval, NSEC_PER_MSEC,
			  "the length of an interval");
	options__duration(opts, 0, "duration", "SECONDS", &config->duration, NSEC_PER_SEC,
			  "stop after this long");
	options__flag(opts, 0, "per-cpu", &config->per_cpu,
		      "keep the counts of each thread and cgroup apart for each CPU");
	options__flag(opts, 0, "irqs", &collect->irqs,
		      "charge interrupts to rows of their own, not to what they interrupt");
	options__flag(opts, 0, "waits", &collect->waits,
		      "also the time off a CPU, who preempted and woke whom, and with -g where");
	options__flag(opts, 0, "cgroups-only", &config->cgroups_only,
		      "no threads or mappings, and fewer reads of the counters");
	options__flag(opts, 0, "no-argv", &config->no_argv,
		      "keep no program's arguments; they can hold passwords and other secrets");
	options__size(opts, 0, "queue-size", "BYTES", &collect->queue_size,
		      "the module's room for records (default 512K for each CPU)");
	options__uint(opts, 0, "table-size", "N", &config->table_size, PERFLEDGER_MIN_TABLE_SIZE,
		      PERFLEDGER_MAX_TABLE_SIZE, "the module's room for threads, on each CPU");
	metric_options__init(&collect->metrics, opts);
	sample_options__declare(opts, &config->sampling);
}

void collect_options__release(struct collect_options *collect)
{
	target__release(&collect->config.target);
	g_ptr_array_unref(collect->config.groups);
	g_ptr_array_unref(collect->config.warnings);
	g_ptr_array_unref(collect->events);
	g_ptr_array_unref(collect->filters);
	g_free(collect->sample_filter);
	g_clear_pointer(&collect->config.cpus, g_array_unref);
	event__free(collect->config.sampling.event);
	metric_options__release(&collect->metrics);
	g_free(collect->config.metrics);
}

/* perf takes -G only with -a, so that pair means the cgroups. */
static int choose_scope(struct collect_options *collect, const struct options *opts, GError **err)
{
	struct collect_config *config = &collect->config;
	struct target *target = &config->target;

	if (target->tids->len && (options__given(opts, "pid") || collect->all || target->cgroups->len))
		return fail_usage(err, "-t does not go with -p, -a or -G; choose one");
	if (target->pids->len && (collect->all || target->cgroups->len))
		return fail_usage(err, "-p does not go with -a or -G; choose one");

	if (target->pids->len)
		target->scope = SCOPE_PID;
	else if (target->cgroups->len)
		target->scope = SCOPE_CGROUP;
	else if (collect->all || config->cpus || (!config->command && options__given(opts, "listen")))
		target->scope = SCOPE_ALL;
	else if (!config->command)
		return fail_usage(err, "there is nothing to follow; give a command, -a, -p or -G");

	if (config->cgroups_only && target->scope != SCOPE_ALL && target->scope != SCOPE_CGROUP)
		return fail_usage(err, "--cgroups-only cannot tell processes apart; use -a or -G");
	return 0;
}

static int check_limits(const struct collect_options *collect, const struct options *opts,
			GError **err)
{
	if (collect->config.interval < MIN_INTERVAL_MS * NSEC_PER_MSEC)
		return fail_usage(err, "-I is in milliseconds, and must be at least %d",
				  MIN_INTERVAL_MS);
	if (options__given(opts, "duration") && !collect->config.duration)
		return fail_usage(err, "--duration must be above 0; leave it out for no end");
	if (options__given(opts, "queue-size") && (collect->queue_size < PERFLEDGER_MIN_QUEUE_SIZE ||
						   collect->queue_size > PERFLEDGER_MAX_QUEUE_SIZE))
		return fail_usage(err, "--queue-size must be from %dK to %dM",
				  PERFLEDGER_MIN_QUEUE_SIZE >> 10, PERFLEDGER_MAX_QUEUE_SIZE >> 20);
	return 0;
}

int collect_options__sample(struct collect_options *collect, bool implied, GError **err)
{
	struct collect_config *config = &collect->config;
	g_autofree char *filter = g_steal_pointer(&collect->sample_filter);
	bool had_event = config->sampling.event;

	if (sample_options__complete(&config->sampling, collect->events, implied, err))
		return -1;
	/* The only event of -e has become the one to sample. */
	if (!had_event && config->sampling.event && collect->filters->len)
		filter = g_strdup(collect->filters->pdata[0]);
	if (filter && event__set_filter(config->sampling.event, filter, err))
		return -1;
	if (!sampling__is_on(&config->sampling))
		return 0;
	if (config->cgroups_only)
		return fail_usage(err, "samples need threads and mappings; drop --cgroups-only");
	config->maps = MAPS_EXEC;
	return 0;
}

int collect_options__parse(struct collect_options *collect, struct options *opts, int argc,
			   char **argv, GError **err)
{
	struct collect_config *config = &collect->config;
	char **command = options__parse_command(opts, argc, argv, err);

	if (!command)
		return -1;
	config->command = *command ? command : NULL;
	if (choose_scope(collect, opts, err) || check_limits(collect, opts, err))
		return -1;
	config->queue_size = collect->queue_size;
	if (collect->waits || options__given(opts, "delays") || options__given(opts, "wakers"))
		config->stat_groups |= 1U << STATS_WAITS;
	if (collect->irqs)
		config->stat_groups |= 1U << STATS_IRQS;
	if (config->cpus && config->stat_groups & 1U << STATS_WAITS)
		return fail_usage(err, "-C does not go with --waits, as a thread waits on no CPU; record with --per-cpu, and give -C to report");

	if (collect_options__sample(collect, false, err))
		return -1;

	config->metrics = metric_options__choose_events(&collect->metrics, collect->events,
							collect->filters, config->groups,
							config->warnings, err);
	config->default_events = !config->groups->len;
	return config->metrics ? 0 : -1;
}

int failed_run_status(const struct collect_status *status, GError **err)
{
	if (!status->exit_status)
		return -1;
	notice("%s", (*err)->message);
	g_clear_error(err);
	return status->exit_status;
}
