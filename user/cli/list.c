// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "base/error.h"
#include "base/library.h"
#include "cli/metric_options.h"
#include "cli/verbs.h"
#include "events/names.h"
#include "events/tracepoints.h"
#include "metrics/plan.h"

static const char about[] =
	"Lists the events and metrics that work here. A WORD is a kind (hardware, cache,\n"
	"software, pmu, vendor, tracepoint, event, metric or metricgroup), a group of\n"
	"metrics, or a part of a name, which may hold * and ?.";

struct lister {
	struct listing *listing;
	struct catalog *catalog;
	char **words;
	bool all, may_probe;
	unsigned int nr_matches, nr_hidden, nr_untried, nr_tracepoints;
};

struct item {
	const char *name, *kind, *description;
	const char *reason;		/* why it does not work here */
	const struct metric *metric;
	bool untried;
};

static bool is_kind(const char *word, const struct item *item)
{
	static const char *const short_names[][2] = { { "hw", "hardware" }, { "sw", "software" } };
	g_autofree char *plural = g_strconcat(item->kind, "s", NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(short_names); i++)
		if (!strcmp(word, short_names[i][0]))
			word = short_names[i][1];
	if (!strcmp(word, "event") || !strcmp(word, "events"))
		return !g_str_has_prefix(item->kind, "metric");
	return !strcmp(word, item->kind) || !strcmp(word, plural);
}

static bool word_matches(const char *word, const struct item *item)
{
	g_autofree char *lower = g_ascii_strdown(word, -1), *name = g_ascii_strdown(item->name, -1);

	for (char **group = item->metric ? item->metric->groups : NULL; group && *group; group++)
		if (!g_ascii_strcasecmp(*group, word))
			return true;
	if (strpbrk(word, "*?"))
		return !fnmatch(lower, name, 0);
	if (is_kind(lower, item))
		return true;
	return strlen(word) > 2 && strstr(name, lower) &&
	       !g_strv_contains((const char *const[]){ "event", "events", "software", "hardware",
						       "pmu", "metric", "cache", NULL }, lower);
}

static bool is_wanted(const struct lister *lister, const struct item *item)
{
	for (char **word = lister->words; *word; word++) {
		g_autofree char *usual = event_name__key(*word);

		if (word_matches(*word, item) || !g_ascii_strcasecmp(usual, item->name))
			return true;
	}
	return !*lister->words;
}

static void print_optional(struct listing *listing, const char *text)
{
	if (text && *text)
		listing__text(listing, text);
	else
		listing__absent(listing);
}

static void print_item(struct lister *lister, const struct item *item)
{
	struct listing *listing = lister->listing;
	const struct metric *metric = item->metric;

	lister->nr_matches++;
	if (item->reason && !lister->all && (!metric || metric->origin == METRIC_BUILT_IN)) {
		lister->nr_hidden++;
		return;
	}
	listing__text(listing, item->name);
	listing__text(listing, item->kind);
	if (!item->reason && (item->untried || !lister->may_probe)) {
		lister->nr_untried++;
		listing__null(listing, NULL);
	} else {
		listing__bool(listing, !item->reason);
	}
	if (metric)
		listing__texts(listing, (const char *const *)metric->groups,
			       g_strv_length(metric->groups));
	else
		listing__absent(listing);
	print_optional(listing, metric ? metric->expression : NULL);
	print_optional(listing, metric ? metric->unit : NULL);
	print_optional(listing, item->description);
	print_optional(listing, item->reason);
	if (item->reason) {
		g_autofree char *text = g_strconcat("cannot run here: ", item->reason, NULL);

		listing__text(listing, text);
	} else {
		print_optional(listing, item->description);
	}
	listing__end_row(listing);
}

static probe_fn lister_probe(const struct lister *lister)
{
	return lister->may_probe ? events__probe : events__guess;
}

static enum probe_result try_event(const struct lister *lister, const char *name, GError **why)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	GPtrArray *group;

	if (catalog__parse_groups(lister->catalog, groups, name, NULL, why) || !groups->len)
		return PROBE_FAILS;
	group = groups->pdata[0];
	return lister_probe(lister)((struct event **)group->pdata, group->len, why);
}

static void list_event(struct lister *lister, const struct catalog_entry *entry)
{
	struct item item = { entry->name, entry->kind, .description = entry->description };
	bool tracepoint = !strcmp(entry->kind, "tracepoint");
	g_autoptr(GError) why = NULL;

	if (!is_wanted(lister, &item))
		return;
	/* Thousands of them would bury the rest. */
	if (tracepoint && !*lister->words && !lister->all &&
	    listing__format(lister->listing) == FORMAT_TABLE) {
		lister->nr_tracepoints++;
		return;
	}
	if (!tracepoint && try_event(lister, entry->name, &why) == PROBE_DENIED) {
		item.untried = true;
		g_clear_error(&why);
	}
	item.reason = why ? why->message : NULL;
	print_item(lister, &item);
}

/* A group works if one of its metrics does, and is described by those that do. */
static void list_group(struct lister *lister, const struct plan *plan, const char *name)
{
	g_autoptr(GString) members = g_string_new(NULL);
	struct item item = { .name = name, .kind = "metricgroup" };
	const char *reason = NULL;

	if (!is_wanted(lister, &item))
		return;
	for (guint i = 0; i < plan->metrics->len; i++) {
		const struct planned *planned = plan->metrics->pdata[i];

		if (!g_strv_contains((const char *const *)planned->metric->groups, name))
			continue;
		if (planned->reason)
			reason = planned->reason;
		else
			g_string_append_printf(members, "%s%s", members->len ? ", " : "",
					       planned->metric->label);
	}
	item.description = members->str;
	item.reason = members->len ? NULL : reason;
	print_item(lister, &item);
}

static void list_groups(struct lister *lister, const struct plan *plan)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GList) names = NULL;

	for (guint i = 0; i < plan->metrics->len; i++) {
		const struct planned *planned = plan->metrics->pdata[i];

		for (char **group = planned->metric->groups; *group; group++)
			if (**group)
				g_hash_table_add(seen, *group);
	}
	names = g_list_sort(g_hash_table_get_keys(seen), (GCompareFunc)strcmp);
	for (GList *name = names; name; name = name->next)
		list_group(lister, plan, name->data);
}

static int list_metrics(struct lister *lister, struct selection *selection, GError **err)
{
	struct plan_target target = {
		.catalog = lister->catalog,
		.probe = lister_probe(lister),
		.check_only = true,
	};
	const GPtrArray *metrics = metric_table__metrics(selection->table);
	struct plan *plan __free_plan = NULL;

	for (guint i = 0; i < metrics->len; i++)
		selection__choose(selection, metrics->pdata[i], false);
	plan = plan__for_target(selection, &target, err);
	if (!plan)
		return -1;

	for (guint i = 0; i < plan->metrics->len; i++) {
		const struct planned *planned = plan->metrics->pdata[i];
		const struct metric *metric = planned->metric;
		struct item item = { metric->label, "metric", metric->description, planned->reason,
				     .metric = metric };

		if (is_wanted(lister, &item))
			print_item(lister, &item);
	}
	list_groups(lister, plan);
	return 0;
}

static void add_remarks(const struct lister *lister)
{
	g_autoptr(GError) why = NULL, missing = NULL;
	g_autofree char *tracefs = tracepoints__dir("/", &why);

	if (lister->nr_tracepoints)
		listing__remark(lister->listing, "%u tracepoints; 'perfledger list tracepoint' shows them",
				lister->nr_tracepoints);
	if (!tracefs && (!*lister->words || !lister->nr_matches))
		listing__remark(lister->listing, "%s", why->message);
	if (library__load(LIBRARY_PFM, &missing))
		listing__remark(lister->listing, "%s", missing->message);
	if (lister->nr_hidden)
		listing__remark(lister->listing, "%u more do not work here; --all says why",
				lister->nr_hidden);
	if (lister->nr_untried)
		listing__remark(lister->listing, "%u of these could not be tried; run as root to check them",
				lister->nr_untried);
	if (!lister->nr_matches)
		listing__remark(lister->listing, "nothing matches; 'perfledger list' shows all");
}

static int print_list(struct lister *lister, struct selection *selection, GError **err)
{
	const GPtrArray *entries = catalog__entries(lister->catalog);
	struct listing *listing = lister->listing;

	listing__column(listing, "name", COLUMN_TEXT);
	listing__column(listing, "kind", COLUMN_TEXT);
	listing__column(listing, "works", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "groups", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "expression", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "unit", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "description", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "reason", COLUMN_TEXT, COLUMN_NO_TABLE);
	listing__column(listing, "about", COLUMN_TEXT, COLUMN_TABLE_ONLY);

	for (guint i = 0; i < entries->len; i++)
		list_event(lister, entries->pdata[i]);
	if (list_metrics(lister, selection, err)) {
		listing__abandon(listing);
		return -1;
	}
	add_remarks(lister);
	return listing__finish(listing, err);
}

int cmd_list(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new("list [OPTION...] [WORD...]", about);
	g_autoptr(GPtrArray) none = g_ptr_array_new(), files = g_ptr_array_new();
	struct catalog *catalog __free_catalog = catalog__new("/");
	struct selection *selection __free_selection = NULL;
	struct lister lister = { .catalog = catalog, .may_probe = events__may_probe() };
	struct listing_options listing = {};

	options__flag(opts, 0, "all", &lister.all, "also what does not work here, and why");
	options__strings(opts, 0, "metrics-file", "PATH", files,
			 "also those of a file or directory of perf's pmu-events");
	options__listing(opts, &listing);
	lister.words = options__parse(opts, argc, argv, err);
	if (!lister.words)
		return -1;
	selection = selection__new(&(struct metric_options){ none, none, files }, catalog, err);
	if (!selection)
		return -1;

	listing.limit = listing.limit ?: LISTING_ALL;
	lister.listing = listing__new(stdout, &listing);
	return print_list(&lister, selection, err);
}
