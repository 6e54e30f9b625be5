// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/error.h"
#include "cli/metric_options.h"
#include "cli/reading.h"
#include "cli/verbs.h"
#include "views/export/export.h"
#include "views/report/metrics.h"

static const char about[] =
	"Writes a recording to standard output for another tool: stacks for pprof or a\n"
	"flame graph, counter tracks for Perfetto, or samples as a perf.data file or the text\n"
	"of perf script. Without samples, stacks are cgroups and threads with their counts.";

static void declare(struct options *opts, struct export_options *export)
{
	struct report_options *report = &export->report;

	options__choice(opts, 0, "format", "pprof|folded|trace|perf|script", &export->format,
			"what to write (default: pprof)");
	options__flag(opts, 0, "counts", &export->counts, "stacks of counts, instead of samples");
	options__wait_profile(opts, &report->filter);
	options__flag(opts, 0, "no-callers", &export->no_callers,
		      "samples without their callers, as perf2bolt needs");
	options__string(opts, 'e', "event", "EVENT", &export->event,
			"the weight of a stack: an event, or 'samples'");
	options__keys(opts, TASK_KEYS, &report->by,
		      "what has tracks, or what a folded stack starts with; keys combine");
	options__limit(opts, &report->listing,
		       "the busiest rows to have tracks (default: " G_STRINGIFY(TRACE_ROWS) ")");
	options__flag(opts, 0, "strict", &report->strict, "fail if anything was lost or unmeasured");
	options__no_argv(opts, report);
	options__time_range(opts, &report->filter);
	options__thread_filter(opts, &report->filter);
	options__cgroup_filter(opts, &report->filter);
	options__code_filter(opts, &report->filter);
}

static int check(const struct options *opts, enum export_format format, GError **err)
{
	static const struct {
		const char *option, *formats;
		unsigned int mask;
	} uses[] = {
		{ "counts", "pprof or folded", 1 << EXPORT_PPROF | 1 << EXPORT_FOLDED },
		{ "waits", "pprof or folded", 1 << EXPORT_PPROF | 1 << EXPORT_FOLDED },
		{ "event", "pprof or folded", 1 << EXPORT_PPROF | 1 << EXPORT_FOLDED },
		{ "symbol", "pprof, folded, perf or script", ~(1U << EXPORT_TRACE) },
		{ "binary", "pprof, folded, perf or script", ~(1U << EXPORT_TRACE) },
		{ "no-callers", "perf or script", 1 << EXPORT_PERF | 1 << EXPORT_SCRIPT },
		{ "by", "folded or trace", 1 << EXPORT_FOLDED | 1 << EXPORT_TRACE },
		{ "limit", "trace", 1 << EXPORT_TRACE },
		{ "metrics", "trace", 1 << EXPORT_TRACE },
		{ "metric", "trace", 1 << EXPORT_TRACE },
		{ "metrics-file", "trace", 1 << EXPORT_TRACE },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
		if (options__given(opts, uses[i].option) && !(uses[i].mask & 1 << format))
			return fail_usage(err, "--%s goes only with --format %s", uses[i].option,
					  uses[i].formats);
	if (options__given(opts, "counts") &&
	    (options__given(opts, "symbol") || options__given(opts, "binary")))
		return fail_usage(err, "--symbol and --binary are for samples; drop them or --counts");
	if (options__given(opts, "counts") && options__given(opts, "waits"))
		return fail_usage(err, "--counts and --waits choose different stacks; drop one");
	if (format == EXPORT_PPROF && isatty(STDOUT_FILENO))
		return fail_usage(err, "pprof's format is binary; redirect it: > profile.pb.gz");
	if (format == EXPORT_PERF && isatty(STDOUT_FILENO))
		return fail_usage(err, "perf's format is binary; redirect it: > perf.data");
	return 0;
}

int cmd_export(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("export [OPTION...] [FILE...]", about);
	struct export_options export = {};
	struct report_metrics *metrics __free_report_metrics = NULL;
	struct metric_options wanted __release_metric_options;
	struct recording *rec __close_recording = NULL;
	int ret;

	declare(opts, &export);
	metric_options__init(&wanted, opts);
	rec = options__parse_recording(opts, &export.report.filter, argc, argv, err);
	ret = rec ? check(opts, export.format, err) : -1;
	if (!ret && export.format == EXPORT_TRACE) {
		metrics = report_metrics__new(&export.report, recording__counters(rec),
					      recording__meta(rec, META_METRICS), &wanted, err);
		ret = metrics ? 0 : -1;
	}
	ret = ret ?: export__write(rec, &export, stdout, err);
	report_options__clear(&export.report);
	return ret;
}
