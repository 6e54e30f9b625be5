// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "query/caveats.h"
#include "query/histogram.h"
#include "query/order.h"
#include "views/html/counts.h"
#include "views/html/html.h"
#include "views/html/stacks.h"
#include "views/html/timeline.h"

/* The keys of the tables that a page's scripts can make again for a selection. */
#define SELECTABLE_KEYS (BY_CGROUP | BY_THREAD | BY_PROCESS | BY_COMM)

struct report_page {
	struct page *page;
	struct breakdown *breakdown;
	const struct report_options *opts;
	bool has_cells[NR_PROFILE_KINDS];
};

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

static int make_selectable(const struct report_page *report, struct json_object *view,
			   const struct query *query, GError **err)
{
	struct json_object *samples;

	if (!(query->keys & ~SELECTABLE_KEYS))
		return page__add_count_cells(view, report->breakdown, query, err);
	if ((query->keys != BY_SYMBOL && query->keys != BY_BINARY) ||
	    !report->has_cells[query->filter->profile])
		return 0;
	samples = json_object_new_object();
	json_object_object_add(samples, "profile", json_object_new_int(query->filter->profile));
	json_object_object_add(samples, "byBinary", json_object_new_boolean(query->keys == BY_BINARY));
	json_object_object_add(samples, "byTotal",
			       json_object_new_boolean(!g_ascii_strcasecmp(report->opts->sort ?: "", "total")));
	json_object_object_add(view, "samples", samples);
	return 0;
}

static int add_table(const struct report_page *report, const struct query *query, const char *tab,
		     GError **err)
{
	struct sheet *sheet __free_sheet = sheet__new();
	struct order order;
	struct report_options opts = options_for(query, report->opts, &order);
	struct json_object *view;

	opts.filter = *query->filter;
	opts.listing = page__listing(sheet, &report->opts->listing);
	if (report__print(query->rec, &opts, stdout, err))
		return -1;
	view = page__add_sheet(report->page, query->keys & CODE_KEYS ? "Profile" : "Counts",
			       tab ?: keys__plural(query->keys), sheet);
	json_object_object_add(view, "limit", page__number(opts.listing.limit));
	return make_selectable(report, view, query, err);
}

static bool has_rows(const struct query *query)
{
	if (query->keys & CODE_KEYS)
		return recording__profile_event(query->rec, query->filter->profile) &&
		       !query__uses_cpus(query);
	return !filter__has_code(query->filter) && !query__check(query, NULL);
}

/* The functions of the profile that was not asked for. */
static int add_other_profile(const struct report_page *report, const struct query *first, GError **err)
{
	struct filter filter = *first->filter;
	struct query query = { first->rec, first->span, &filter, BY_SYMBOL };

	filter.profile = filter.profile == PROFILE_CPU ? PROFILE_WAITS : PROFILE_CPU;
	if (!has_rows(&query))
		return 0;
	return add_table(report, &query,
			 filter.profile == PROFILE_CPU ? "symbols on-CPU" : "symbols off-CPU", err);
}

static int add_tables(const struct report_page *report, const struct query *first, GError **err)
{
	static const enum key usual[] = {
		BY_CGROUP, BY_THREAD, BY_PROCESS, BY_COMM, BY_CPU, BY_SYMBOL, BY_BINARY
	};

	if (add_table(report, first, NULL, err))
		return -1;
	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
		struct query query = query__with_keys(first, usual[i]);

		if (query.keys != first->keys && has_rows(&query) &&
		    add_table(report, &query, NULL, err))
			return -1;
	}
	return add_other_profile(report, first, err);
}

/* Adds the box of losses and the timelines. Sets @balance to a new copy of the span's. */
static int add_overview(const struct report_page *report, const struct query *query,
			struct balance **balance, GError **err)
{
	const struct report_options *opts = report->opts;
	struct page *page = report->page;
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
	if (page__add_counters(page, report->breakdown, query, opts, err))
		return -1;
	if (!aggregate__nr_rows(cgroups) || !has_rows(&of_cgroups))
		return 0;
	options_for(&of_cgroups, opts, &order);
	return page__add_timeline(page, report->breakdown, cgroups,
				  order__apply(&order, cgroups, TIMELINE_CGROUPS), opts->derived, err);
}

int report__print_html(struct recording *rec, const struct report_options *opts, FILE *out,
		       GError **err)
{
	g_autofree char *target = report__describe_target(rec);
	struct page *page __free_page = page__new(target, &opts->filter);
	struct query query = { .rec = rec, .keys = opts->by };
	struct breakdown breakdown __release_breakdown = {};
	struct report_page report = { page, &breakdown, .opts = opts };
	g_autofree struct balance *balance = NULL;
	struct order order;

	if (opts->intervals)
		return fail_usage(err, "--format html has timelines instead of --intervals; drop one");
	/* Without --by, --sort may name a column of any table of counts. */
	if (check_sort(&query, opts, &order, err) ||
	    query__init(&query, rec, &opts->filter, opts->by, err))
		return -1;
	breakdown__init(&breakdown, page, &query);
	if (add_overview(&report, &query, &balance, err) ||
	    page__add_stacks(page, &breakdown, &query, report.has_cells, err) ||
	    add_tables(&report, &query, err) || page__print(page, out, err))
		return -1;
	return opts->strict ? query__check_strict(&query, balance, err) : 0;
}
