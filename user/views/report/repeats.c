// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/error.h"
#include "query/caveats.h"
#include "views/report/repeats.h"

/* An event or a metric. */
struct measure {
	char *name;
	const char *unit;
	GArray *values;		/* a double for each run; NaN if it was not counted */
	bool estimated;
};

struct repeats {
	const struct report_options *opts;
	GPtrArray *measures;
	GPtrArray *caveats;	/* sentences */
	unsigned int nr_runs, nr_caveats;	/* of the runs that were kept */
	bool lost, latest_lost;
	GError *error;
};

static void free_measure(void *data)
{
	struct measure *measure = data;

	g_array_unref(measure->values);
	g_free(measure->name);
	g_free(measure);
}

struct repeats *repeats__new(const struct report_options *opts)
{
	struct repeats *repeats = g_new0(struct repeats, 1);

	repeats->opts = opts;
	repeats->measures = g_ptr_array_new_with_free_func(free_measure);
	repeats->caveats = g_ptr_array_new_with_free_func(g_free);
	return repeats;
}

void repeats__free(struct repeats *repeats)
{
	g_ptr_array_unref(repeats->measures);
	g_ptr_array_unref(repeats->caveats);
	g_clear_error(&repeats->error);
	g_free(repeats);
}

/* Every run has the same measures, in the same order. */
static void add_value(struct repeats *repeats, guint index, const char *name, const char *unit,
		      double value, bool estimated)
{
	struct measure *measure;

	if (index == repeats->measures->len) {
		measure = g_new0(struct measure, 1);
		measure->name = g_strdup(name);
		measure->unit = g_intern_string(unit);
		measure->values = g_array_new(FALSE, FALSE, sizeof(double));
		g_ptr_array_add(repeats->measures, measure);
	}
	measure = repeats->measures->pdata[index];
	g_array_append_val(measure->values, value);
	measure->estimated |= estimated;
}

static void add_totals(struct repeats *repeats, const struct row_counts *counts)
{
	const GPtrArray *metrics = repeats->opts->derived;
	guint index = 0;

	add_value(repeats, index++, "elapsed", "ms", counts->duration / 1e6, false);
	for (unsigned int i = 0; i < counts->counters->nr_events; i++) {
		const struct recorded_event *event = &counts->counters->events[i];
		struct estimate estimate = recorded_event__estimate(event, counts->values);

		add_value(repeats, index++, event->name, event->is_time ? "ms" : NULL,
			  estimate.counted ? estimate.count / (event->is_time ? 1e6 : 1) : NAN,
			  estimate.counted && estimate.scale != 1);
	}
	for (guint i = 0; metrics && i < metrics->len; i++) {
		const struct derived *metric = metrics->pdata[i];

		add_value(repeats, index++, metric->name, metric->unit,
			  metric->compute(metric, counts),
			  derived__has_mark(metric, counts, MARK_ESTIMATE));
	}
}

void repeats__on_commit(struct recording *rec, uint64_t interval, bool last, void *arg)
{
	struct caveats caveats __release_caveats = {};
	struct span span = recording__whole(rec);
	g_autofree struct balance *balance = NULL;
	struct repeats *repeats = arg;

	if (!last)
		return;
	balance = balance__read(rec, span, &repeats->error);
	if (!balance || caveats__init(&caveats, rec, span, balance, &repeats->error))
		return;
	add_totals(repeats, &(struct row_counts){
		.counters = recording__counters(rec),
		.values = balance__line(balance, BALANCE_ROWS),
		.duration = recording__duration(rec, span),
	});

	repeats->latest_lost = caveats.any;
	for (guint i = 0; i < caveats.lines->len; i++) {
		const char *line = caveats.lines->pdata[i];

		if (!g_str_has_prefix(line, "warning: "))
			g_ptr_array_add(repeats->caveats,
					g_strdup_printf("run %u: %s", repeats->nr_runs + 1, line));
		else if (!repeats->nr_runs)
			g_ptr_array_add(repeats->caveats, g_strdup(line));
	}
}

int repeats__end_run(struct repeats *repeats, bool keep, GError **err)
{
	if (repeats->error) {
		g_propagate_error(err, g_steal_pointer(&repeats->error));
		return -1;
	}
	if (keep) {
		repeats->nr_runs++;
		repeats->nr_caveats = repeats->caveats->len;
		repeats->lost |= repeats->latest_lost;
	}
	return 0;
}

static void print_measure(const struct repeats *repeats, const struct measure *measure,
			  struct listing *listing)
{
	struct json_object *values = json_object_new_array();
	double mean = 0, squares = 0, min = NAN, max = NAN, deviation;
	unsigned int nr = 0;

	/* Welford's method. */
	for (guint i = 0; i < MIN(repeats->nr_runs, measure->values->len); i++) {
		double value = g_array_index(measure->values, double, i), distance = value - mean;

		json_object_array_add(values, isfinite(value) ? json_object_new_double(value) : NULL);
		if (!isfinite(value))
			continue;
		mean += distance / ++nr;
		squares += distance * (value - mean);
		min = fmin(min, value);
		max = fmax(max, value);
	}
	deviation = nr > 1 ? sqrt(squares / (nr - 1)) : NAN;

	listing__text(listing, measure->name);
	listing__real(listing, nr ? mean : NAN);
	listing__text(listing, measure->unit ?: "");
	listing__real(listing, deviation ? deviation / sqrt(nr) / fabs(mean) : 0);
	listing__real(listing, deviation);
	listing__real(listing, min);
	listing__real(listing, max);
	listing__uint(listing, nr);
	if (measure->estimated || listing__format(listing) != FORMAT_TABLE)
		listing__bool(listing, measure->estimated);
	else
		listing__absent(listing);
	listing__json(listing, values);
	listing__end_row(listing);
}

static void declare_columns(struct listing *listing)
{
	listing__column(listing, "name", COLUMN_TEXT);
	listing__column(listing, "mean", COLUMN_REAL);
	listing__column(listing, "unit", COLUMN_TEXT);
	listing__column(listing, "relative_error", COLUMN_PERCENT, .title = "+-");
	listing__column(listing, "stddev", COLUMN_REAL);
	listing__column(listing, "min", COLUMN_REAL);
	listing__column(listing, "max", COLUMN_REAL);
	listing__column(listing, "runs", COLUMN_COUNT);
	listing__column(listing, "estimated", COLUMN_TEXT, COLUMN_IF_USED);
	listing__column(listing, "values", COLUMN_TEXT, COLUMN_NO_TABLE | COLUMN_NO_CSV);
}

int repeats__print(const struct repeats *repeats, FILE *out, GError **err)
{
	struct json_object *caveats;
	struct listing *listing;

	if (!repeats->nr_runs)
		return 0;
	listing = listing__new(out, &repeats->opts->listing);
	declare_columns(listing);
	for (guint i = 0; i < repeats->measures->len; i++)
		print_measure(repeats, repeats->measures->pdata[i], listing);

	if (listing__format(listing) == FORMAT_TABLE)
		listing__remark(listing, "totals of the tasks that were followed; +- is the standard error of the mean");
	if (listing__format(listing) == FORMAT_TABLE && !repeats->lost)
		listing__remark(listing, "lost: nothing");
	caveats = json_object_new_array();
	for (guint i = 0; i < repeats->nr_caveats; i++) {
		listing__remark(listing, "%s", (char *)repeats->caveats->pdata[i]);
		json_object_array_add(caveats, json_object_new_string(repeats->caveats->pdata[i]));
	}
	listing__member(listing, "runs", json_object_new_uint64(repeats->nr_runs));
	listing__member(listing, "caveats", caveats);
	if (listing__finish(listing, err))
		return -1;
	if (repeats->opts->strict && repeats->lost)
		return fail(err, "--strict: something was lost or unmeasured; the report says what");
	return 0;
}
