// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/reading.h"
#include "output/progress.h"
#include "store/writer.h"
#include "views/report/hotspots.h"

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
			  "only with these names");
}

void options__cgroup_filter(struct options *opts, struct filter *filter)
{
	options__callback(opts, 'G', "cgroup", "PATH,...", add_cgroups, filter,
			  "only in these cgroups and their descendants");
}

static int set_time_range(void *data, const char *text, GError **err)
{
	g_auto(GStrv) ends = g_strsplit(text, ",", -1);
	struct report_options *report = data;

	if (g_strv_length(ends) != 2)
		return fail(err, "'%s' is not a range in seconds, such as 2,5.5 or 1m, or ,30",
			    text);
	report->from = 0;
	report->to = 0;
	if ((*g_strstrip(ends[0]) && duration__parse(ends[0], NSEC_PER_SEC, &report->from, err)) ||
	    (*g_strstrip(ends[1]) && duration__parse(ends[1], NSEC_PER_SEC, &report->to, err)))
		return -1;
	if (*ends[1] && report->to <= report->from)
		return fail(err, "'%s' does not end after it starts", text);
	return 0;
}

void options__time_range(struct options *opts, struct report_options *report)
{
	options__callback(opts, 0, "time", "A,B", set_time_range, report,
			  "only the intervals between these seconds from the start");
}

static int add_name(void *data, const char *text, GError **err)
{
	GPtrArray **names = data;

	*names = *names ?: g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(*names, text__to_utf8(text));
	return 0;
}

void options__report(struct options *opts, struct report_options *report)
{
	options__choice(opts, 0, "by", "cgroup|thread|process|comm|binary|symbol|symoff|line",
			&report->by, "what a row is (default: cgroup for -a and -G, else process)");
	options__string(opts, 's', "sort", "KEY", &report->sort,
			"an event, a metric, time (the default), pid, tid, comm or cgroup; of samples: total, symbol or binary");
	options__flag(opts, 0, "reverse", &report->reverse, "sort the other way");
	options__listing(opts, &report->listing);
	options__flag(opts, 0, "strict", &report->strict,
		      "fail if anything was lost or unmeasured");
	options__uint(opts, 0, "callers", "LEVELS", &report->callers, 1, MAX_CALLER_DEPTH,
		      "the tree of callers under each row of samples");
	options__callback(opts, 0, "symbol", "NAME", add_name, &report->symbols,
			  "only the samples in this function; may be repeated");
	options__callback(opts, 0, "binary", "NAME", add_name, &report->binaries,
			  "only those in this binary, by name, path or build id");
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

struct recording *options__parse_recording(struct options *opts, int argc, char **argv,
					   GError **err)
{
	g_autofree char **paths = options__parse_paths(opts,
		"the same as FILE (default: " DEFAULT_RECORDING ")", argc, argv, err);
	struct recording *rec = paths ? recording__open(paths, err) : NULL;

	if (rec)
		recording__on_progress(rec, progress__show, "reading");
	return rec;
}
