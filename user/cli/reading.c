// SPDX-License-Identifier: GPL-2.0
#include "cli/reading.h"
#include "output/progress.h"
#include "query/histogram.h"
#include "store/writer.h"

static int add_pids(void *filter, const char *text, GError **err)
{
	return filter__add_pids(filter, text, err);
}

static int add_tids(void *filter, const char *text, GError **err)
{
	return filter__add_tids(filter, text, err);
}

static int add_comms(void *filter, const char *text, GError **err)
{
	return filter__add_comms(filter, text, err);
}

static int add_cgroups(void *filter, const char *text, GError **err)
{
	return filter__add_cgroups(filter, text, err);
}

void options__thread_filter(struct options *opts, struct filter *filter)
{
	options__callback(opts, 'p', "pid", "PID,...", add_pids, filter, "only these processes");
	options__callback(opts, 't', "tid", "TID,...", add_tids, filter, "only these threads");
	options__callback(opts, 'c', "comm", "NAME,...", add_comms, filter,
			  "only threads with these names or globs, such as 'kworker*'");
}

void options__cgroup_filter(struct options *opts, struct filter *filter)
{
	options__callback(opts, 'G', "cgroup", "PATH,...", add_cgroups, filter,
			  "only in these cgroups and their descendants; may be globs");
}

static int set_cpus(void *filter, const char *text, GError **err)
{
	return filter__set_cpus(filter, text, err);
}

void options__cpu_filter(struct options *opts, struct filter *filter)
{
	options__callback(opts, 'C', "cpu", "LIST", set_cpus, filter,
			  "only the counts of these CPUs, as in 0-3,8");
}

static int set_time(void *filter, const char *text, GError **err)
{
	return filter__set_time(filter, text, err);
}

void options__time_range(struct options *opts, struct filter *filter)
{
	options__callback(opts, 0, "time", "A,B", set_time, filter,
			  "only these intervals: seconds from the start (2,5.5), the clock (14:03,14:05 or 2026-12-26T14:03:20Z), or 'last 10m'");
}

static int add_symbol(void *filter, const char *text, GError **err)
{
	return filter__add_symbol(filter, text, err);
}

static int add_binary(void *filter, const char *text, GError **err)
{
	return filter__add_binary(filter, text, err);
}

void options__code_filter(struct options *opts, struct filter *filter)
{
	options__callback(opts, 0, "symbol", "NAME", add_symbol, filter,
			  "only the samples in this function, or a glob; may be repeated");
	options__callback(opts, 0, "binary", "NAME", add_binary, filter,
			  "only those in this binary, by name, path, build id or glob");
}

void options__inline(struct options *opts, struct filter *filter)
{
	options__flag(opts, 0, "inline", &filter->splits_inlined,
		      "give inlined functions rows of their own");
}

static int choose_waits(void *filter, const char *text, GError **err)
{
	((struct filter *)filter)->profile = PROFILE_WAITS;
	return 0;
}

void options__wait_profile(struct options *opts, struct filter *filter)
{
	options__callback(opts, 0, "waits", NULL, choose_waits, filter,
			  "the stacks in which threads waited, instead of the samples on a CPU");
}

void options__report(struct options *opts, struct report_options *report)
{
	options__keys(opts, TASK_KEYS | CODE_KEYS | BY_TREE | BY_CPU, &report->by,
		      "what a row is; keys combine, as in comm,symbol (default: cgroup for -a and -G, else process)");
	options__flag(opts, 'A', "no-aggr", &report->each_cpu, "add cpu to the keys");
	options__string(opts, 's', "sort", "KEY", &report->sort,
			"an event, a metric, time (the default), pid, tid, comm or cgroup; of samples also total, symbol or binary");
	options__flag(opts, 0, "reverse", &report->reverse, "sort the other way");
	options__listing(opts, &report->listing);
	options__flag(opts, 0, "clock", &report->clock, "show times by the wall clock too");
	options__fit(opts, &report->listing);
	options__flag(opts, 0, "strict", &report->strict,
		      "fail if anything was lost or unmeasured");
	options__uint(opts, 0, "callers", "LEVELS", &report->callers, 1, MAX_CALLER_DEPTH,
		      "the tree of callers under each row of samples");
	options__uint(opts, 0, "callees", "LEVELS", &report->callees, 1, MAX_CALLER_DEPTH,
		      "the tree of what each row calls; sorts the rows by total");
	options__inline(opts, &report->filter);
	options__code_filter(opts, &report->filter);
	options__flag(opts, 0, "delays", &report->delays,
		      "who kept the rows waiting for a CPU, by cgroup; needs recorded waits");
	options__flag(opts, 0, "wakers", &report->wakers,
		      "what each thread waited for, and who woke it; needs recorded waits");
}

void options__no_argv(struct options *opts, struct report_options *report)
{
	options__flag(opts, 0, "no-argv", &report->no_argv,
		      "leave out programs' arguments; they can hold passwords and other secrets");
}

char **options__parse_paths(struct options *opts, const char *help, int argc, char **argv,
			    GError **err)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	char **operands;

	options__strings(opts, 'i', "input", "FILE", paths, help);
	operands = options__parse(opts, argc, argv, err);
	if (!operands)
		return NULL;
	do {
		g_ptr_array_add(paths, *operands);
	} while (*operands++);
	return (char **)g_ptr_array_steal(paths, NULL);
}

struct recording *options__parse_recording(struct options *opts, const struct filter *filter,
					   int argc, char **argv, GError **err)
{
	g_autofree char **paths = options__parse_paths(opts,
		"the same as FILE (default: " DEFAULT_RECORDING ")", argc, argv, err);
	struct recording *rec = paths ? recording__open_range(paths, &filter->time, err) : NULL;

	if (rec && filter__find_literals(filter, rec, err))
		g_clear_pointer(&rec, recording__close);
	if (rec && options__given(opts, "no-argv"))
		recording__hide_arguments(rec);
	if (rec)
		recording__on_progress(rec, progress__show, "reading");
	return rec;
}
