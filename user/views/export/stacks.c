// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "views/export/stacks.h"

static void each_sample(const struct stacks *stacks,
			void (*fn)(const struct stack *stack, void *arg), void *arg)
{
	const struct filter *filter = &stacks->export->opts->report.filter;
	const GPtrArray *samples = stacks->profile->samples;

	for (guint i = 0; i < samples->len; i++) {
		const struct profile_sample *sample = samples->pdata[i];
		const struct estimate values[] = {
			{ .count = sample->count, .coverage = 1, .counted = true },
			{ .count = sample->period, .coverage = 1, .counted = true },
		};

		if (filter__passes(filter, &sample->thread, sample->cgroup))
			fn(&(struct stack){ sample->thread, sample->cgroup, sample->frame, values }, arg);
	}
}

static void each_row(const struct stacks *stacks, void (*fn)(const struct stack *stack, void *arg),
		     void *arg)
{
	const struct counter_set *counters = recording__counters(stacks->export->rec);
	g_autofree struct estimate *values = g_new(struct estimate, counters->nr_events);
	const struct aggregate *rows = stacks->export->rows;

	for (size_t i = 0; i < aggregate__nr_rows(rows); i++) {
		const struct row *row = aggregate__row(rows, i);
		struct stack stack = { .cgroup = row->cgroup, .values = values };

		if (row->id)
			stack.thread = (struct thread){
				.id = row->id, .tid = row->tid, .pid = row->pid, .comm = row->comm,
			};
		for (unsigned int e = 0; e < counters->nr_events; e++)
			values[e] = recorded_event__estimate(&counters->events[e], row->values);
		fn(&stack, arg);
	}
}

void stacks__each(const struct stacks *stacks, void (*fn)(const struct stack *stack, void *arg),
		  void *arg)
{
	if (stacks->profile)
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
		estimated += estimate.counted && estimate.coverage < 1;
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
			  stacks->profile ? ", or add --counts" : "");
}

int stacks__init(struct stacks *stacks, struct export *export, GError **err)
{
	const struct counter_set *counters = recording__counters(export->rec);
	const struct export_options *opts = export->opts;

	*stacks = (struct stacks){ .export = export, .quantities = g_ptr_array_new() };
	if (recording__has_samples(export->rec) && !opts->counts) {
		stacks->profile = profile__load(export->rec, export->span, err);
		if (!stacks->profile)
			return -1;
		g_ptr_array_add(stacks->quantities, "samples");
		g_ptr_array_add(stacks->quantities, (char *)stacks->profile->event);
		stacks->weight = 1;
	}
	for (unsigned int i = 0; !stacks->profile && i < counters->nr_events; i++) {
		g_ptr_array_add(stacks->quantities, (char *)counters->events[i].name);
		remark_on_coverage(export, &counters->events[i]);
	}
	if (!stacks->quantities->len)
		return fail(err, "%s counts no event; there is nothing to export",
			    recording__name(export->rec));
	return opts->event ? choose_weight(stacks, opts->event, err) : 0;
}

void stacks__release(struct stacks *stacks)
{
	g_clear_pointer(&stacks->profile, profile__free);
	g_clear_pointer(&stacks->quantities, g_ptr_array_unref);
}
