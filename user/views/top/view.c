// SPDX-License-Identifier: GPL-2.0
#include "views/report/order.h"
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
	at = view->follows ? last : (int64_t)interval_with(rec, view->time) + view->step;
	at = CLAMP(at, 0, last);
	view->time = recording__interval(rec, at).start;
	view->step = 0;
	return view->totals ? whole : (struct span){ at, at + 1 };
}

static char *title_of(const struct view *view, const struct recording *rec, struct span span)
{
	g_autofree char *target = report__describe_target(rec), *which = NULL;
	size_t total = recording__whole(rec).end;
	bool is_growing = recording__state(rec).still_writing;
	uint64_t start = recording__start(rec);

	if (!total)
		return g_strdup_printf("%s: no interval%s", target, is_growing ? " yet" : "");
	which = view->totals ? g_strdup_printf("all %zu intervals", total) :
			       g_strdup_printf("interval %zu of %zu", span.end, total);
	return g_strdup_printf("%.3f s to %.3f s, %s%s: %s",
			       (int64_t)(recording__interval(rec, span.first).start - start) / 1e9,
			       (int64_t)(recording__interval(rec, span.end - 1).end - start) / 1e9,
			       which, !is_growing ? "" : view->follows || view->totals ? ", live" :
											 ", paused",
			       target);
}

static GPtrArray *list_of(const char *name, GPtrArray *otherwise)
{
	GPtrArray *names;

	if (!name)
		return otherwise ? g_ptr_array_ref(otherwise) : NULL;
	names = g_ptr_array_new();
	g_ptr_array_add(names, (char *)name);
	return names;
}

/* What a level is narrowed to has passed the given filter, so it can stand in for that. */
static struct filter filter_of(const struct level *level, const struct filter *given)
{
	const char *search = *level->search ? level->search : NULL;
	struct filter filter = {
		.tids = given->tids ? g_array_ref(given->tids) : NULL,
		.comms = list_of(level->comm, given->comms),
		.cgroups = list_of(level->cgroup, given->cgroups),
		.thread_search = level->key == BY_CGROUP ? NULL : search,
		.cgroup_search = level->key == BY_CGROUP ? search : NULL,
	};
	guint64 pid = level->pid;

	if (pid)
		filter.pids = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(pid)), &pid, 1);
	else if (given->pids)
		filter.pids = g_array_ref(given->pids);
	return filter;
}

static struct level level_below(const struct view *view, const struct row *row)
{
	struct level below = view->level;

	*below.search = '\0';
	below.selected = (struct tuple){};
	below.key = BY_DEFAULT;
	if (view->level.key == BY_CGROUP && row->cgroup->path) {
		below.key = BY_PROCESS;
		/* A tree also has the ancestors of what it is narrowed to. */
		if (filter__passes_cgroup(&view->given->filter, row->cgroup) &&
		    (!below.cgroup || g_str_has_prefix(row->cgroup->path, below.cgroup)))
			below.cgroup = g_intern_string(row->cgroup->path);
	} else if (view->level.key == BY_PROCESS && row->pid) {
		below.key = BY_THREAD;
		below.pid = row->pid;
	} else if (view->level.key == BY_COMM && row->comm) {
		below.key = BY_THREAD;
		below.comm = g_intern_string(row->comm);
	}
	return below;
}

/* Without addresses, which change when the recording is opened again. */
static struct tuple identity_of(enum aggregate_key key, const struct row *row)
{
	return *TUPLE(1, row->id, key == BY_CGROUP || key == BY_THREAD ? row->cgroup->id : 0,
		      key == BY_COMM ? WORD(g_intern_string(row->comm)) : 0);
}

static void offer_sort(struct scene *scene, const struct report_options *base,
		       const struct counter_set *counters, const char *name)
{
	struct report_options opts = *base;
	struct order order;

	opts.sort = name;
	if (!order__init(&order, &opts, opts.by, counters, NULL))
		g_ptr_array_add(scene->sorts, (char *)g_intern_string(name));
}

/* In the order of the columns. A clock's column stands for the time on a CPU. */
static void list_sorts(struct scene *scene, const struct report_options *opts,
		       const struct counter_set *counters)
{
	static const char *const names[] = { "pid", "tid", "comm", "cgroup" };
	bool has_clock = false;

	for (unsigned int i = 0; i < counters->nr_events; i++)
		has_clock |= counters->events[i].is_time;
	if (!has_clock)
		offer_sort(scene, opts, counters, "time");
	for (unsigned int i = 0; i < counters->nr_events; i++)
		offer_sort(scene, opts, counters, counters->events[i].name);
	for (guint i = 0; opts->derived && i < opts->derived->len; i++)
		offer_sort(scene, opts, counters, ((struct derived *)opts->derived->pdata[i])->name);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		offer_sort(scene, opts, counters, names[i]);
}

static const char *choose_sort(const struct scene *scene, const struct counter_set *counters,
			       const char *wanted)
{
	for (guint i = 0; wanted && i < scene->sorts->len; i++)
		if (!g_ascii_strcasecmp(wanted, scene->sorts->pdata[i]))
			return scene->sorts->pdata[i];
	for (unsigned int i = 0; i < counters->nr_events; i++)
		if (counters->events[i].is_time)
			return g_intern_string(counters->events[i].name);
	return scene->sorts->pdata[0];
}

static int find_losses(struct scene *scene, struct recording *rec, struct span span,
		       const struct aggregate *agg, GError **err)
{
	struct span others[] = { { 0, span.first }, { span.end, recording__whole(rec).end } };

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
		struct caveats caveats __release_caveats = {};

		if (caveats__init(&caveats, rec, others[i], NULL, err))
			return -1;
		scene->lost_elsewhere |= caveats.in_span;
	}
	return caveats__init(&scene->caveats, rec, span, aggregate__balance(agg), err);
}

static int fill(struct scene *scene, struct view *view, struct recording *rec, GError **err)
{
	struct report_options opts __clear_report_options = {
		.by = view->level.key,
		.listing = sheet__options(scene->sheet, view->given->listing.limit ?: TOP_ROWS),
		.filter = filter_of(&view->level, &view->given->filter),
		.reverse = view->reverse,
		.derived = view->given->derived,
	};
	struct span span = choose_span(view, rec);
	struct aggregate *agg __free_aggregate = aggregate__new(rec, opts.by, span, &opts.filter, err);

	list_sorts(scene, &opts, recording__counters(rec));
	view->sort = choose_sort(scene, recording__counters(rec), view->sort);
	opts.sort = view->sort;
	if (!agg || report__print_rows(rec, &opts, agg, stdout, err))
		return -1;
	for (size_t i = 0; i < aggregate__nr_rows(agg); i++) {
		const struct row *row = aggregate__row(agg, i);
		struct scene_row shown = { identity_of(opts.by, row), level_below(view, row) };

		g_array_append_val(scene->rows, shown);
	}
	scene->title = title_of(view, rec, span);
	scene->has_threads = !aggregate__check(rec, BY_THREAD, NULL, NULL);
	return find_losses(scene, rec, span, agg, err);
}

struct scene *scene__new(struct view *view, struct recording *rec, GError **err)
{
	struct scene *scene = g_new0(struct scene, 1);

	scene->sheet = sheet__new();
	scene->rows = g_array_new(FALSE, FALSE, sizeof(struct scene_row));
	scene->sorts = g_ptr_array_new();
	if (fill(scene, view, rec, err))
		g_clear_pointer(&scene, scene__free);
	return scene;
}

void scene__free(struct scene *scene)
{
	if (!scene)
		return;
	sheet__free(scene->sheet);
	g_array_unref(scene->rows);
	g_ptr_array_unref(scene->sorts);
	caveats__release(&scene->caveats);
	g_free(scene->title);
	g_free(scene);
}
