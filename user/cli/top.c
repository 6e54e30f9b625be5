// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/error.h"
#include "base/library.h"
#include "cli/metric_options.h"
#include "cli/reading.h"
#include "cli/verbs.h"
#include "views/top/top.h"
#include "views/top/view.h"

#define TOP_FREQUENCY "499"

static const char about[] =
	"Shows the cgroups, processes, threads or functions of the whole machine as they run,\n"
	"or steps through a recording, finished or not. The key ? lists the others.";

struct top_options {
	struct report_options report;
	struct metric_options metrics;
	GPtrArray *events;
	const char *interval, *frequency;
	bool all, cgroups_only, waits, callers;
};

static void declare(struct options *opts, struct top_options *top)
{
	options__keys(opts, TASK_KEYS | CODE_KEYS, &top->report.by,
		      "the rows to start with; keys combine");
	options__string(opts, 's', "sort", "KEY", &top->report.sort, "as for report");
	options__flag(opts, 0, "reverse", &top->report.reverse, "sort the other way");
	options__limit(opts, &top->report.listing,
		       "rows to scroll through (default: " G_STRINGIFY(TOP_ROWS) ")");
	options__thread_filter(opts, &top->report.filter);
	options__cgroup_filter(opts, &top->report.filter);

	options__section(opts, "Counting, without a FILE");
	options__strings(opts, 'e', "event", "EVENT,...", top->events,
			 "count these instead of the default events");
	options__string(opts, 'I', "interval", "MS", &top->interval, "the length of an interval");
	options__flag(opts, 0, "waits", &top->waits, "also the time off a CPU");
	options__string(opts, 'F', "freq", "HZ", &top->frequency,
			"sample too, so that the key f shows functions");
	options__flag(opts, 'g', "callers", &top->callers, "sample the callers too");
	options__flag(opts, 0, "cgroups-only", &top->cgroups_only,
		      "no threads, and fewer reads of the counters");
	options__flag(opts, 'a', "all-cpus", &top->all, NULL);
	metric_options__init(&top->metrics, opts);
}

static void pass_on(GPtrArray *args, const char *option, const GPtrArray *values)
{
	for (guint i = 0; i < values->len; i++) {
		g_ptr_array_add(args, (char *)option);
		g_ptr_array_add(args, values->pdata[i]);
	}
}

static int watch_live(struct top_options *top, GError **err)
{
	g_autoptr(GPtrArray) args = g_ptr_array_new();
	g_autoptr(GError) own = NULL;
	struct input input = {};
	int ret;

	pass_on(args, "--event", top->events);
	pass_on(args, "--metrics", top->metrics.names);
	pass_on(args, "--metric", top->metrics.definitions);
	pass_on(args, "--metrics-file", top->metrics.files);
	if (top->interval) {
		g_ptr_array_add(args, "--interval");
		g_ptr_array_add(args, (char *)top->interval);
	}
	if (top->waits)
		g_ptr_array_add(args, "--waits");
	if (top->cgroups_only)
		g_ptr_array_add(args, "--cgroups-only");
	if (top->callers)
		g_ptr_array_add(args, "-g");
	if (top->frequency || top->callers || top->report.by & CODE_KEYS) {
		g_ptr_array_add(args, "--urgent-names");
		g_ptr_array_add(args, "--freq");
		g_ptr_array_add(args, (char *)(top->frequency ?: TOP_FREQUENCY));
	} else {
		g_ptr_array_add(args, "--no-maps");
	}

	input.live = live__start(cmd_record, args, err);
	if (!input.live)
		return -1;
	ret = top__run(&input, &top->report, NULL, &own);
	input__release(&input);
	/* If both failed, the collector's error is the cause. */
	if (live__stop(input.live, err))
		return -1;
	if (ret)
		g_propagate_error(err, g_steal_pointer(&own));
	return ret;
}

static int run(struct options *opts, struct top_options *top, int argc, char **argv, GError **err)
{
	g_autofree char **paths = options__parse_paths(opts, "the same as FILE", argc, argv, err);
	struct input input = { .paths = paths };
	int ret;

	if (!paths)
		return -1;
	if (*paths && (top->events->len || top->interval || top->cgroups_only || top->frequency ||
		       top->callers))
		return fail_usage(err, "-e, -I, -F, -g and --cgroups-only are for counting live; drop them");
	if (library__load(LIBRARY_NCURSES, err))
		return -1;
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail_usage(err, "top needs a terminal; %s prints the same as text",
				  *paths ? "report --intervals" : "stat -a -I 1000");
	if (!*paths)
		return watch_live(top, err);
	ret = top__run(&input, &top->report, &top->metrics, err);
	input__release(&input);
	return ret;
}

int cmd_top(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("top [OPTION...] [FILE...]", about);
	struct top_options top = { .events = g_ptr_array_new() };
	int ret;

	declare(opts, &top);
	ret = run(opts, &top, argc, argv, err);
	metric_options__release(&top.metrics);
	report_options__clear(&top.report);
	g_ptr_array_unref(top.events);
	return ret;
}
