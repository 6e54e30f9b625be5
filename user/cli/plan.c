// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/text.h"
#include "cli/metric_options.h"
#include "cli/verbs.h"
#include "metrics/plan.h"

#define PAPER_COUNTERS_MAX 4096

static const char about[] =
	"Shows the groups of events that metrics would be counted in. Needs neither root nor\n"
	"the module.";

enum basis { ON_PAPER, PROVED, GUESSED };

static struct json_object *json_names(const GPtrArray *names)
{
	struct json_object *array = json_object_new_array();

	for (guint i = 0; i < names->len; i++) {
		g_autofree char *name = text__to_utf8(names->pdata[i]);

		json_object_array_add(array, json_object_new_string(name));
	}
	return array;
}

static const char *describe(const struct planned *planned, bool on_paper)
{
	switch (planned->placement) {
	case PLACED_TOO_BIG:
		return on_paper ? "too big for a group: left out" : "too big for a group: an estimate";
	case PLACED_APART:
		return "its constraint forbids a group: an estimate";
	default:
		return planned->reason;
	}
}

static void print_group_numbers(struct listing *listing, const GArray *groups)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < groups->len; i++)
		g_string_append_printf(text, "%s%d", i ? "," : "", g_array_index(groups, int, i));
	if (groups->len == 1)
		listing__int(listing, g_array_index(groups, int, 0));
	else if (groups->len && listing__format(listing) != FORMAT_JSON)
		listing__text(listing, text->str);
	else
		listing__null(listing, NULL);
}

static void print_metrics(struct listing *listing, const struct plan *plan, bool on_paper)
{
	listing__column(listing, "metric", COLUMN_TEXT);
	listing__column(listing, "group", COLUMN_ID);
	listing__column(listing, "estimate", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "events", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "note", COLUMN_TEXT, COLUMN_IF_USED);

	for (guint i = 0; i < plan->metrics->len; i++) {
		const struct planned *planned = plan->metrics->pdata[i];
		const char *note = describe(planned, on_paper);

		listing__text(listing, planned->metric->label);
		print_group_numbers(listing, planned->groups);
		listing__bool(listing, planned->groups->len > 1);
		listing__texts(listing, (const char *const *)planned->events->pdata,
			       planned->placement == PLACED_NOWHERE ? 0 : planned->events->len);
		if (note)
			listing__text(listing, note);
		else
			listing__absent(listing);
		listing__end_row(listing);
	}
}

static struct json_object *json_placed(const struct plan *plan, enum placement placement)
{
	g_autoptr(GPtrArray) labels = g_ptr_array_new();

	for (guint i = 0; i < plan->metrics->len; i++) {
		const struct planned *planned = plan->metrics->pdata[i];

		if (planned->placement == placement)
			g_ptr_array_add(labels, planned->metric->label);
	}
	return json_names(labels);
}

static char *join(const GPtrArray *names)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < names->len; i++)
		g_string_append_printf(text, "%s%s", i ? "," : "", (char *)names->pdata[i]);
	return g_string_free(text, FALSE);
}

static void print_groups(struct listing *listing, const struct plan *plan)
{
	struct json_object *groups = json_object_new_array();
	g_autofree char *software = join(plan->software);
	guint counters = 0;

	for (guint i = 0; i < plan->groups->len; i++) {
		const GPtrArray *group = plan->groups->pdata[i];
		g_autofree char *text = join(group);

		json_object_array_add(groups, json_names(group));
		listing__remark(listing, "group %u: {%s}", i, text);
		counters += group->len;
	}
	for (guint i = 0; i < plan->warnings->len; i++)
		listing__remark(listing, "warning: %s", (char *)plan->warnings->pdata[i]);
	if (*software)
		listing__remark(listing, "always counted: %s", software);
	listing__remark(listing, "%u group%s, %u counter%s: %s", plan->groups->len,
			plan->groups->len == 1 ? "" : "s", counters, counters == 1 ? "" : "s",
			plan->optimal ? "the fewest possible" : "the fewest found");

	listing__member(listing, "groups", groups);
	listing__member(listing, "warnings", json_names(plan->warnings));
	listing__member(listing, "software", json_names(plan->software));
	listing__member(listing, "oversized", json_placed(plan, PLACED_TOO_BIG));
	listing__member(listing, "unavailable", json_placed(plan, PLACED_NOWHERE));
	listing__member(listing, "counters", json_object_new_uint64(counters));
	listing__member(listing, "optimal", json_object_new_boolean(plan->optimal));
}

static struct plan *plan_here(struct selection *selection, struct catalog *catalog,
			      const GPtrArray *specs, enum basis basis, GError **err)
{
	g_autoptr(GPtrArray) given = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct plan_target target = {
		.catalog = catalog,
		.given = given,
		.probe = basis == PROVED ? events__probe : events__guess,
	};

	for (guint i = 0; i < specs->len; i++)
		if (catalog__parse_groups(catalog, given, specs->pdata[i], NULL, err))
			return NULL;
	return plan__for_target(selection, &target, err);
}

static bool some_cannot_run(const struct plan *plan)
{
	for (guint i = 0; i < plan->metrics->len; i++)
		if (((struct planned *)plan->metrics->pdata[i])->placement == PLACED_NOWHERE)
			return true;
	return false;
}

static int print_plan(const struct plan *plan, struct listing_options *options, enum basis basis,
		      GError **err)
{
	struct listing *listing;

	options->limit = options->limit ?: LISTING_ALL;
	listing = listing__new(stdout, options);
	print_metrics(listing, plan, basis == ON_PAPER);
	print_groups(listing, plan);
	listing__member(listing, "proved", json_object_new_boolean(basis == PROVED));
	if (basis == GUESSED && plan->groups->len)
		listing__remark(listing, "not proved, since this user may open no events: it assumes %u counters; run as root to try the groups",
				events__guessed_counters());
	if (basis != ON_PAPER && !plan->groups->len && some_cannot_run(plan))
		listing__remark(listing, "to plan for another machine, add --counters N");
	return listing__finish(listing, err);
}

int cmd_plan(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("plan [OPTION...]", about);
	struct metric_options metrics __release_metric_options;
	struct catalog *catalog __free_catalog = NULL;
	struct selection *selection __free_selection = NULL;
	g_autoptr(GPtrArray) specs = g_ptr_array_new();
	struct plan *plan __free_plan = NULL;
	struct listing_options listing = {};
	unsigned int counters = 0;
	enum basis basis;
	char **operands;

	options__uint(opts, 0, "counters", "N", &counters, 1, PAPER_COUNTERS_MAX,
		      "plan on paper, each hardware event taking one of N counters");
	options__strings(opts, 'e', "event", "EVENT,...", specs, "plan around these, as record does");
	options__listing(opts, &listing);
	metric_options__init(&metrics, opts);
	operands = options__parse(opts, argc, argv, err);
	if (!operands)
		return -1;
	if (*operands)
		return fail_usage(err, "'%s' is no option; name metrics with -M", *operands);
	if (counters && specs->len)
		return fail_usage(err, "-e takes this machine's events; drop it or --counters");

	catalog = counters ? NULL : catalog__new("/");
	selection = selection__new(&metrics, catalog, err);
	if (!selection)
		return -1;
	if (!selection->choices->len)
		return fail_usage(err, "there is no metric to plan; give -M, --metric or --metrics-file");

	basis = counters ? ON_PAPER : events__may_probe() ? PROVED : GUESSED;
	plan = counters ? plan__on_paper(selection, counters, err) :
			  plan_here(selection, catalog, specs, basis, err);
	return plan ? print_plan(plan, &listing, basis, err) : -1;
}
