// SPDX-License-Identifier: GPL-2.0
/* The measures that come from counts: each event, stat and metric. */
#include <math.h>
#include <string.h>

#include "events/names.h"
#include "metrics/bound_metric.h"
#include "query/aggregate.h"
#include "views/diff/internal.h"

/* One run's raw values for each key, and the metrics that it can compute from them. */
struct sums {
	GHashTable *by_key;	/* NULL is the total's */
	struct selection *selection;
	GPtrArray *metrics;
};

static void add_values(struct sums *sums, const struct diff_key *key, const uint64_t *values,
		       const struct counter_set *set)
{
	uint64_t *sum = g_hash_table_lookup(sums->by_key, key);

	if (sum)
		counter_set__add(set, sum, values);
	else
		g_hash_table_insert(sums->by_key, (void *)key,
				    g_memdup2(values, set->nr_values * sizeof(*values)));
}

static const struct diff_key *key_of(struct diff *diff, const struct task_key *row)
{
	const struct diff_key *task = diff__key(diff, row->cgroup, row->comm, NULL);
	struct diff_key key = task ? *task : (struct diff_key){};
	char number[16];

	if (!(diff->by & BY_CPU))
		return task;
	g_snprintf(number, sizeof(number), "%d", row->cpu);
	key.cpu = row->cpu == NO_CPU ? NULL : diff__intern(diff, number);
	return tuples__intern(diff->keys, TUPLE(WORD(task), WORD(key.cpu), 0, BY_CPU), &key,
			      sizeof(key));
}

/* Ids mean nothing in another run, so cgroups that had one path in turn are summed. */
static int load_values(struct diff *diff, struct run *run, struct sums *sums, GError **err)
{
	const struct counter_set *set = recording__counters(run->query.rec);
	struct aggregate *agg __free_aggregate = aggregate__new(&run->query, err);

	if (!agg)
		return -1;
	for (size_t i = 0; i < aggregate__nr_rows(agg); i++) {
		const struct row *row = aggregate__row(agg, i);

		add_values(sums, key_of(diff, &row->key), aggregate__subtree(agg, row).values, set);
	}
	run->balance = balance__new(set);
	balance__add(run->balance, aggregate__balance(agg));
	add_values(sums, NULL, balance__line(run->balance, BALANCE_ROWS), set);
	return 0;
}

static int load_metrics(struct diff *diff, const struct run *run, struct sums *sums, GError **err)
{
	g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);

	sums->selection = selection__restore(recording__meta(run->query.rec, META_METRICS),
					     diff->opts->metrics, err);
	if (sums->selection)
		sums->metrics = bound_metrics__new(sums->selection,
						   recording__counters(run->query.rec), skipped,
						   err);
	if (!sums->metrics) {
		g_prefix_error(err, "%s: ", recording__name(run->query.rec));
		return -1;
	}
	if (skipped->len)
		add_sentence(diff->notes, "%s: metrics left out: %u; the first: %s",
			     recording__name(run->query.rec), skipped->len, (char *)skipped->pdata[0]);
	return 0;
}

/* Exactly one of @event, @bound and @stat is given. */
static void fill(struct diff *diff, struct diff_measure *measure, const struct run *run,
		 const struct sums *sums, const struct recorded_event *event,
		 struct bound_metric *bound, enum task_stat stat)
{
	uint64_t duration = recording__duration(run->query.rec, run->query.span), *values;
	const struct diff_key *key;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, sums->by_key);
	while (g_hash_table_iter_next(&iter, (void **)&key, (void **)&values)) {
		struct diff_row *row = diff__row(diff, measure, key);
		struct estimate count;
		struct reading reading;
		uint64_t amount;

		if (bound) {
			reading = bound_metric__read(bound, values, duration);
		} else if (stat) {
			reading.value = counter_set__stat(recording__counters(run->query.rec), stat,
							  values, &amount) ? (double)amount : NAN;
			reading.estimate = task_stat__is(stat, STAT_IS_ESTIMATE);
		} else {
			count = recorded_event__estimate(event, values);
			reading.value = count.counted ? (double)count.count : NAN;
			reading.estimate = count.counted && count.coverage < 1;
		}
		row->values[run->index] = reading.value;
		row->estimated |= reading.estimate;
		row->side[run->side].present = true;
		row->side[run->side].weight += values[VALUE_ON_CPU];
	}
}

static void add_event(struct diff *diff, const struct sums *sums, const struct recorded_event *event)
{
	const struct run *lacking = runs__lacking(&diff->runs, event->name);
	struct diff_measure *measure;

	if (lacking) {
		add_sentence(diff->notes, "%s is not compared: %s did not count it", event->name,
			     recording__name(lacking->query.rec));
		return;
	}
	measure = diff__add_measure(diff, MEASURE_COUNTER, event->name);
	measure->is_time = event->is_time;
	for_each_run(run, &diff->runs)
		fill(diff, measure, run, &sums[run->index], run__event(run, event->name), NULL,
		     STAT_NONE);
}

/* Unless -e names it, a stat is compared only if it is exact and a table of report would show it. */
static void add_stat(struct diff *diff, const struct sums *sums, enum task_stat stat)
{
	const struct stat_info *info = &stat_infos[stat];
	const struct run *lacking = NULL;
	struct diff_measure *measure;
	bool any = false;

	if (!diff__wants(diff, info->name) ||
	    (!diff->opts->measures->len && (!info->title || info->flags & STAT_IS_SPARE)))
		return;
	for_each_run(run, &diff->runs) {
		if (counter_set__shows(recording__counters(run->query.rec), stat))
			any = true;
		else
			lacking = run;
	}
	if (any && lacking)
		add_sentence(diff->notes, "%s are not compared: %s does not have them",
			     stat_group_keys[info->group], recording__name(lacking->query.rec));
	if (lacking)
		return;
	measure = diff__add_measure(diff, MEASURE_COUNTER, info->name);
	measure->is_time = info->flags & STAT_IS_TIME;
	for_each_run(run, &diff->runs)
		fill(diff, measure, run, &sums[run->index], NULL, NULL, stat);
}

static struct bound_metric *find_metric(const struct sums *sums, const char *label)
{
	for (guint i = 0; i < sums->metrics->len; i++)
		if (!g_ascii_strcasecmp(((struct bound_metric *)sums->metrics->pdata[i])->label, label))
			return sums->metrics->pdata[i];
	return NULL;
}

static bool can_compare(struct diff *diff, const struct sums *sums,
			const struct bound_metric *bound)
{
	const struct metric *metric = bound->metric;

	for_each_run(run, &diff->runs) {
		const struct bound_metric *other = find_metric(&sums[run->index], bound->label);

		if (other && other->metric->scale == metric->scale &&
		    (!strcmp(other->metric->expression, metric->expression) ||
		     (other->metric->origin == METRIC_BUILT_IN && metric->origin == METRIC_BUILT_IN)))
			continue;
		/* A built-in one goes with its events, whose absence is noted. */
		if (other || metric->origin != METRIC_BUILT_IN)
			add_sentence(diff->notes, "%s is not compared: %s %s; define it with --metric",
				     bound->label, recording__name(run->query.rec),
				     other ? "has another formula for it" : "does not have it");
		return false;
	}
	return true;
}

static void add_metric(struct diff *diff, const struct sums *sums, const struct bound_metric *bound)
{
	struct diff_measure *measure;

	if (!can_compare(diff, sums, bound))
		return;
	measure = diff__add_measure(diff, MEASURE_METRIC, bound->label);
	measure->unit = *bound->metric->unit ? diff__intern(diff, bound->metric->unit) : NULL;
	for_each_run(run, &diff->runs)
		fill(diff, measure, run, &sums[run->index], NULL,
		     find_metric(&sums[run->index], bound->label), STAT_NONE);
}

static void add_measures(struct diff *diff, const struct sums *sums)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for_each_run(run, &diff->runs) {
		const struct counter_set *counters = recording__counters(run->query.rec);

		for (unsigned int i = 0; i < counters->nr_events; i++) {
			const struct recorded_event *event = &counters->events[i];

			if (g_hash_table_add(seen, event_name__key(event->name)) &&
			    diff__wants(diff, event->name))
				add_event(diff, sums, event);
		}
	}
	for_each_stat(stat)
		add_stat(diff, sums, stat);
	g_hash_table_remove_all(seen);
	for_each_run(run, &diff->runs) {
		const GPtrArray *metrics = sums[run->index].metrics;

		for (guint i = 0; i < metrics->len; i++) {
			const struct bound_metric *bound = metrics->pdata[i];

			if (g_hash_table_add(seen, g_ascii_strdown(bound->label, -1)) &&
			    diff__wants(diff, bound->label))
				add_metric(diff, sums, bound);
		}
	}
}

int diff__add_counts(struct diff *diff, GError **err)
{
	g_autofree struct sums *all = g_new0(struct sums, diff->runs.nr);
	int ret = 0;

	for_each_run(run, &diff->runs) {
		struct sums *sums = &all[run->index];

		sums->by_key = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		ret = ret ?: load_metrics(diff, run, sums, err) ?: load_values(diff, run, sums, err);
	}
	if (!ret)
		add_measures(diff, all);

	for (unsigned int i = 0; i < diff->runs.nr; i++) {
		g_clear_pointer(&all[i].metrics, g_ptr_array_unref);
		selection__free(all[i].selection);
		g_hash_table_unref(all[i].by_key);
	}
	return ret;
}
