// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/tuples.h"
#include "views/diff/internal.h"

static bool is_named(const struct diff *diff, const char *name)
{
	for (guint i = 0; i < diff->opts->measures->len; i++)
		if (is_same_event(diff->opts->measures->pdata[i], name))
			return true;
	return false;
}

bool diff__wants(const struct diff *diff, const char *name)
{
	return !diff->opts->measures->len || is_named(diff, name);
}

const char *diff__intern(struct diff *diff, const char *text)
{
	return text ? g_string_chunk_insert_const(diff->strings, text) : NULL;
}

const struct diff_key *diff__key(struct diff *diff, const struct cgroup *cgroup, const char *comm,
				 const struct diff_key *code)
{
	struct diff_key *key, like = code ? *code : (struct diff_key){};

	if (!(diff->by & TASK_KEYS))
		return code;
	like.cgroup = diff->by & BY_CGROUP ? diff__intern(diff, cgroup->path) : NULL;
	like.comm = diff->by & BY_COMM ? diff__intern(diff, comm) : NULL;
	key = tuples__get(diff->keys, TUPLE(WORD(like.cgroup), WORD(like.comm), WORD(code)),
			  sizeof(*key), NULL);
	/* Each time, since @code takes the location of the latest run. */
	*key = like;
	return key;
}

struct diff_measure *diff__add_measure(struct diff *diff, enum measure_kind kind, const char *name)
{
	struct diff_measure *measure = g_new0(struct diff_measure, 1);

	measure->kind = kind;
	measure->name = diff__intern(diff, name);
	measure->named = is_named(diff, name);
	measure->rows = g_ptr_array_new();
	measure->by_key = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	measure->total = diff__row(diff, measure, NULL);
	measure->total->side[OLD].present = true;
	measure->total->side[NEW].present = true;
	g_ptr_array_add(diff->measures, measure);
	return measure;
}

struct diff_row *diff__row(const struct diff *diff, struct diff_measure *measure,
			   const struct diff_key *key)
{
	struct diff_row *row = g_hash_table_lookup(measure->by_key, key);

	if (row)
		return row;
	row = g_malloc0(sizeof(*row) + diff->runs.nr * sizeof(*row->values));
	row->key = key;
	/* In a run that lacks the row, its counts are 0 but its metrics are undefined. */
	for (unsigned int i = 0; measure->kind == MEASURE_METRIC && i < diff->runs.nr; i++)
		row->values[i] = NAN;
	g_hash_table_insert(measure->by_key, (void *)key, row);
	if (key)
		g_ptr_array_add(measure->rows, row);
	return row;
}

static bool asks_for_counts(const struct diff_options *opts)
{
	const struct metric_options *metrics = opts->metrics;

	for (guint i = 0; i < opts->measures->len; i++)
		if (!is_same_event(opts->measures->pdata[i], SAMPLES_MEASURE))
			return true;
	return metrics->names->len || metrics->definitions->len || metrics->files->len;
}

unsigned int diff__keys_of_counts(const struct diff *diff)
{
	bool of_cgroups = true;

	for_each_run(run, &diff->runs) {
		if (recording__meta_is(run->query.rec, "mode", "cgroups"))
			return BY_CGROUP;
		of_cgroups &= recording__meta_is(run->query.rec, "scope", "all") ||
			      recording__meta_is(run->query.rec, "scope", "cgroup");
	}
	return of_cgroups && !filter__has_threads(diff->opts->filter) ? BY_CGROUP : BY_COMM;
}

static unsigned int default_keys(const struct diff *diff)
{
	if (diff->opts->filter->splits_inlined ||
	    (runs__sampled_event(&diff->runs) && !asks_for_counts(diff->opts)))
		return BY_SYMBOL;
	return diff__keys_of_counts(diff);
}

bool diff__has_measure(const struct diff *diff, const char *name)
{
	for (guint i = 0; i < diff->measures->len; i++)
		if (is_same_event(((struct diff_measure *)diff->measures->pdata[i])->name, name))
			return true;
	return false;
}

static bool any_has_samples(const struct runs *runs)
{
	for_each_run(run, runs)
		if (recording__has_samples(run->query.rec))
			return true;
	return false;
}

static int add_measures(struct diff *diff, GError **err)
{
	g_autofree char *events = runs__describe_events(&diff->runs);
	bool of_code = diff->by & CODE_KEYS || filter__has_code(diff->opts->filter);
	bool sampled = runs__sampled_event(&diff->runs);
	const GPtrArray *names = diff->opts->measures;

	for_each_run(run, &diff->runs)
		if (run->query.filter->profile == PROFILE_WAITS &&
		    recording__require_profile(run->query.rec, PROFILE_WAITS, err))
			return -1;
	if (!sampled && !runs__share_counter(&diff->runs))
		return fail(err, "no events in common: %s; record them with the same -e", events);
	if (of_code && !sampled)
		return fail(err, "no samples of one event in common: %s; record them alike with -F, or use --by comm",
			    events);
	if (of_code && asks_for_counts(diff->opts))
		return fail_usage(err, "only samples know their code; compare counters and metrics --by cgroup or comm, without --symbol and --binary");

	if (!of_code && diff__add_counts(diff, err))
		return -1;
	if (diff__wants(diff, SAMPLES_MEASURE)) {
		if (sampled && (diff__add_samples(diff, err) || diff__check_samples(diff, err)))
			return -1;
		if (!sampled && any_has_samples(&diff->runs))
			add_sentence(diff->notes, "samples are not compared: %s", events);
	}

	for (guint i = 0; i < names->len; i++)
		if (!diff__has_measure(diff, names->pdata[i]))
			return fail(err, "-e: '%s' is not an event or a metric that all have: %s",
				    (char *)names->pdata[i], events);
	return 0;
}

/* The larger comes first, and NaN last. */
static double rank(const struct diff_row *row, enum diff_sort sort)
{
	switch (sort) {
	case SORT_CHANGE:
		return fabs(row->change);
	case SORT_PERCENT:
		return isnan(row->ratio) ? fabs(row->change) * INFINITY : fabs(row->ratio);
	case SORT_OLD:
		return row->side[OLD].value;
	case SORT_NEW:
		return row->side[NEW].value;
	case SORT_NAME:
		return 0;
	default:
		return fmax(row->side[OLD].weight, row->side[NEW].weight);
	}
}

static int compare_ranks(const struct diff_row *a, const struct diff_row *b, enum diff_sort sort)
{
	double x = fmax(rank(a, sort), -INFINITY), y = fmax(rank(b, sort), -INFINITY);

	return (x < y) - (x > y);
}

static int compare_keys(const struct diff_key *a, const struct diff_key *b)
{
	return g_strcmp0(a->cgroup, b->cgroup) ?: g_strcmp0(a->comm, b->comm) ?:
	       strverscmp(a->cpu ?: "", b->cpu ?: "") ?:
	       g_strcmp0(a->symbol ?: a->code_name, b->symbol ?: b->code_name) ?:
	       (a->binary ? g_strcmp0(a->binary->label, b->binary->label) : 0) ?:
	       g_strcmp0(a->function ? a->function->shown.qualifier : NULL,
			 b->function ? b->function->shown.qualifier : NULL) ?:
	       (a->offset > b->offset) - (a->offset < b->offset) ?:
	       strverscmp(a->code_name ?: "", b->code_name ?: "");
}

static int compare_rows(const void *left, const void *right, void *how)
{
	const struct diff_row *a = *(struct diff_row **)left, *b = *(struct diff_row **)right;
	enum diff_sort sort = *(enum diff_sort *)how;

	return compare_ranks(a, b, sort) ?:
	       (sort == SORT_NAME ? 0 : compare_ranks(a, b, SORT_DEFAULT)) ?:
	       compare_keys(a->key, b->key);
}

/* Metrics are sorted by time on a CPU, because those of tasks that hardly ran swing the most. */
static void sort_rows(struct diff_measure *measure, enum diff_sort sort)
{
	if (sort == SORT_DEFAULT && measure->kind != MEASURE_METRIC)
		sort = SORT_CHANGE;
	g_ptr_array_sort_with_data(measure->rows, compare_rows, &sort);
}

static void diff_measure__free(void *data)
{
	struct diff_measure *measure = data;

	g_ptr_array_unref(measure->rows);
	g_hash_table_unref(measure->by_key);
	g_free(measure);
}

struct diff *diff__new(const struct diff_options *opts, GError **err)
{
	struct diff *diff __free_diff = g_new0(struct diff, 1);

	diff->opts = opts;
	diff->measures = g_ptr_array_new_with_free_func(diff_measure__free);
	diff->warnings = g_ptr_array_new_with_free_func(g_free);
	diff->notes = g_ptr_array_new_with_free_func(g_free);
	diff->failures = g_ptr_array_new_with_free_func(g_free);
	diff->keys = tuples__new();
	diff->strings = g_string_chunk_new(16384);

	for (int side = 0; side < NR_SIDES; side++)
		if (runs__open(&diff->runs, side, opts->paths[side], opts->filter, err))
			return NULL;
	diff->by = opts->by ?: default_keys(diff);
	/* An instruction has its line already. */
	if (diff->by & BY_SYMOFF)
		diff->by &= ~BY_LINE;
	for_each_run(run, &diff->runs)
		run->query.keys = diff->by;
	if (keys__check_inline(diff->by, opts->filter, err) || add_measures(diff, err))
		return NULL;
	for (guint i = 0; i < diff->measures->len; i++) {
		diff_measure__compare(diff->measures->pdata[i], &diff->runs);
		sort_rows(diff->measures->pdata[i], opts->sort);
	}
	if (diff__note_conditions(diff, err) || diff__apply_limit(diff, err))
		return NULL;
	return g_steal_pointer(&diff);
}

void diff__free(struct diff *diff)
{
	if (!diff)
		return;
	g_ptr_array_unref(diff->measures);
	g_ptr_array_unref(diff->warnings);
	g_ptr_array_unref(diff->notes);
	g_ptr_array_unref(diff->failures);
	g_hash_table_unref(diff->keys);
	g_string_chunk_free(diff->strings);
	line_pairs__free(diff->lines);
	function_pairs__free(diff->functions);
	binary_pairs__free(diff->binaries);
	runs__close(&diff->runs);
	g_free(diff);
}
