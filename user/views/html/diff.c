// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "views/diff/print.h"
#include "views/html/flame.h"
#include "views/html/html.h"

/* A function has the label of its pair, so that its old and new samples share a frame. */
static struct function paired_function(const struct function *function, const void *pairs)
{
	const struct function_pair *pair = function_pairs__find(pairs, function);
	struct function shown = pair ? pair->shown : *function;

	/* Two builds with different names do not pair, but their frames should still merge. */
	shown.shares_name &= pair && pair->binary->binary[OLD] && pair->binary->binary[NEW];
	/* A function without a name cannot be found again in another build. */
	shown.unnamed_addr = 0;
	return shown;
}

static void find_shared_names(const struct diff *diff, struct samples *samples)
{
	const GPtrArray *index = functions__index(samples->functions, samples->profile);

	samples__find_shared_names(samples);
	for (guint i = 0; i < index->len; i++) {
		const struct function *function = index->pdata[i];
		struct function_pair *pair = function_pairs__find(diff->functions, function);

		if (pair)
			pair->shown.shares_name |= function->shares_name;
	}
}

static struct call_source *source_of(struct call_tree *tree, const struct diff *diff,
				     const struct run *run)
{
	return call_source__new(tree, run->samples, &(struct call_tree_input){
		run->side, diff->runs.nr_on[run->side], paired_function, diff->functions
	});
}

static void add_flame(struct page *page, const struct diff *diff)
{
	struct call_tree *tree __free_call_tree = call_tree__new(FLAME_FRAMES_MAX);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	const struct diff_amount *total = diff->samples->total->side;
	unsigned int with_callers = 0;
	bool is_time = false;

	for_each_run(run, &diff->runs)
		find_shared_names(diff, run->samples);
	for_each_run(run, &diff->runs) {
		struct call_source *source __free_call_source = source_of(tree, diff, run);

		call_source__survey(source);
	}
	for_each_run(run, &diff->runs) {
		struct call_source *source __free_call_source = source_of(tree, diff, run);
		const struct profile_sample *sample;

		for_each_sample(sample, run->samples)
			call_source__add(source, sample);
		with_callers += run->samples->profile->has_callers;
		is_time = run->samples->profile->is_time;
	}
	add_note(notes, "%.0f old and %.0f new samples of %s a run; colours show change, not significance",
		 total[OLD].samples, total[NEW].samples, diff->samples->event);
	if (with_callers < diff->runs.nr)
		add_note(notes, "%s have no callers; record those with -g",
			 with_callers ? "some runs" : "they");
	page__add_flame(page, tree, &(struct flame_options){
		.event = diff->samples->event, .is_time = is_time,
		.is_differential = true, .notes = notes,
	});
}

static int add_tables(struct page *page, const struct diff *diff, const struct listing_options *given,
		      GError **err)
{
	g_autofree char *heading = g_strconcat("By ", keys__name(diff->by), NULL);

	for (guint i = 0; i < diff->measures->len; i++) {
		g_autofree char *title = diff_measure__title(diff->measures->pdata[i]);
		struct sheet *sheet __free_sheet = sheet__new();
		struct listing_options opts = page__listing(sheet, given);

		if (diff__print_table(diff, diff->measures->pdata[i], &opts, stdout, err))
			return -1;
		diff__explain(diff, sheet->remarks);
		page__add_sheet(page, heading, title, sheet);
	}
	return 0;
}

/* A page makes two comparisons, so this skips the sentences that it has already. */
static void warn(struct page *page, GHashTable *said, const char *prefix, const GPtrArray *sentences)
{
	for (guint i = 0; i < sentences->len; i++) {
		char *line = g_strconcat(prefix, sentences->pdata[i], NULL);

		if (g_hash_table_add(said, line))
			page__warn(page, line);
	}
}

/* A page has room for the counters and metrics too, which a comparison of code leaves out. */
static int add_counts(struct page *page, GHashTable *said, const struct diff *of_code,
		      const struct listing_options *listing, GError **err)
{
	struct diff_options opts = *of_code->opts;
	struct filter filter = *opts.filter;
	struct diff *diff __free_diff = NULL;

	opts.by = diff__keys_of_counts(of_code);
	opts.fail_above = NAN;
	filter.splits_inlined = false;
	opts.filter = &filter;
	diff = diff__new(&opts, err);
	if (!diff)
		return -1;
	warn(page, said, "", diff->notes);
	return add_tables(page, diff, listing, err);
}

int diff__print_html(const struct diff *diff, const struct listing_options *opts, FILE *out,
		     GError **err)
{
	g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const struct recording *old = runs__first(&diff->runs, OLD), *new = runs__first(&diff->runs, NEW);
	g_autofree char *title = g_strdup_printf("from %s to %s", recording__name(old),
						 recording__name(new));
	struct page *page __free_page = page__new(title, diff->opts->filter);

	page__describe(page, side_names[OLD], old);
	page__describe(page, side_names[NEW], new);
	warn(page, said, "failed: ", diff->failures);
	warn(page, said, "", diff->warnings);
	warn(page, said, "", diff->notes);
	if (diff->samples)
		add_flame(page, diff);
	if (add_tables(page, diff, opts, err) ||
	    (diff->by & CODE_KEYS && !filter__has_code(diff->opts->filter) &&
	     add_counts(page, said, diff, opts, err)))
		return -1;
	return page__print(page, out, err);
}
