// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/units.h"
#include "views/report/measures.h"

static void clear_measure(void *measure)
{
	g_free(((struct measure *)measure)->name);
}

#define add_measure(measures, ...) g_array_append_vals(measures, &(struct measure){ __VA_ARGS__ }, 1)

GArray *measures__new(const struct counter_set *counters, const GPtrArray *derived)
{
	GArray *measures = g_array_new(FALSE, FALSE, sizeof(struct measure));

	g_array_set_clear_func(measures, clear_measure);
	add_measure(measures, .name = g_strdup("CPUs"));
	for (unsigned int i = 0; i < counters->nr_events; i++) {
		const struct recorded_event *event = &counters->events[i];

		/* A clock's rate is the first measure again. */
		if (!event->is_time)
			add_measure(measures, g_strconcat(event->name, "/s", NULL), .event = event);
	}
	for (guint i = 0; derived && i < derived->len; i++) {
		const struct derived *metric = derived->pdata[i];

		add_measure(measures, g_strdup(metric->title ?: metric->name), .derived = metric);
	}
	return measures;
}

static struct reading read_metric(const struct derived *derived, const struct tally *tally)
{
	return (struct reading){
		.value = derived->compute(derived, tally),
		.estimated = derived->can_have[MARK_ESTIMATE] &&
			     derived->has_mark(derived, tally, MARK_ESTIMATE),
	};
}

/* Without @tally, for a row that did not run. */
static struct reading read_measure(const struct measure *measure, const struct tally *tally)
{
	struct estimate estimate;

	if (!tally)
		return (struct reading){ .value = measure->derived ? NAN : 0 };
	if (measure->derived)
		return read_metric(measure->derived, tally);
	if (!measure->event)
		return (struct reading){ .value = (double)tally->values[VALUE_ON_CPU] / tally->duration };

	estimate = recorded_event__estimate(measure->event, tally->values);
	if (!estimate.counted)
		return (struct reading){ .value = NAN };
	return (struct reading){
		.value = (double)estimate.count * NSEC_PER_SEC / tally->duration,
		.estimated = estimate.coverage < 1,
	};
}

struct reading *measures__read(const GArray *measures, const struct aggregate *rows,
			       const struct aggregate *part)
{
	struct reading *readings = g_new(struct reading, aggregate__nr_rows(rows) * measures->len);
	g_autoptr(GHashTable) tallies = tuples__new();

	for (size_t i = 0; i < aggregate__nr_rows(part); i++) {
		struct tuple identity = aggregate__identity(part, aggregate__row(part, i));
		struct tally tally = aggregate__subtree(part, aggregate__row(part, i));

		tuples__intern(tallies, &identity, &tally, sizeof(tally));
	}
	for (size_t i = 0; i < aggregate__nr_rows(rows); i++) {
		struct tuple identity = aggregate__identity(rows, aggregate__row(rows, i));
		const struct tally *tally = g_hash_table_lookup(tallies, &identity);

		for (guint m = 0; m < measures->len; m++)
			readings[i * measures->len + m] = read_measure(measure_at(measures, m), tally);
	}
	return readings;
}
