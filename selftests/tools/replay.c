// SPDX-License-Identifier: GPL-2.0
/*
 * Records the events of a replay file (see source/replay.h) as the collector would:
 *
 *   replay FILE OUTPUT all|command|pid|cgroup [PIDS|CGROUPS] [rotate]
 *
 * The first read starts the run, and each later one ends an interval. There is one counter,
 * page-faults. There are waits if a line has some. With "rotate",
 * each interval is a part of its own.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/helper.h"
#include "record/recorder.h"
#include "source/replay.h"
#include "store/counters.h"
#include "symbols/server.h"

static int set_target(struct target *target, char **args, GError **err)
{
	if (!strcmp(args[0], "all")) {
		target->scope = SCOPE_ALL;
		return 0;
	}
	if (!strcmp(args[0], "cgroup")) {
		target->scope = SCOPE_CGROUP;
		return target__add_cgroups(target, args[1], err);
	}
	target->scope = strcmp(args[0], "pid") ? SCOPE_COMMAND : SCOPE_PID;
	return target__add_pids(target, args[1], err);
}

static int run(struct recorder *recorder, struct source *source, bool rotate, GError **err)
{
	int signal = 0;

	if (recorder__start(recorder, err) || outfile__publish(&recorder->outfile, 0, err))
		return -1;
	while (!replay__is_done(source)) {
		if (recorder__resync(recorder, err) || recorder__end_interval(recorder, err))
			return -1;
		if (rotate && !replay__is_done(source) && recorder__rotate(recorder, err))
			return -1;
	}
	return recorder__finish(recorder, &signal, err);
}

static int replay(char **args, bool rotate, struct target *target, GError **err)
{
	struct recorder_config config = {
		.machine = { .target = target, .maps = true },
		.outfile = { .path = args[1], .rotate_ns = rotate },
	};
	g_autoptr(GArray) counters = g_array_new(FALSE, FALSE, sizeof(struct counter));
	struct counter faults = { .event = "page-faults", .group = -1 };
	g_autofree char *text = NULL;
	struct recorder recorder;
	struct source *source;
	int ret;

	if (set_target(target, args + 2, err) || !g_file_get_contents(args[0], &text, NULL, err))
		return -1;
	source = replay__new(text, err);
	if (!source)
		return -1;

	g_array_append_val(counters, faults);
	counters__append_stats(counters, strstr(text, " waits=") ? 1U << STATS_WAITS : 0);
	config.counters = (struct counter *)counters->data;
	config.nr_counters = counters->len;
	config.per_cpu = strstr(text, "# --per-cpu");
	config.machine.samples = source->has_samples;
	ret = recorder__open(&recorder, &config, source, err) ?: run(&recorder, source, rotate, err);
	ret |= recorder__close(&recorder, ret ? NULL : err);
	g_free(recorder.outfile.path);
	replay__free(source);
	return ret;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct target target;

	if (!strcmp(argv[1], SYMBOL_SERVER_VERB))
		return symbol_server__run();
	if (!strcmp(argv[1], READER_VERB))
		return files__serve();

	target__init(&target);
	if (replay(argv + 1, !strcmp(argv[argc - 1], "rotate"), &target, &error))
		fprintf(stderr, "%s\n", error->message);
	target__release(&target);
	return !!error;
}
