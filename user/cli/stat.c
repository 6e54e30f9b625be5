// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "cli/collect_options.h"
#include "cli/reading.h"
#include "cli/verbs.h"
#include "output/stream.h"
#include "views/report/metrics.h"
#include "views/report/repeats.h"

/* Without -I only totals are shown, so intervals need just keep the collector's memory small. */
#define TOTALS_INTERVAL (60 * NSEC_PER_SEC)
#define REPEAT_MAX	100000

static const char about[] =
	"Counts like record and prints like report, without keeping a file. With -I it\n"
	"prints each interval as it ends.";

struct stat_run {
	struct report_options options;
	struct report *report;
	const char *saved_metrics;
	struct counter_set *counters;
	struct report_metrics *metrics;
	unsigned int repeat;
	const char *path;
	bool append;
	FILE *out;
};

/* An earlier report stays in the file until the counters have been accepted. */
static int open_output(struct stat_run *run, GError **err)
{
	if (run->append && !run->path)
		return fail_usage(err, "--append needs a file; add -o FILE");
	run->out = run->path && strcmp(run->path, "-") ? fopen(run->path, "ae") : stdout;
	return run->out ? 0 : fail(err, "cannot write %s: %s", run->path, g_strerror(errno));
}

static int empty_output(const struct stat_run *run, GError **err)
{
	/* A pipe or a terminal gives EINVAL. */
	if (run->out == stdout || run->append || !ftruncate(fileno(run->out), 0) || errno == EINVAL)
		return 0;
	return fail(err, "cannot write %s: %s", run->path, g_strerror(errno));
}

static int check_counters(const struct counter *counters, unsigned int nr, void *arg, GError **err)
{
	struct stat_run *run = arg;

	/* Each run of a series has the counters of the first. */
	if (run->metrics)
		return 0;
	run->counters = counter_set__new(counters, nr);
	run->metrics = report_metrics__new(&run->options, run->counters, run->saved_metrics, NULL, err);
	if (!run->metrics || report_options__check(&run->options, counters, nr, err))
		return -1;
	return empty_output(run, err);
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

	run->report = report__new(&run->options, run->out);
	config->outfile.on_commit = report__on_commit;
	config->outfile.arg = run->report;
	config->names_are_urgent = run->options.intervals;
	config->on_interval = can_still_print;

	ret = collector__run(config, &status, err);
	report__finish(run->report, &unprinted);
	if (ret)
		return failed_run_status(&status, err);
	if (!unprinted)
		return status.exit_status;
	g_propagate_error(err, g_steal_pointer(&unprinted));
	return failed_run_status(&status, err);
}

static int run_series(struct stat_run *run, struct collect_config *config, GError **err)
{
	struct repeats *repeats = repeats__new(&run->options);
	struct collect_status status = {};
	bool goes_on = true;
	int ret = 0;

	config->outfile.on_commit = repeats__on_commit;
	config->outfile.arg = repeats;
	for (unsigned int number = 1; goes_on && number <= run->repeat; number++) {
		ret = collector__run(config, &status, err);
		goes_on = !ret && !status.exit_status && !status.interrupted;
		if (!ret && !goes_on)
			notice("run %u of %u %s; it is left out, and ends the series", number,
			       run->repeat, status.interrupted ? "was interrupted" : "failed");
		ret = ret ?: repeats__end_run(repeats, goes_on, err);
		goes_on &= !ret;
	}
	ret |= repeats__print(repeats, run->out, ret ? NULL : err);
	repeats__free(repeats);
	return ret ? failed_run_status(&status, err) : status.exit_status;
}

static int check_series(const struct stat_run *run, const struct collect_config *config,
			GError **err)
{
	if (!config->command && !config->duration)
		return fail_usage(err, "-r needs runs that end; give a command or --duration");
	if (run->options.intervals || run->options.by != BY_DEFAULT || run->options.sort)
		return fail_usage(err, "-r shows totals only; for rows, intervals or samples, use 'record --repeat' and then 'diff'");
	return 0;
}

static int start(struct stat_run *run, struct collect_config *config, GError **err)
{
	int ret;

	if ((run->repeat && check_series(run, config, err)) || open_output(run, err))
		return -1;
	run->saved_metrics = config->metrics;
	config->on_counters = check_counters;
	config->arg = run;

	ret = run->repeat ? run_series(run, config, err) : run_stat(run, config, err);
	report_metrics__free(run->metrics);
	counter_set__free(run->counters);
	if (run->out != stdout && fclose(run->out) && !ret)
		return fail(err, "cannot write %s: %s", run->path, g_strerror(errno));
	return ret;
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
	options__uint(opts, 'r', "repeat", "N", &run.repeat, 1, REPEAT_MAX,
		      "run N times, and print the mean and the spread of the totals");
	options__string(opts, 'o', "output", "FILE", &run.path, "print to this file");
	options__flag(opts, 0, "append", &run.append, "keep what the file already has");

	ret = collect_options__parse(&collect, opts, argc, argv, err);
	run.options.intervals = options__given(opts, "interval");
	ret = ret ?: report_options__choose_keys(&run.options,
						 sampling__is_on(&collect.config.sampling), err);
	ret = ret ?: collect_options__sample(&collect, run.options.by & CODE_KEYS, err);
	if (run.options.by & BY_CPU && run.options.by != BY_CPU)
		collect.config.per_cpu = true;
	if (run.options.by & CODE_KEYS && collect.waits && collect.config.sampling.callers)
		run.options.filter.profile = PROFILE_WAITS;
	ret = ret ?: start(&run, &collect.config, err);
	report_options__clear(&run.options);
	return ret;
}
