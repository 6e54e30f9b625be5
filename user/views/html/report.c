// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/error.h"
#include "query/caveats.h"
#include "views/html/flame.h"
#include "views/html/report.h"
#include "views/html/timeline.h"
#include "views/report/hotspots.h"
#include "views/report/order.h"

/* --sort holds for the rows that have its key. */
static struct report_options options_for(const struct recording *rec,
					 const struct report_options *given, enum aggregate_key key,
					 struct order *order)
{
	struct report_options opts = *given;

	opts.by = key;
	opts.strict = false;
	if (key_is_of_samples(key) ? hotspots__check(&opts, NULL) :
				     order__init(order, &opts, key, recording__counters(rec), NULL)) {
		opts.sort = NULL;
		opts.reverse = false;
		order__init(order, &opts, key, recording__counters(rec), NULL);
	}
	return opts;
}

static int add_table(struct page *page, struct recording *rec, const struct report_options *given,
		     enum aggregate_key key, GError **err)
{
	struct sheet *sheet __free_sheet = sheet__new();
	struct order order;
	struct report_options opts = options_for(rec, given, key, &order);

	opts.listing = page__listing(sheet, &given->listing);
	if (report__print(rec, &opts, stdout, err))
		return -1;
	page__add_sheet(page, key_is_of_samples(key) ? "Profile" : "Counts", aggregate_key_plurals[key],
			sheet);
	return 0;
}

static int add_tables(struct page *page, struct recording *rec, const struct report_options *opts,
		      GError **err)
{
	enum aggregate_key first = report_options__key(opts, rec);

	if (add_table(page, rec, opts, first, err))
		return -1;
	for (enum aggregate_key key = 0; key < NR_AGGREGATE_KEYS; key++)
		if (key != first && !aggregate__check(rec, key, &opts->filter, NULL) &&
		    add_table(page, rec, opts, key, err))
			return -1;
	for (enum aggregate_key key = BY_SYMBOL; key >= BY_BINARY; key--)
		if (key != first && recording__has_samples(rec) && add_table(page, rec, opts, key, err))
			return -1;
	return 0;
}

static int add_samples(struct page *page, struct recording *rec, struct span span,
		       const struct filter *filter, GError **err)
{
	struct profile *profile __free_profile = profile__load(rec, span, err);
	struct flame *flame __free_flame = NULL;
	uint64_t shown = 0, filtered = 0;

	if (!profile)
		return -1;
	flame = flame__new(profile->event);
	for (guint i = 0; i < profile->samples->len; i++) {
		const struct profile_sample *sample = profile->samples->pdata[i];
		bool passes = filter__passes(filter, &sample->thread, sample->cgroup);

		if (passes)
			flame__add(flame, FLAME_NEW, sample, sample->period);
		*(passes ? &shown : &filtered) += sample->count;
	}
	flame__note(flame, "%" PRIu64 " samples of %s; widths are estimates from them", shown,
		    profile->event);
	if (filtered)
		flame__note(flame, "%" PRIu64 " more were filtered out", filtered);
	if (!profile->has_callers)
		flame__note(flame, "they have no callers; record those with -g");
	page__add_flame(page, "Stacks", flame);
	return 0;
}

static int add_overview(struct page *page, struct recording *rec, struct span span,
			const struct report_options *opts, struct caveats *caveats, GError **err)
{
	struct aggregate *cgroups __free_aggregate =
		aggregate__new(rec, BY_CGROUP, span, &opts->filter, err);
	struct order order;
	size_t left_out;

	if (!cgroups || caveats__init(caveats, rec, span, aggregate__balance(cgroups), err))
		return -1;
	page__describe(page, NULL, rec);
	for (guint i = 0; i < caveats->lines->len; i++)
		page__warn(page, caveats->lines->pdata[i]);
	if (!aggregate__nr_rows(cgroups))
		return 0;
	options_for(rec, opts, BY_CGROUP, &order);
	left_out = order__apply(&order, cgroups, TIMELINE_CGROUPS);
	return page__add_timeline(page, rec, span, opts, cgroups, left_out, err);
}

int report__print_html(struct recording *rec, const struct report_options *opts, FILE *out,
		       GError **err)
{
	g_autofree char *target = report__describe_target(rec);
	struct page *page __free_page = page__new(target);
	struct caveats caveats __release_caveats = {};
	struct order order;
	struct span span;

	if (opts->intervals)
		return fail_usage(err, "--format html has timelines instead of --intervals; drop one");
	if ((!key_is_of_samples(opts->by) &&
	     order__init(&order, opts, opts->by, recording__counters(rec), err)) ||
	    report_options__span(opts, rec, &span, err) ||
	    add_overview(page, rec, span, opts, &caveats, err) ||
	    (recording__has_samples(rec) && add_samples(page, rec, span, &opts->filter, err)) ||
	    add_tables(page, rec, opts, err) || page__print(page, out, err))
		return -1;
	return caveats__judge(&caveats, opts->strict, err);
}
