// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "cli/collect_options.h"
#include "cli/listen_options.h"
#include "cli/verbs.h"
#include "output/progress.h"
#include "output/stream.h"
#include "views/diff/runs.h"

static int parse_rotate(void *data, const char *text, GError **err)
{
	struct outfile_config *outfile = data;

	return size_or_duration__parse(text, &outfile->rotate_bytes, &outfile->rotate_ns, err);
}

static char *describe(const struct collect_status *status)
{
	GString *text = g_string_new(NULL);
	const char *separator = "; lost: ";

	g_string_printf(text, "%.1f s", (double)status->elapsed / NSEC_PER_SEC);
	if (status->path)
		g_string_append_printf(text, ", %" PRIu64 " threads, %" PRIu64 " mappings",
				       status->nr_threads, status->nr_mappings);
	if (status->nr_samples)
		g_string_append_printf(text, ", %" PRIu64 " samples", status->nr_samples);
	for (int kind = 0; kind < NR_LOSS_KINDS; kind++) {
		if (!status->losses[kind])
			continue;
		g_string_append_printf(text, "%s%" PRIu64 " %s", separator, status->losses[kind],
				       loss_kind_names[kind]);
		separator = ", ";
	}
	return g_string_free(text, FALSE);
}

static bool show_progress(const struct collect_status *status, void *arg)
{
	g_autofree char *text = describe(status);
	struct stat file = {};

	if (status->path)
		stat(status->path, &file);
	/* A narrow terminal cuts the line before it says what was lost. */
	status_line__show("recording%s: %s; %.1f MiB; Ctrl-C stops",
			  collect_status__has_losses(status) ? ", WITH LOSSES" : "", text,
			  file.st_size / 1048576.0);
	return true;
}

static void show_summary(const struct collect_status *status)
{
	g_autofree char *text = describe(status);

	if (!status->path)
		notice("stopped serving: %s", text);
	else if (status->nr_parts > 1)
		notice("wrote %u parts, the last %s: %s", status->nr_parts, status->path, text);
	else
		notice("wrote %s: %s", status->path, text);

	for (int kind = 0; kind < NR_LOSS_KINDS; kind++)
		if (status->losses[kind])
			notice("to avoid losing %s, %s", loss_kind_names[kind], loss_kind_cures[kind]);
}

static void show_warning(const char *warning)
{
	notice("warning: %s", warning);
}

struct record_options {
	bool data, no_maps, strict, quiet;
	unsigned int repeat;
};

static void declare(struct options *opts, struct record_options *record,
		    struct outfile_config *outfile)
{
	options__section(opts, "The recording");
	options__string(opts, 'o', "output", "FILE", &outfile->path,
			"default " DEFAULT_RECORDING "; one that exists becomes FILE.old");
	options__flag(opts, 'd', "data", &record->data, "data mappings too");
	options__flag(opts, 0, "no-maps", &record->no_maps, "no mappings");
	options__callback(opts, 0, "rotate", "SIZE|TIME", parse_rotate, outfile,
			  "start a new file, FILE-STAMP.db, after 100M or 1h, say");
	options__uint(opts, 0, "keep", "N", &outfile->keep, 1, 1000000,
		      "remove all but the last N rotated files");
	options__uint(opts, 0, "repeat", "N", &record->repeat, 1, RUNS_MAX,
		      "N runs for diff, into FILE-1.db to FILE-N.db");
	options__flag(opts, 0, "strict", &record->strict, "fail if anything was lost or unmeasured");
	options__flag(opts, 'q', "quiet", &record->quiet, "print nothing but errors and losses");
}

static int apply(const struct record_options *record, struct collect_config *config, GError **err)
{
	const struct outfile_config *outfile = &config->outfile;
	bool no_maps = record->no_maps || config->cgroups_only;

	if (record->data && no_maps)
		return fail_usage(err, "-d does not go with --no-maps or --cgroups-only; drop one");
	if (no_maps && sampling__is_on(&config->sampling))
		return fail_usage(err, "samples are named from mappings; drop --no-maps");
	if (outfile->keep && !outfile->rotate_bytes && !outfile->rotate_ns)
		return fail_usage(err, "--keep counts rotated files; add --rotate");
	if (record->repeat && !config->command && !config->duration)
		return fail_usage(err, "--repeat needs runs that end; give a command or --duration");

	config->maps = no_maps ? MAPS_NONE : record->data ? MAPS_ALL : MAPS_EXEC;
	/* A command has the terminal to itself. */
	if (!record->quiet && !config->command && isatty(STDERR_FILENO))
		config->on_interval = show_progress;
	return 0;
}

static int record_once(const struct record_options *record, struct collect_config *config,
		       bool *interrupted, GError **err)
{
	struct collect_status status = {};
	bool lost;
	int ret;

	config->on_warning = show_warning;
	ret = collector__run(config, &status, err);
	lost = collect_status__has_losses(&status);
	status_line__clear();
	if (!ret && (lost || !record->quiet))
		show_summary(&status);
	g_free(status.path);
	*interrupted = status.interrupted;

	if (ret)
		return failed_run_status(&status, err);
	if (!status.exit_status && record->strict && lost)
		return fail(err, "--strict: something was lost or unmeasured; the report says what");
	return status.exit_status;
}

static char *path_of_run(const char *path, unsigned int number)
{
	g_autofree char *tag = g_strdup_printf("%u", number);

	return output__tagged_path(path, tag);
}

/* FILE-*.db would take them for runs of this series. */
static void mention_leftovers(const char *path, unsigned int first)
{
	for (unsigned int number = first; number <= RUNS_MAX; number++) {
		g_autofree char *other = path_of_run(path, number);

		if (!access(other, F_OK))
			notice("%s is from an earlier series; keep it out of a diff", other);
	}
}

static int record_series(const struct record_options *record, struct collect_config *config,
			 GError **err)
{
	const char *path = config->outfile.path;
	bool interrupted = false;
	struct output_lock *lock;
	unsigned int done = 0;
	int ret = 0;

	lock = output_lock__take(path, true, err);
	if (!lock)
		return -1;
	while (done < record->repeat && !ret && !interrupted) {
		g_autofree char *numbered = path_of_run(path, ++done);

		config->outfile.path = numbered;
		ret = record_once(record, config, &interrupted, err);
		config->outfile.path = path;
		if (ret > 0 || interrupted)
			notice("run %u of %u %s and ends the series; keep it out of a diff", done,
			       record->repeat, interrupted ? "was interrupted" : "failed");
	}
	output_lock__release(lock);
	if (ret >= 0)
		mention_leftovers(path, done + 1);
	return ret;
}

int cmd_record(int argc, char **argv, GError **err)
{
	struct options *opts __free_options =
		options__new("record [OPTION...] [[--] COMMAND [ARGUMENT...]]",
			     "Records counts for each thread and cgroup, and mappings with build ids.");
	struct collect_options collect __release_collect_options;
	struct listen_options listen __release_listen_options;
	struct record_options record = {};
	bool interrupted;

	collect_options__init(&collect, opts);
	collect.config.outfile.path = DEFAULT_RECORDING;
	declare(opts, &record, &collect.config.outfile);
	/* For top, which shows functions while this runs. */
	options__flag(opts, 0, "urgent-names", &collect.config.names_are_urgent, NULL);
	listen_options__init(&listen, opts);
	if (collect_options__parse(&collect, opts, argc, argv, err) ||
	    apply(&record, &collect.config, err) ||
	    listen_options__start(&listen, opts, &collect.config, err))
		return -1;
	if (listen.server && !record.quiet)
		notice("serving %s", server__url(listen.server));
	if (record.repeat)
		return record_series(&record, &collect.config, err);
	return record_once(&record, &collect.config, &interrupted, err);
}
