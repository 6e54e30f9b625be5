// SPDX-License-Identifier: GPL-2.0
#include "base/wall_clock.h"
#include "query/histogram.h"
#include "query/order.h"
#include "views/top/view.h"

static size_t interval_with(const struct recording *rec, uint64_t time)
{
	size_t at = recording__whole(rec).end - 1;

	while (at && recording__interval(rec, at).start > time)
		at--;
	return at;
}

static struct span choose_span(struct view *view, const struct recording *rec)
{
	struct span whole = recording__whole(rec);
	int64_t last = whole.end - 1, at;

	if (!whole.end)
		return whole;
	/* The symbols of an interval's samples are written with the next commit. */
	if (last && view->level.keys & CODE_KEYS && recording__state(rec).still_writing)
		whole.end = last--;
	at = view->follows ? last : (int64_t)interval_with(rec, view->time) + view->step;
	at = CLAMP(at, 0, last);
	view->time = recording__interval(rec, at).start;
	view->step = 0;
	return view->totals ? whole : (struct span){ at, at + 1 };
}

static char *title_of(const struct view *view, const struct recording *rec, struct span span)
{
	g_autofree char *target = report__describe_target(rec), *which = NULL, *clock = NULL;
	size_t total = recording__whole(rec).end;
	bool is_growing = recording__state(rec).still_writing;
	uint64_t start = recording__start(rec);

	if (!total)
		return g_strdup_printf("%s: no interval%s", target, is_growing ? " yet" : "");
	which = view->totals ? g_strdup_printf("all %zu intervals", span.end) :
			       g_strdup_printf("interval %zu of %zu", span.end, total);
	clock = wall_clock__format(recording__interval_clock(rec, span.first).start,
				   CLOCK_STYLE_DATED);
	return g_strdup_printf("%.3f s to %.3f s, %s%s: %s%s%s",
			       (int64_t)(recording__interval(rec, span.first).start - start) / 1e9,
			       (int64_t)(recording__interval(rec, span.end - 1).end - start) / 1e9,
			       which, !is_growing ? "" : view->follows || view->totals ? ", live" :
											 ", paused",
			       target, clock ? ", from " : "", clock ?: "");
}

/* The copy shares the lists of @given, so it must not be cleared. */
static struct filter filter_of(const struct level *level, const struct filter *given)
{
	const char *search = *level->search ? level->search : NULL;
	struct filter filter = *given;

	filter.exact_comm = level->comm;
	filter.exact_cgroup = level->cgroup;
	filter.exact_pid = level->pid;
	if (level->keys & CODE_KEYS)
		filter.code_search = search;
	else if (level->keys == BY_CGROUP)
		filter.cgroup_search = search;
	else
		filter.thread_search = search;
	return filter;
}

static struct level level_below(const struct level *level, const struct task_key *key)
{
	struct level below = *level;
	unsigned int keys = level->keys;

	*below.search = '\0';
	below.selected = (struct tuple){};
	below.keys = BY_DEFAULT;
	if (keys & BY_THREAD || (keys & BY_CGROUP && !key->cgroup->path) ||
	    (keys & BY_PROCESS && !key->pid) || (keys & BY_COMM && !key->comm))
		return below;

	below.keys = keys == BY_CGROUP ? BY_PROCESS : BY_THREAD;
	/* A tree also has the ancestors of the cgroup that it is narrowed to. */
	if (keys & BY_CGROUP && (!below.cgroup || g_str_has_prefix(key->cgroup->path, below.cgroup)))
		below.cgroup = g_intern_string(key->cgroup->path);
	if (keys & BY_PROCESS)
		below.pid = key->pid;
	if (keys & BY_COMM)
		below.comm = g_intern_string(key->comm);
	return below;
}

/* As task_key__identity(), but the same after the recording is opened again, and never zeros. */
static struct tuple identity_of(const struct task_key *key, unsigned int keys)
{
	return *TUPLE(1, key->id, keys & (BY_CGROUP | BY_THREAD) ? key->cgroup->id : 0,
		      keys & BY_COMM ? WORD(g_intern_string(key->comm)) : 0);
}

static void offer_sort(struct contents *contents, const struct report_options *opts,
		       const struct counter_set *counters, const char *name)
{
	struct order order;

	if (!order__init(&order, name, false, opts->by, counters, opts->derived, NULL))
		g_ptr_array_add(contents->sorts, (char *)g_intern_string(name));
}

/* In the order of the columns. A clock's column stands for the time on a CPU. */
static void list_sorts(struct contents *contents, const struct report_options *opts,
		       const struct counter_set *counters)
{
	static const char *const names[] = { "pid", "tid", "comm", "cgroup" };
	bool has_clock = false;

	for (unsigned int i = 0; i < counters->nr_events; i++)
		has_clock |= counters->events[i].is_time;
	if (!has_clock)
		offer_sort(contents, opts, counters, "time");
	for (unsigned int i = 0; i < counters->nr_events; i++)
		offer_sort(contents, opts, counters, counters->events[i].name);
	for_each_stat(stat)
		if (stat_infos[stat].title)
			offer_sort(contents, opts, counters, stat_infos[stat].title);
	for (guint i = 0; opts->derived && i < opts->derived->len; i++)
		offer_sort(contents, opts, counters, ((struct derived *)opts->derived->pdata[i])->name);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		offer_sort(contents, opts, counters, names[i]);
}

static const char *find_sort(const struct contents *contents, const char *wanted)
{
	for (guint i = 0; wanted && i < contents->sorts->len; i++)
		if (!g_ascii_strcasecmp(wanted, contents->sorts->pdata[i]))
			return contents->sorts->pdata[i];
	return NULL;
}

static const char *choose_sort(const struct contents *contents, const struct counter_set *counters,
			       const char *wanted)
{
	enum task_stat stat = task_stat__find(wanted ?: "");

	if (counter_set__shows(counters, stat))
		return stat_infos[stat].title ? g_intern_string(stat_infos[stat].title) :
						stat_infos[stat].name;
	if (find_sort(contents, wanted))
		return find_sort(contents, wanted);
	for (unsigned int i = 0; i < counters->nr_events; i++)
		if (counters->events[i].is_time)
			return g_intern_string(counters->events[i].name);
	return contents->sorts->pdata[0];
}

static int find_losses(struct contents *contents, struct recording *rec, struct span span,
		       const struct balance *balance, GError **err)
{
	struct span others[] = { { 0, span.first }, { span.end, recording__whole(rec).end } };

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
		struct caveats caveats __release_caveats = {};

		if (caveats__init(&caveats, rec, others[i], NULL, err))
			return -1;
		contents->lost_elsewhere |= caveats.in_span;
	}
	return caveats__init(&contents->caveats, rec, span, balance, err);
}

static int fill_counts(struct contents *contents, struct view *view, struct report_options *opts,
		       const struct query *query, GError **err)
{
	struct aggregate *agg __free_aggregate = aggregate__new(query, err);

	list_sorts(contents, opts, recording__counters(query->rec));
	view->sort = choose_sort(contents, recording__counters(query->rec), view->sort);
	opts->sort = view->sort;
	if (!agg || report__print_rows(opts, agg, stdout, err))
		return -1;
	for (size_t i = 0; i < aggregate__nr_rows(agg); i++) {
		const struct task_key *key = &aggregate__row(agg, i)->key;
		struct contents_row shown = { identity_of(key, opts->by), level_below(&view->level, key) };

		g_array_append_val(contents->rows, shown);
	}
	return find_losses(contents, query->rec, query->span, aggregate__balance(agg), err);
}

static int fill_samples(struct contents *contents, struct view *view, struct report_options *opts,
			const struct query *query, GError **err)
{
	static const char *const names[] = {
		"samples", "total", "pid", "tid", "comm", "cgroup", "binary", "symbol"
	};
	g_autofree struct balance *balance = balance__read(query->rec, query->span, err);
	const struct sheet *sheet = contents->sheet;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (!histogram__check_sort(names[i], opts->by, NULL))
			g_ptr_array_add(contents->sorts, (char *)g_intern_static_string(names[i]));
	view->sort = find_sort(contents, view->sort) ?: contents->sorts->pdata[0];
	opts->sort = view->sort;
	if (!balance || report__print_samples(opts, query, stdout, err))
		return -1;

	/* A row of samples is known by its names, up to that of its function or binary. */
	for (guint i = 0; i < sheet->rows->len; i++) {
		const struct sheet_row *row = sheet->rows->pdata[i];
		struct contents_row shown = { .identity = *TUPLE(1) };

		for (unsigned int c = sheet__first_name(sheet); c <= sheet__main_name(sheet); c++)
			shown.identity.word[1] = 31 * shown.identity.word[1] +
						 g_str_hash(row->cells[c].text ?: "");
		g_array_append_val(contents->rows, shown);
	}
	return find_losses(contents, query->rec, query->span, balance, err);
}

static int fill(struct contents *contents, struct view *view, struct recording *rec, GError **err)
{
	struct report_options opts = {
		.by = view->level.keys,
		.listing = sheet__options(contents->sheet, view->given->listing.limit ?: TOP_ROWS),
		.filter = filter_of(&view->level, &view->given->filter),
		.reverse = view->reverse,
		.derived = view->given->derived,
	};
	struct span span = choose_span(view, rec);
	struct query query = { rec, span, &opts.filter, opts.by };

	if (filter__find_literals(&opts.filter, rec, err))
		return -1;
	contents->title = title_of(view, rec, span);
	contents->has_threads = !recording__meta_is(rec, "mode", "cgroups");
	contents->has_samples = recording__has_samples(rec);
	return (opts.by & CODE_KEYS ? fill_samples : fill_counts)(contents, view, &opts, &query, err);
}

struct contents *contents__new(struct view *view, struct recording *rec, GError **err)
{
	struct contents *contents = g_new0(struct contents, 1);

	contents->sheet = sheet__new();
	contents->rows = g_array_new(FALSE, FALSE, sizeof(struct contents_row));
	contents->sorts = g_ptr_array_new();
	if (fill(contents, view, rec, err))
		g_clear_pointer(&contents, contents__free);
	return contents;
}

void contents__free(struct contents *contents)
{
	if (!contents)
		return;
	sheet__free(contents->sheet);
	g_array_unref(contents->rows);
	g_ptr_array_unref(contents->sorts);
	caveats__release(&contents->caveats);
	g_free(contents->title);
	g_free(contents);
}
