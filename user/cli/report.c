// SPDX-License-Identifier: GPL-2.0
#include "cli/metric_options.h"
#include "cli/reading.h"
#include "cli/verbs.h"
#include "views/html/html.h"
#include "views/report/metrics.h"

static const char about[] =
	"Shows the counts in a recording, or in a directory of rotated files, and ends with\n"
	"the balance: totals, idle, unattributed and lost. By binary, symbol, symoff or line it\n"
	"shows the samples.";

int cmd_report(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("report [OPTION...] [FILE...]", about);
	struct report_options report __clear_report_options = {};
	struct recording *rec __close_recording = NULL;
	struct metric_options wanted __release_metric_options;
	struct report_metrics *metrics __free_report_metrics = NULL;
	g_autoptr(GPtrArray) events = g_ptr_array_new();

	options__report(opts, &report);
	options__wait_profile(opts, &report.filter);
	options__offer_html(opts);
	options__strings(opts, 'e', "event", "NAME,...", events,
			 "columns only for these events and metrics; globs work");
	options__flag(opts, 0, "intervals", &report.intervals, "each interval, instead of totals");
	options__no_argv(opts, &report);
	options__time_range(opts, &report.filter);
	options__thread_filter(opts, &report.filter);
	options__cgroup_filter(opts, &report.filter);
	options__cpu_filter(opts, &report.filter);
	metric_options__init(&wanted, opts);
	rec = options__parse_recording(opts, &report.filter, argc, argv, err);
	if (!rec || report_options__choose_keys(&report, false, err))
		return -1;
	report.clock |= report.filter.time.kind == RANGE_CLOCK;
	metrics = report_metrics__new(&report, recording__counters(rec),
				      recording__meta(rec, META_METRICS), &wanted, err);
	if (!metrics || report_options__pick(&report, events, recording__counters(rec), err))
		return -1;
	if (report.listing.format == FORMAT_HTML)
		return report__print_html(rec, &report, stdout, err);
	return report__print(rec, &report, stdout, err);
}
