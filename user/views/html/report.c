// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/error.h"
#include "query/caveats.h"
#include "query/histogram.h"
#include "query/order.h"
#include "query/sample_check.h"
#include "views/html/flame.h"
#include "views/html/html.h"
#include "views/html/timeline.h"

static int check_sort(const struct query *query, const struct report_options *opts,
		      struct order *order, GError **err)
{
	if (query->keys & CODE_KEYS)
		return histogram__check_sort(opts->sort, query->keys, err);
	return order__init(order, opts->sort, opts->reverse, query->keys,
			   recording__counters(query->rec), opts->derived, err);
}

/* The options for one part of the page. --sort applies only to the rows that have its key. */
static struct report_options options_for(const struct query *query,
					 const struct report_options *given, struct order *order)
{
	struct report_options opts = *given;

	opts.by = query->keys;
	opts.strict = false;
	if (check_sort(query, &opts, order, NULL)) {
		opts.sort = NULL;
		opts.reverse = false;
		check_sort(query, &opts, order, NULL);
	}
	return opts;
}

static int add_table(struct page *page, const struct query *query,
		     const struct report_options *given, GError **err)
{
	struct sheet *sheet __free_sheet = sheet__new();
	struct order order;
	struct report_options opts = options_for(query, given, &order);

	opts.listing = page__listing(sheet, &given->listing);
	if (report__print(query->rec, &opts, stdout, err))
		return -1;
	page__add_sheet(page, query->keys & CODE_KEYS ? "Profile" : "Counts",
			keys__plural(query->keys), sheet);
	return 0;
}

static bool has_rows(const struct query *query)
{
	if (query->keys & CODE_KEYS)
		return recording__profile_event(query->rec, query->filter->profile);
	return !filter__has_code(query->filter) && !query__check(query, NULL);
}

static int add_tables(struct page *page, const struct query *first,
		      const struct report_options *opts, GError **err)
{
	static const enum key usual[] = {
		BY_CGROUP, BY_THREAD, BY_PROCESS, BY_COMM, BY_SYMBOL, BY_BINARY
	};

	if (add_table(page, first, opts, err))
		return -1;
	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
		struct query query = query__with_keys(first, usual[i]);

		if (query.keys != first->keys && has_rows(&query) &&
		    add_table(page, &query, opts, err))
			return -1;
	}
	return 0;
}

static int add_flame(struct page *page, const struct query *query, GError **err)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	struct samples *samples __free_samples = samples__new(query, err);
	struct call_tree *tree __free_call_tree = call_tree__new();
	uint64_t filtered;

	if (!samples)
		return -1;
	samples__find_shared_names(samples);
	call_tree__add(tree, samples, &(struct call_tree_input){ .side = NEW, .nr_runs = 1 });

	add_note(notes, "%" PRIu64 " samples of %s; widths are estimates from them",
		 samples->selected.samples, samples->profile->event);
	filtered = samples->all.samples - samples->selected.samples;
	if (filtered)
		add_note(notes, "%" PRIu64 " more were filtered out", filtered);
	if (!samples->profile->has_callers)
		add_note(notes, "they have no callers; record those with -g");
	if (filter__has_code(query->filter))
		add_note(notes, "this page has no counts, as --symbol and --binary cannot narrow them");
	if (samples__add_caveats(samples, notes, err))
		return -1;
	page__add_flame(page, tree, samples->profile->event, false, notes);
	return 0;
}

/* Adds the box of losses and the timelines. Sets @balance to a new copy of the span's. */
static int add_overview(struct page *page, const struct query *query,
			const struct report_options *opts, struct balance **balance, GError **err)
{
	struct query of_cgroups = query__with_keys(query, BY_CGROUP);
	struct aggregate *cgroups __free_aggregate = aggregate__new(&of_cgroups, err);
	struct caveats caveats __release_caveats = {};
	struct order order;

	if (!cgroups ||
	    caveats__init(&caveats, query->rec, query->span, aggregate__balance(cgroups), err))
		return -1;
	*balance = balance__new(recording__counters(query->rec));
	balance__add(*balance, aggregate__balance(cgroups));
	page__describe(page, NULL, query->rec);
	for (guint i = 0; i < caveats.lines->len; i++)
		page__warn(page, caveats.lines->pdata[i]);
	if (!aggregate__nr_rows(cgroups) || !has_rows(&of_cgroups))
		return 0;
	options_for(&of_cgroups, opts, &order);
	return page__add_timeline(page, cgroups, order__apply(&order, cgroups, TIMELINE_CGROUPS),
				  opts->derived, err);
}

int report__print_html(struct recording *rec, const struct report_options *opts, FILE *out,
		       GError **err)
{
	g_autofree char *target = report__describe_target(rec);
	struct page *page __free_page = page__new(target, &opts->filter);
	struct query query = { .rec = rec, .keys = opts->by };
	g_autofree struct balance *balance = NULL;
	struct order order;

	if (opts->intervals)
		return fail_usage(err, "--format html has timelines instead of --intervals; drop one");
	/* Without --by, --sort may name a column of any table of counts. */
	if (check_sort(&query, opts, &order, err) ||
	    query__init(&query, rec, &opts->filter, opts->by, err) ||
	    add_overview(page, &query, opts, &balance, err) ||
	    (recording__has_samples(rec) && add_flame(page, &query, err)) ||
	    add_tables(page, &query, opts, err) || page__print(page, out, err))
		return -1;
	return opts->strict ? query__check_strict(&query, balance, err) : 0;
}
