// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "query/sample_check.h"
#include "views/html/cells.h"
#include "views/html/flame.h"
#include "views/html/stacks.h"

static const struct {
	const char *tab, *noun;
} profiles[NR_PROFILE_KINDS] = {
	[PROFILE_CPU] = { "on-CPU", "samples" },
	[PROFILE_WAITS] = { "off-CPU", "waits" },
};

struct stacks {
	struct samples *samples;
	struct call_source *source;
	struct breakdown *breakdown;
	struct cells of_nodes, of_functions;

	/* The rows of the table of functions, as two places in @strings each: name and binary. */
	GHashTable *rows;
	GString *functions;
	struct page_strings strings;
};

/* Inlined code is in the row of the function that it was compiled into, unless --inline is given. */
static int row_of(const struct call_frame *frame, void *arg)
{
	struct stacks *stacks = arg;
	bool is_new;
	int *row;

	if (!frame->binary ||
	    (frame->kind == CALL_INLINED && !stacks->samples->query.filter->splits_inlined))
		return NO_ROW;
	row = tuples__get(stacks->rows, TUPLE(WORD(frame->name), WORD(frame->binary), WORD(frame->why)),
			  sizeof(*row), &is_new);
	if (is_new) {
		*row = g_hash_table_size(stacks->rows) - 1;
		page__append_number(stacks->functions,
				    page_strings__place(&stacks->strings,
							frame->why ? UNKNOWN_SYMBOL : frame->name));
		page__append_number(stacks->functions,
				    page_strings__place(&stacks->strings, frame->binary));
	}
	return *row;
}

static void add_sample(struct stacks *stacks, const struct profile_sample *sample)
{
	unsigned int cgroup = breakdown__cgroup(stacks->breakdown, sample->task->cgroup);
	const struct profile_location *place = samples__place(stacks->samples, sample);
	int row = NO_ROW;

	if (samples__passes_code(stacks->samples, sample->frame->location)) {
		cells__add(&stacks->of_nodes, call_source__add(stacks->source, sample)->index, cgroup,
			   &sample->period);
		row = row_of(call_source__frame(stacks->source, place), stacks);
	}
	cells__add(&stacks->of_functions, row, cgroup, (uint64_t[]){ sample->count, sample->period });
}

static int add_points(struct stacks *stacks, GError **err)
{
	const struct profile_sample *sample;

	for (guint i = 0; i < stacks->breakdown->points->len; i++) {
		if (samples__select(stacks->samples, breakdown__point(stacks->breakdown, i), err))
			return -1;
		for_each_sample_of_tasks(sample, stacks->samples)
			add_sample(stacks, sample);
		cells__end_point(&stacks->of_nodes);
		cells__end_point(&stacks->of_functions);
	}
	return 0;
}

static int add_notes(GPtrArray *notes, struct samples *samples, GError **err)
{
	uint64_t filtered = samples->all.samples - samples->selected.samples;

	if (samples->profile->kind == PROFILE_WAITS)
		add_note(notes, "%" PRIu64 " waits in this page; widths are their times", samples->selected.samples);
	else
		add_note(notes, "%" PRIu64 " samples of %s in this page; widths are estimates from them",
			 samples->selected.samples, samples->profile->event);
	if (filtered)
		add_note(notes, "%" PRIu64 " more were filtered out", filtered);
	if (!samples->profile->has_callers)
		add_note(notes, "they have no callers; record those with -g");
	if (filter__has_code(samples->query.filter))
		add_note(notes, "this page has no counts, as --symbol and --binary cannot narrow them");
	return samples__add_caveats(samples, notes, err);
}

/* A filter on code leaves out stacks that a function's total counts, so then there are no totals. */
static void describe_table(struct json_object *table, struct stacks *stacks)
{
	const struct profile *profile = stacks->samples->profile;
	g_autofree char *title = g_strconcat(profile->event, profile->is_time ? " (ms)" : "", NULL);
	bool has_totals = profile->has_callers && !stacks->of_nodes.is_full &&
			  !filter__has_code(stacks->samples->query.filter);

	json_object_object_add(table, "functions", page__list(stacks->functions));
	json_object_object_add(table, "cells", cells__to_json(&stacks->of_functions));
	json_object_object_add(table, "hasTotals", json_object_new_boolean(has_totals));
	json_object_object_add(table, "countTitle", page__text(profiles[profile->kind].noun));
	json_object_object_add(table, "periodTitle", page__text(title));
}

static int add_graph(struct page *page, struct stacks *stacks, struct call_tree *tree,
		     bool is_one_of_two, GError **err)
{
	const struct profile *profile = stacks->samples->profile;
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	struct json_object *view, *table;
	double scale = 0;

	call_source__survey(stacks->source);
	if (add_notes(notes, stacks->samples, err) ||
	    (is_one_of_two && samples__time_scale(stacks->samples, &scale, err)))
		return -1;

	table = json_object_new_object();
	stacks->functions = g_string_new(NULL);
	page_strings__init(&stacks->strings, table);
	if (add_points(stacks, err)) {
		g_string_free(stacks->functions, TRUE);
		json_object_put(table);
		return -1;
	}
	view = page__add_flame(page, tree, &(struct flame_options){
		is_one_of_two || profile->kind != PROFILE_CPU ? profiles[profile->kind].tab : NULL,
		profile->event, profile->is_time, false, notes, row_of, stacks
	});
	describe_table(table, stacks);
	json_object_object_add(view, "table", table);
	json_object_object_add(view, "cells", cells__to_json(&stacks->of_nodes));
	json_object_object_add(view, "profile", json_object_new_int(profile->kind));
	json_object_object_add(view, "timeScale", page__number(scale));
	return 0;
}

static int add_profile(struct page *page, struct breakdown *breakdown, const struct query *query,
		       bool is_one_of_two, bool *has_cells, GError **err)
{
	struct samples *samples __free_samples = samples__new(query, err);
	struct call_tree *tree __free_call_tree = call_tree__new(FLAME_FRAMES_MAX / (1 + is_one_of_two));
	struct call_source *source __free_call_source = NULL;
	g_autoptr(GHashTable) rows = tuples__new();
	struct stacks stacks;
	int ret;

	if (!samples)
		return -1;
	samples__find_shared_names(samples);
	source = call_source__new(tree, samples, &(struct call_tree_input){ .side = NEW, .nr_runs = 1 });
	stacks = (struct stacks){ samples, source, breakdown, .rows = rows };
	cells__init(&stacks.of_nodes, 1, SAMPLE_NUMBERS_MAX);
	cells__init(&stacks.of_functions, 2, SAMPLE_NUMBERS_MAX);
	ret = add_graph(page, &stacks, tree, is_one_of_two, err);
	*has_cells = !stacks.of_functions.is_full;
	page_strings__release(&stacks.strings);
	cells__release(&stacks.of_nodes);
	cells__release(&stacks.of_functions);
	return ret;
}

int page__add_stacks(struct page *page, struct breakdown *breakdown, const struct query *query,
		     bool has_cells[NR_PROFILE_KINDS], GError **err)
{
	bool has_both = recording__profile_event(query->rec, PROFILE_CPU) &&
			recording__profile_event(query->rec, PROFILE_WAITS);

	/* The one that was asked for comes first. */
	for (int i = 0; i < NR_PROFILE_KINDS; i++) {
		struct filter filter = *query->filter;
		struct query of_kind = { query->rec, query->span, &filter, query->keys };

		filter.profile = (filter.profile + i) % NR_PROFILE_KINDS;
		if (recording__profile_event(query->rec, filter.profile) &&
		    add_profile(page, breakdown, &of_kind, has_both, &has_cells[filter.profile], err))
			return -1;
	}
	if (has_both)
		page__add_view(page, "wallClock", "Stacks", "wall clock");
	return 0;
}
