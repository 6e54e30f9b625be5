// SPDX-License-Identifier: GPL-2.0
#include "cli/reading.h"
#include "cli/verbs.h"

static const char about[] =
	"Shows the counts in a recording, or in the rotated files of one run, and ends with\n"
	"the balance: totals, idle, unattributed and lost.";

int cmd_report(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("report [OPTION...] [FILE...]", about);
	struct report_options report __clear_report_options = REPORT_OPTIONS_INIT;
	struct recording *rec __close_recording = NULL;

	options__report(opts, &report);
	options__flag(opts, 0, "intervals", &report.intervals, "each interval, instead of totals");
	options__time_range(opts, &report);
	options__thread_filter(opts, &report.filter);
	options__cgroup_filter(opts, &report.filter);
	rec = options__parse_recording(opts, argc, argv, err);
	return rec ? report__print(rec, &report, stdout, err) : -1;
}
