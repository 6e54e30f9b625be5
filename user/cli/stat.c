// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "cli/collect_options.h"
#include "cli/reading.h"
#include "cli/verbs.h"
#include "views/report/metrics.h"

/* Without -I only totals are shown, so intervals need just keep the collector's memory small. */
#define TOTALS_INTERVAL (60 * NSEC_PER_SEC)

static const char about[] =
	"Counts like record and prints like report, without keeping a file. With -I it\n"
	"prints each interval as it ends.";

struct stat_run {
	struct report_options options;
	struct report *report;
	const char *saved_metrics;
	struct counter_set *counters;
	struct report_metrics *metrics;
};

static int check_counters(const struct counter *counters, unsigned int nr, void *arg, GError **err)
{
	struct stat_run *run = arg;

	run->counters = counter_set__new(counters, nr);
	run->metrics = report_metrics__new(&run->options, run->counters, run->saved_metrics, NULL, err);
	return run->metrics ? report_options__check(&run->options, counters, nr, err) : -1;
}

static bool can_still_print(const struct collect_status *status, void *arg)
{
	struct stat_run *run = arg;

	return !report__failed(run->report);
}

static int run_stat(struct stat_run *run, struct collect_config *config, GError **err)
{
	struct collect_status status = {};
	g_autoptr(GError) unprinted = NULL;
	int ret;

	run->report = report__new(&run->options, stdout);
	run->saved_metrics = config->metrics;
	config->outfile.on_commit = report__on_commit;
	config->outfile.arg = run->report;
	config->on_counters = check_counters;
	config->on_interval = can_still_print;
	config->arg = run;

	ret = collector__run(config, &status, err);
	report__finish(run->report, &unprinted);
	report_metrics__free(run->metrics);
	counter_set__free(run->counters);
	if (ret)
		return failed_run_status(&status, err);
	if (!unprinted)
		return status.exit_status;
	g_propagate_error(err, g_steal_pointer(&unprinted));
	return failed_run_status(&status, err);
}

int cmd_stat(int argc, char **argv, GError **err)
{
	struct options *opts __free_options =
		options__new("stat [OPTION...] [[--] COMMAND [ARGUMENT...]]", about);
	struct collect_options collect __release_collect_options;
	struct stat_run run = {};
	int ret;

	collect_options__init(&collect, opts);
	collect.config.interval = TOTALS_INTERVAL;
	options__section(opts, "The report");
	options__report(opts, &run.options);

	ret = collect_options__parse(&collect, opts, argc, argv, err);
	run.options.intervals = options__given(opts, "interval");
	ret = ret ?: report_options__choose_keys(&run.options,
						 sampling__is_on(&collect.config.sampling), err);
	ret = ret ?: collect_options__sample(&collect, run.options.by & CODE_KEYS, err);
	ret = ret ?: run_stat(&run, &collect.config, err);
	report_options__clear(&run.options);
	return ret;
}
