// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/metric_options.h"
#include "cli/reading.h"
#include "cli/verbs.h"
#include "output/stream.h"
#include "store/writer.h"
#include "views/diff/print.h"
#include "views/html/html.h"

#define FAILURES_SHOWN 10

static const char usage[] =
	"diff [OPTION...] [OLD NEW]\n"
	"       perfledger diff [OPTION...] --old FILE... --new FILE...";

static const char about[] =
	"Compares the counters, metrics and samples of recordings, by default of\n"
	DEFAULT_RECORDING ".old and " DEFAULT_RECORDING ". Repeated runs tell a change from noise.";

struct file_list {
	GPtrArray *paths;
	char **argv;
};

/* Takes every word up to the next option, as getopt_long() lets its caller do. */
static int add_files(void *data, const char *text, GError **err)
{
	const struct file_list *list = data;

	if (g_str_has_prefix(text, "--"))
		return fail(err, "it needs a file before %s", text);
	g_ptr_array_add(list->paths, (char *)text);
	while (list->argv[optind] && list->argv[optind][0] != '-')
		g_ptr_array_add(list->paths, list->argv[optind++]);
	return 0;
}

/* Splits at commas, except those within an event such as cpu/event=1,umask=2/. */
static int add_measures(void *names, const char *text, GError **err)
{
	const char *start = text;
	bool in_terms = false;

	do {
		in_terms ^= *text == '/';
		if (*text && (*text != ',' || in_terms))
			continue;
		g_ptr_array_add(names, g_strstrip(g_strndup(start, text - start)));
		start = text + 1;
	} while (*text++);
	return 0;
}

static int set_limit(void *data, const char *text, GError **err)
{
	double *limit = data;
	char *end;

	*limit = g_ascii_strtod(text, &end) / 100;
	if (end != text && isfinite(*limit) && *limit >= 0) {
		if (!strcmp(end + strspn(end, " "), "%") || (!*end && (*limit >= 0.01 || !*limit)))
			return 0;
		if (!*end)
			return fail(err, "'%s' is ambiguous; write %s%% or %g%%", text, text, *limit * 1e4);
	}
	return fail(err, "'%s' is not a percentage, such as 5%%", text);
}

static int take_operands(struct diff_options *opts, char **operands, GError **err)
{
	static char *const defaults[] = { DEFAULT_RECORDING ".old", DEFAULT_RECORDING };
	GPtrArray *const *paths = opts->paths;

	if (paths[OLD]->len || paths[NEW]->len) {
		if (*operands)
			return fail_usage(err, "'%s' is neither old nor new; put it after --old or --new",
					  *operands);
		if (!paths[OLD]->len || !paths[NEW]->len)
			return fail_usage(err, "--old and --new go together; give both");
		return 0;
	}
	if (*operands && g_strv_length(operands) != NR_SIDES)
		return fail_usage(err, "diff takes two recordings, OLD and NEW, or several as --old FILE... --new FILE...");
	for (int side = 0; side < NR_SIDES; side++)
		g_ptr_array_add(paths[side], *operands ? operands[side] : defaults[side]);
	return 0;
}

static int conclude(const struct diff *diff, bool strict, GError **err)
{
	const GPtrArray *failures = diff->failures;

	for (guint i = 0; i < MIN(failures->len, FAILURES_SHOWN); i++)
		notice("failed: %s", (char *)failures->pdata[i]);
	if (failures->len)
		return fail(err, "--fail-above: %u %s by more than %g%%", failures->len,
			    failures->len == 1 ? "amount grew" : "amounts grew",
			    100 * diff->opts->fail_above);
	return strict ? runs__check_strict(&diff->runs, err) : 0;
}

/* @common has what diff shares with report. */
static int compare(struct diff_options *opts, const struct report_options *common, GError **err)
{
	struct diff *diff __free_diff = NULL;
	int ret;

	opts->filter = &common->filter;
	diff = diff__new(opts, err);
	if (!diff)
		return -1;
	if (common->listing.format == FORMAT_TABLE)
		ret = diff__print_tables(diff, &common->listing, stdout, err);
	else if (common->listing.format == FORMAT_HTML)
		ret = diff__print_html(diff, &common->listing, stdout, err);
	else
		ret = diff__print_data(diff, &common->listing, stdout, err);
	return ret ?: conclude(diff, common->strict, err);
}

int cmd_diff(int argc, char **argv, GError **err)
{
	struct options *opts __free_options = options__new(usage, about);
	struct report_options common __clear_report_options = {};
	g_autoptr(GPtrArray) old = g_ptr_array_new(), new = g_ptr_array_new();
	g_autoptr(GPtrArray) measures = g_ptr_array_new_with_free_func(g_free);
	struct file_list lists[NR_SIDES] = { { old, argv }, { new, argv } };
	struct metric_options metrics __release_metric_options;
	struct diff_options diff = {
		.paths = { old, new }, .sort = SORT_DEFAULT,
		.measures = measures, .metrics = &metrics, .fail_above = NAN,
	};
	char **operands;

	options__callback(opts, 0, "old", "FILE...", add_files, &lists[OLD], "the runs before");
	options__callback(opts, 0, "new", "FILE...", add_files, &lists[NEW], "the runs after");
	options__keys(opts, DIFF_KEYS, &diff.by,
		      "what a row is; keys combine, as in comm,symbol (default: symbol, if there are samples)");
	options__callback(opts, 'e', "event", "NAME,...", add_measures, measures,
			  "only these events and metrics, or '" SAMPLES_MEASURE "'");
	options__choice(opts, 's', "sort", DIFF_SORT_NAMES, &diff.sort,
			"the order of rows (default: the largest change first)");
	options__listing(opts, &common.listing);
	options__fit(opts, &common.listing);
	options__offer_html(opts);
	options__callback(opts, 0, "fail-above", "PERCENT", set_limit, &diff.fail_above,
			  "exit with 1 if a total or a row grew by more, such as 5%");
	options__flag(opts, 0, "strict", &common.strict, "fail if anything was lost or unmeasured");
	options__time_range(opts, &common.filter);
	options__thread_filter(opts, &common.filter);
	options__cgroup_filter(opts, &common.filter);
	options__cpu_filter(opts, &common.filter);
	options__code_filter(opts, &common.filter);
	options__inline(opts, &common.filter);
	options__wait_profile(opts, &common.filter);
	metric_options__init(&metrics, opts);

	operands = options__parse(opts, argc, argv, err);
	if (!operands || take_operands(&diff, operands, err))
		return -1;
	return compare(&diff, &common, err);
}
