// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "query/histogram.h"
#include "query/order.h"
#include "views/report/metrics.h"
#include "views/top/keys.h"
#include "views/top/top.h"

/* How often to look for a new interval. */
#define POLL_MS 100

static volatile sig_atomic_t signalled;

static void on_signal(int number)
{
	signalled = true;
}

/* After a hangup isatty() fails, and reading a key would return at once for ever. */
static bool goes_on(struct input *input)
{
	return !signalled && isatty(STDIN_FILENO) && (!input->live || live__is_running(input->live));
}

/* The selection stays with its row, if that is still there. */
static void find_cursor(struct top *top)
{
	const struct tuple *selected = &top->view.level.selected;

	top->screen.cursor = 0;
	for (guint i = 0; i < top->contents->rows->len; i++)
		if (!memcmp(selected, &contents_row_at(top->contents, i)->identity, sizeof(*selected)))
			top->screen.cursor = i;
}

static int read_contents(struct top *top, struct input *input, GError **err)
{
	struct recording *rec = input__get(input, err);
	struct contents *contents;

	/* A collector that fails removes its files. */
	if (!rec)
		return *err ? -1 : fail(err, "the collector's files are gone");
	recording__on_progress(rec, screen__progress, NULL);
	contents = contents__new(&top->view, rec, err);
	input__put(input);
	if (!contents)
		return -1;
	contents__free(top->contents);
	top->contents = contents;
	top->is_stale = false;
	find_cursor(top);
	return 0;
}

static int interact(struct top *top, struct input *input, GError **err)
{
	bool had_key = false;

	while (!top->quits && goes_on(input)) {
		bool is_stale = input__has_changed(input) || top->is_stale;

		if (is_stale && read_contents(top, input, err))
			return -1;
		if (is_stale || had_key)
			screen__draw(&top->screen, &top->view, top->contents);
		had_key = top__take_key(top, POLL_MS);
	}
	return 0;
}

static int show(struct input *input, struct view view, GError **err)
{
	g_autoptr(GArray) above = g_array_new(FALSE, FALSE, sizeof(struct level));
	struct top top = { view, .screen.reveal_sort = true, .above = above, .is_stale = true };
	int ret = screen__open(&top.screen, err) ?: interact(&top, input, err);

	screen__close(&top.screen);
	contents__free(top.contents);
	return ret;
}

static struct recording *wait_for_recording(struct input *input, GError **err)
{
	struct recording *rec = NULL;

	while (goes_on(input) && !(rec = input__get(input, err)) && !*err)
		g_usleep(POLL_MS * 1000);
	return rec;
}

static int check_rows(const struct query *query, const struct report_options *opts,
		      const struct counter_set *counters, GError **err)
{
	struct order order;

	if (query->keys & CODE_KEYS)
		return histogram__check_sort(opts->sort, query->keys, err);
	return query__check(query, err) ?:
	       order__init(&order, opts->sort, opts->reverse, query->keys, counters, opts->derived, err);
}

int top__run(struct input *input, struct report_options *opts,
	     const struct metric_options *wanted, GError **err)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct report_metrics *metrics;
	struct counter_set *counters;
	struct recording *rec;
	struct query query;
	struct view view;
	int ret = -1;

	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		signal(signals[i], on_signal);
	rec = wait_for_recording(input, err);
	if (!rec)
		return *err ? -1 : 0;

	/* The metrics need a copy, since a growing recording is closed after each read. */
	counters = counter_set__new(recording__counters(rec)->counters,
				    recording__counters(rec)->nr_counters);
	metrics = report_metrics__new(opts, counters, recording__meta(rec, META_METRICS), wanted, err);
	query = (struct query){
		rec, recording__whole(rec), &opts->filter, opts->by ?: keys__default(rec, &opts->filter)
	};
	view = (struct view){
		opts, { .keys = query.keys }, opts->sort, opts->reverse,
		.follows = recording__state(rec).still_writing,
	};
	if (metrics && !check_rows(&query, opts, counters, err))
		ret = show(input, view, err);
	report_metrics__free(metrics);
	counter_set__free(counters);
	return ret;
}
