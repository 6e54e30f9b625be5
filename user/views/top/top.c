// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "views/report/metrics.h"
#include "views/report/order.h"
#include "views/top/keys.h"
#include "views/top/top.h"

/* How often to look for a new interval. */
#define POLL_MS 100

static volatile sig_atomic_t signalled;

static void on_signal(int number)
{
	signalled = true;
}

/* A terminal that has hung up is a terminal no more, and never waits for a key. */
static bool goes_on(struct source *source)
{
	return !signalled && isatty(STDIN_FILENO) && (!source->live || live__is_running(source->live));
}

/* The selection stays with its row, if that is still there. */
static void find_cursor(struct top *top)
{
	const struct tuple *selected = &top->view.level.selected;

	top->screen.cursor = 0;
	for (guint i = 0; i < top->scene->rows->len; i++)
		if (!memcmp(selected, &scene_row_at(top->scene, i)->identity, sizeof(*selected)))
			top->screen.cursor = i;
}

static int read_scene(struct top *top, struct source *source, GError **err)
{
	struct recording *rec = source__get(source, err);
	struct scene *scene;

	/* A collector that fails takes its files with it. */
	if (!rec)
		return *err ? -1 : fail(err, "the collector's files are gone");
	recording__on_progress(rec, screen__progress, NULL);
	scene = scene__new(&top->view, rec, err);
	source__put(source);
	if (!scene)
		return -1;
	scene__free(top->scene);
	top->scene = scene;
	top->is_stale = false;
	find_cursor(top);
	return 0;
}

static int interact(struct top *top, struct source *source, GError **err)
{
	bool had_key = false;

	while (!top->quits && goes_on(source)) {
		bool is_stale = source__has_changed(source) || top->is_stale;

		if (is_stale && read_scene(top, source, err))
			return -1;
		if (is_stale || had_key)
			screen__draw(&top->screen, &top->view, top->scene);
		had_key = top__take_key(top, POLL_MS);
	}
	return 0;
}

static int show(struct source *source, struct view view, GError **err)
{
	g_autoptr(GArray) above = g_array_new(FALSE, FALSE, sizeof(struct level));
	struct top top = { view, .screen.reveal_sort = true, .above = above, .is_stale = true };
	int ret = screen__open(&top.screen, err) ?: interact(&top, source, err);

	screen__close(&top.screen);
	scene__free(top.scene);
	return ret;
}

static struct recording *wait_for_recording(struct source *source, GError **err)
{
	struct recording *rec = NULL;

	while (goes_on(source) && !(rec = source__get(source, err)) && !*err)
		g_usleep(POLL_MS * 1000);
	return rec;
}

int top__run(struct source *source, struct report_options *opts,
	     const struct metric_options *wanted, GError **err)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct report_metrics *metrics;
	struct counter_set *counters;
	struct recording *rec;
	struct order order;
	struct view view;
	int ret = -1;

	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		signal(signals[i], on_signal);
	rec = wait_for_recording(source, err);
	if (!rec)
		return *err ? -1 : 0;

	/* A copy, since the metrics outlast this sight of the recording. */
	counters = counter_set__new(recording__counters(rec)->counters,
				    recording__counters(rec)->nr_counters);
	metrics = report_metrics__new(opts, counters, recording__meta(rec, META_METRICS), wanted, err);
	view = (struct view){
		opts, { .key = report_options__key(opts, rec) }, opts->sort, opts->reverse,
		.follows = recording__state(rec).still_writing,
	};
	if (metrics && !aggregate__check(rec, view.level.key, &opts->filter, err) &&
	    !order__init(&order, opts, view.level.key, counters, err))
		ret = show(source, view, err);
	report_metrics__free(metrics);
	counter_set__free(counters);
	return ret;
}
