// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "query/sample_check.h"
#include "query/stack_ends.h"
#include "views/export/stacks.h"

static void each_sample(const struct stacks *stacks,
			void (*fn)(const struct stack *stack, void *arg), void *arg)
{
	const struct profile_sample *sample;

	for_each_sample(sample, stacks->samples) {
		const struct estimate values[] = {
			{ .count = sample->count, .coverage = 1, .counted = true },
			{ .count = sample->period, .coverage = 1, .counted = true },
		};

		fn(&(struct stack){
			sample->task->thread, sample->task->cgroup, sample->frame, values,
			stack_end__mark(sample->task->stack_end)
		}, arg);
	}
}

static void each_row(const struct stacks *stacks, void (*fn)(const struct stack *stack, void *arg),
		     void *arg)
{
	const struct counter_set *counters = recording__counters(stacks->export->query.rec);
	g_autofree struct estimate *values = g_new(struct estimate, counters->nr_events);
	const struct aggregate *rows = stacks->export->rows;

	for (size_t i = 0; i < aggregate__nr_rows(rows); i++) {
		const struct row *row = aggregate__row(rows, i);
		const struct task_key *key = &row->key;
		struct stack stack = { .cgroup = key->cgroup, .values = values };

		stack.thread = (struct thread){
			.id = key->id, .tid = key->tid, .pid = key->pid, .comm = key->comm,
		};
		for (unsigned int e = 0; e < counters->nr_events; e++)
			values[e] = recorded_event__estimate(&counters->events[e], row->values);
		fn(&stack, arg);
	}
}

void stacks__each(const struct stacks *stacks, void (*fn)(const struct stack *stack, void *arg),
		  void *arg)
{
	if (stacks->samples)
		each_sample(stacks, fn, arg);
	else
		each_row(stacks, fn, arg);
}

static void remark_on_coverage(struct export *export, const struct recorded_event *event)
{
	size_t nr = aggregate__nr_rows(export->rows), estimated = 0, uncounted = 0;

	for (size_t i = 0; event->multiplexed && i < nr; i++) {
		const struct row *row = aggregate__row(export->rows, i);
		struct estimate estimate = recorded_event__estimate(event, row->values);

		uncounted += !estimate.counted;
		estimated += estimate.counted && estimate.scale != 1;
	}
	if (estimated)
		export__remark(export, "estimated: %s in %zu of %zu rows, each scaled by its coverage",
			       event->name, estimated, nr);
	if (uncounted)
		export__remark(export, "not counted: %s in %zu of %zu rows, which weigh nothing here",
			       event->name, uncounted, nr);
}

static int choose_weight(struct stacks *stacks, const char *name, GError **err)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (guint i = 0; i < stacks->quantities->len; i++) {
		stacks->weight = i;
		if (!g_ascii_strcasecmp(name, stacks->quantities->pdata[i]))
			return 0;
		g_string_append_printf(known, "%s%s", i ? ", " : "", (char *)stacks->quantities->pdata[i]);
	}
	return fail_usage(err, "--event: these stacks have no '%s'; use one of %s%s", name, known->str,
			  stacks->samples ? ", or add --counts" : "");
}

int stacks__init(struct stacks *stacks, struct export *export, GError **err)
{
	const struct counter_set *counters = recording__counters(export->query.rec);
	const struct export_options *opts = export->opts;
	bool has_code_filter = filter__has_code(&opts->report.filter);

	*stacks = (struct stacks){ .export = export, .quantities = g_ptr_array_new() };
	/* --waits and a filter on code need samples, so they fail here if there are none. */
	if ((recording__has_samples(export->query.rec) && !opts->counts) || has_code_filter ||
	    opts->report.filter.profile == PROFILE_WAITS) {
		stacks->samples = samples__new(&export->query, err);
		if (!stacks->samples || samples__add_caveats(stacks->samples, export->caveats.lines, err))
			return -1;
		samples__find_shared_names(stacks->samples);
		if (has_code_filter && !stacks->samples->selected.samples)
			export__remark(export, "no sample matches the filters");
		g_ptr_array_add(stacks->quantities, "samples");
		g_ptr_array_add(stacks->quantities, (char *)stacks->samples->profile->event);
		stacks->weight = 1;
	}
	for (unsigned int i = 0; !stacks->samples && i < counters->nr_events; i++) {
		g_ptr_array_add(stacks->quantities, (char *)counters->events[i].name);
		remark_on_coverage(export, &counters->events[i]);
	}
	if (!stacks->quantities->len)
		return fail(err, "%s counts no event; there is nothing to export",
			    recording__name(export->query.rec));
	return opts->event ? choose_weight(stacks, opts->event, err) : 0;
}

void stacks__release(struct stacks *stacks)
{
	g_clear_pointer(&stacks->samples, samples__free);
	g_clear_pointer(&stacks->quantities, g_ptr_array_unref);
}
