// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "views/report/columns.h"
#include "views/report/program_columns.h"

/* A table draws no branches deeper than this; the cgroups there show their whole path. */
#define TREE_DEPTH_MAX 32

enum field_kind {
	FIELD_INTERVAL, FIELD_START, FIELD_END,
	FIELD_START_CLOCK,
	FIELD_END_CLOCK,
	FIELD_ID, FIELD_TID, FIELD_PID, FIELD_COMM, FIELD_CPU,
	FIELD_CGROUP, FIELD_CGROUP_LABEL, FIELD_CGROUP_ID, FIELD_PARENT_ID, FIELD_REMOVED,
	FIELD_ON_CPU, FIELD_COUNT, FIELD_RAW, FIELD_COVERAGE, FIELD_COVERAGE_IF_PARTIAL,
	FIELD_STAT, FIELD_DERIVED, FIELD_MARKS, FIELD_MARKED, FIELD_PROGRAM,
};

struct field {
	enum field_kind kind;
	bool subtree;
	const struct recorded_event *event;
	const struct derived *derived;
	enum mark mark;
	enum task_stat stat;
	enum program_field program;
};

struct columns {
	struct listing *listing;
	const struct counter_set *counters;
	unsigned int keys;
	const struct report_options *opts;
	GArray *fields;
	unsigned int depth;	/* in a tree, of the row being printed */
	struct program program;	/* of the row being printed, if it is one process */
	const struct recording *rec;
	bool marked[NR_MARKS];	/* whether the table has shown this mark */
};

static const struct {
	char sign;
	const char *key, *subtree_key, *legend;
} marks[] = {
	[MARK_ESTIMATE] = { '~', "estimates", "subtree_estimates",
			    "an estimate, from counts that cover different times" },
	[MARK_THRESHOLD] = { '!', "over_threshold", "subtree_over_threshold",
			     "past the metric's threshold" },
};

static bool has_comm(unsigned int keys)
{
	return keys & ~(BY_CGROUP | BY_CPU);
}

static void add_field(struct columns *columns, struct field field, const struct column *column)
{
	g_array_append_val(columns->fields, field);
	listing__add_column(columns->listing, column);
}

#define add(columns, field, ...) add_field(columns, field, &(struct column){ .name = __VA_ARGS__ })
#define FIELD(...) ((struct field){ .kind = __VA_ARGS__ })

static void add_program(struct columns *columns, enum program_field first, enum program_field last)
{
	for (enum program_field i = first; keys__name_program(columns->keys) && i <= last; i++)
		add_field(columns, FIELD(FIELD_PROGRAM, .program = i), &program_columns[i]);
}

static void add_derived(struct columns *columns, bool subtree, const char *object, int flags)
{
	const GPtrArray *all = columns->opts->derived;
	bool is_table = !object, possible[NR_MARKS] = {};

	for (guint i = 0; all && i < all->len; i++) {
		const struct derived *derived = all->pdata[i];
		bool spare = derived->is_spare && g_strcmp0(derived->name, columns->opts->sort);

		if (!report_options__shows(columns->opts, derived->name) && derived->is_automatic)
			continue;
		spare &= !columns->opts->picked;
		add(columns, FIELD(FIELD_DERIVED, subtree, .derived = derived), derived->name,
		    COLUMN_REAL, flags | (spare ? COLUMN_SPARE : 0), derived->title, object,
		    derived->legend);
		for (int mark = 0; mark < NR_MARKS; mark++)
			possible[mark] |= derived->can_have[mark];
		if (is_table && (derived->can_have[MARK_ESTIMATE] || derived->can_have[MARK_THRESHOLD]))
			add(columns, FIELD(FIELD_MARKS, subtree, .derived = derived), " ", COLUMN_TEXT,
			    COLUMN_IF_USED | COLUMN_ATTACHED);
	}
	for (int mark = 0; !is_table && mark < NR_MARKS; mark++)
		if (possible[mark])
			add(columns, FIELD(FIELD_MARKED, subtree, .mark = mark),
			    subtree ? marks[mark].subtree_key : marks[mark].key, COLUMN_TEXT);
}

static void add_table_amount(struct columns *columns, struct field field, const char *name,
			     bool is_time)
{
	g_autofree char *title = g_strconcat(name, is_time ? "(ms)" : "", NULL);
	enum column_type type = is_time ? COLUMN_MSEC : COLUMN_COUNT;

	if (!report_options__shows(columns->opts, name))
		return;
	field.subtree = true;
	add(columns, field, title, type);
	if (field.event && field.event->multiplexed)
		add(columns, FIELD(FIELD_COVERAGE_IF_PARTIAL, true, field.event), "covered",
		    COLUMN_PERCENT, COLUMN_IF_USED | COLUMN_ATTACHED);
	field.subtree = false;
	if (keys__are_tree(columns->keys))
		add(columns, field, "own", type, COLUMN_ATTACHED | COLUMN_DETAIL);
}

static void add_table_stats(struct columns *columns)
{
	const char *sort = columns->opts->sort ?: "";

	for_each_stat(stat) {
		const struct stat_info *info = &stat_infos[stat];
		bool is_time = info->flags & STAT_IS_TIME;
		bool sorted = task_stat__find(sort) == stat ||
			      (info->title && !g_ascii_strcasecmp(sort, info->title));
		bool wanted = columns->opts->picked ? report_options__shows_stat(columns->opts, stat) :
						      sorted;
		g_autofree char *title = NULL;

		if (!counter_set__shows(columns->counters, stat) ||
		    !(wanted || (info->title && !columns->opts->picked)))
			continue;
		title = g_strdup_printf("%.*s%s%s",
					(int)strlen(info->title ?: info->name) -
					(is_time && !info->title ? 3 : 0), info->title ?: info->name,
					is_time ? "(ms)" : "", info->flags & STAT_IS_ESTIMATE ? "~" : "");
		add(columns, FIELD(FIELD_STAT, true, .stat = stat), title,
		    is_time ? COLUMN_MSEC : COLUMN_COUNT,
		    (info->flags & STAT_IS_SPARSE ? COLUMN_IF_USED : 0) |
		    (info->flags & STAT_IS_SPARE && !wanted ? COLUMN_SPARE : 0),
		    .legend = info->group != STATS_TICKS ? NULL :
			      "user~ and sys~ are the kernel's estimates, from timer ticks");
	}
}

/* Names come last, so that a long one does not push the amounts off the screen. */
static void add_table_columns(struct columns *columns)
{
	const struct counter_set *counters = columns->counters;
	unsigned int keys = columns->keys;
	bool has_clock = false;

	if (columns->opts->intervals && columns->opts->clock)
		add(columns, FIELD(FIELD_START_CLOCK), "from", COLUMN_TEXT);
	if (columns->opts->intervals)
		add(columns, FIELD(FIELD_END), "time", COLUMN_SECONDS);
	for (unsigned int i = 0; i < counters->nr_events; i++)
		has_clock |= counters->events[i].is_time;
	if (!has_clock)
		add_table_amount(columns, FIELD(FIELD_ON_CPU), "on-cpu", true);
	for (const struct recorded_event *event = counters->events;
	     event < counters->events + counters->nr_events; event++)
		add_table_amount(columns, FIELD(FIELD_COUNT, .event = event), event->name,
				 event->is_time);
	add_table_stats(columns);
	add_derived(columns, true, NULL, 0);
	add_program(columns, PROGRAM_ELAPSED, PROGRAM_ELAPSED);

	/* By itself, the column of CPUs also has the labels of the balance. */
	if (keys & BY_CPU)
		add(columns, FIELD(FIELD_CPU), "cpu", keys == BY_CPU ? COLUMN_TEXT : COLUMN_ID);
	if (keys == BY_CPU)
		return;
	if (keys & (BY_THREAD | BY_PROCESS | BY_TREE))
		add(columns, FIELD(FIELD_PID), "pid", COLUMN_ID);
	if (keys & BY_THREAD)
		add(columns, FIELD(FIELD_TID), "tid", COLUMN_ID);
	if (has_comm(keys))
		add(columns, FIELD(FIELD_COMM), "comm", COLUMN_TEXT, keys == BY_TREE ? COLUMN_TREE : 0);
	add_program(columns, PROGRAM_ARGUMENTS, PROGRAM_ENDING);
	add(columns, FIELD(FIELD_CGROUP_LABEL), "cgroup", COLUMN_TEXT,
	    keys == BY_CGROUP ? COLUMN_TREE : COLUMN_IF_USED | (keys & BY_CGROUP ? 0 : COLUMN_DETAIL));
}

static void add_events(struct columns *columns, struct field field, const char *object, int flags)
{
	for (unsigned int i = 0; i < columns->counters->nr_events; i++) {
		field.event = &columns->counters->events[i];
		if (report_options__shows(columns->opts, field.event->name))
			add(columns, field, field.event->name, COLUMN_COUNT, flags, NULL, object);
	}
}

static void add_amounts(struct columns *columns, bool subtree)
{
	int bare = subtree ? 0 : COLUMN_BARE;
	bool multiplexed = false;

	for (unsigned int i = 0; i < columns->counters->nr_events; i++)
		multiplexed |= columns->counters->events[i].multiplexed;

	add(columns, FIELD(FIELD_ON_CPU, subtree), subtree ? "subtree_on_cpu_ns" : "on_cpu_ns",
	    COLUMN_COUNT);
	add_events(columns, FIELD(FIELD_COUNT, subtree), subtree ? "subtree" : "counts", bare);
	if (multiplexed) {
		add_events(columns, FIELD(FIELD_RAW, subtree), subtree ? "subtree_raw" : "raw", 0);
		add_events(columns, FIELD(FIELD_COVERAGE, subtree),
			   subtree ? "subtree_coverage" : "coverage", 0);
	}
	add_derived(columns, subtree, subtree ? "subtree_metrics" : "metrics", bare);
}

static void add_stats(struct columns *columns, bool subtree)
{
	for_each_stat(stat) {
		g_autofree char *object = g_strconcat(subtree ? "subtree_" : "",
						      stat_group_keys[stat_infos[stat].group], NULL);

		if (counter_set__shows(columns->counters, stat) &&
		    report_options__shows_stat(columns->opts, stat))
			add(columns, FIELD(FIELD_STAT, subtree, .stat = stat), stat_infos[stat].name,
			    COLUMN_COUNT, 0, NULL, g_intern_string(object));
	}
}

static void add_data_columns(struct columns *columns)
{
	unsigned int keys = columns->keys;

	if (columns->opts->intervals) {
		add(columns, FIELD(FIELD_INTERVAL), "interval", COLUMN_ID);
		add(columns, FIELD(FIELD_START), "start", COLUMN_SECONDS);
		add(columns, FIELD(FIELD_END), "end", COLUMN_SECONDS);
		if (columns->opts->clock) {
			add(columns, FIELD(FIELD_START_CLOCK), "start_clock", COLUMN_TEXT);
			add(columns, FIELD(FIELD_END_CLOCK), "end_clock", COLUMN_TEXT);
		}
	}
	if (keys & BY_CPU)
		add(columns, FIELD(FIELD_CPU), "cpu", COLUMN_ID);
	if (keys & BY_THREAD)
		add(columns, FIELD(FIELD_TID), "tid", COLUMN_ID);
	if (keys & (BY_THREAD | BY_PROCESS | BY_TREE)) {
		add(columns, FIELD(FIELD_PID), "pid", COLUMN_ID);
		add(columns, FIELD(FIELD_ID), keys & BY_THREAD ? "thread_id" : "process_id", COLUMN_ID);
	}
	if (has_comm(keys))
		add(columns, FIELD(FIELD_COMM), "comm", COLUMN_TEXT);
	if (keys != BY_CPU) {
		add(columns, FIELD(FIELD_CGROUP), "cgroup", COLUMN_TEXT);
		add(columns, FIELD(FIELD_CGROUP_ID), "cgroup_id", COLUMN_ID);
	}
	if (keys == BY_CGROUP) {
		add(columns, FIELD(FIELD_PARENT_ID), "parent_id", COLUMN_ID);
		add(columns, FIELD(FIELD_REMOVED), "removed", COLUMN_TEXT);
	}
	add_amounts(columns, false);
	if (keys__are_tree(keys))
		add_amounts(columns, true);
	add_stats(columns, false);
	if (keys__are_tree(keys))
		add_stats(columns, true);
	add_program(columns, PROGRAM_PARENT, PROGRAM_SIGNAL);
}

struct columns *columns__new(struct listing *listing, const struct counter_set *counters,
			     unsigned int keys, const struct report_options *opts)
{
	struct columns *columns = g_new(struct columns, 1);

	*columns = (struct columns){
		listing, counters, keys, opts, .fields = g_array_new(FALSE, FALSE, sizeof(struct field))
	};
	if (listing__format(listing) == FORMAT_TABLE)
		add_table_columns(columns);
	else
		add_data_columns(columns);
	return columns;
}

void columns__free(struct columns *columns)
{
	g_array_unref(columns->fields);
	g_free(columns);
}

static void print_id(struct listing *listing, uint64_t id)
{
	if (id)
		listing__uint(listing, id);
	else
		listing__null(listing, "?");
}

static void print_cpu(const struct columns *columns, int cpu)
{
	char number[16];

	g_snprintf(number, sizeof(number), "%d", cpu);
	if (cpu == NO_CPU)
		listing__null(columns->listing, "-");
	else if (columns->keys == BY_CPU && listing__format(columns->listing) == FORMAT_TABLE)
		listing__text(columns->listing, number);
	else
		listing__uint(columns->listing, cpu);
}

static void print_cgroup_label(const struct columns *columns, const struct row *row)
{
	const struct cgroup *cgroup = row->key.cgroup;
	g_autofree char *path = cgroup__label(cgroup), *label = NULL;
	const char *name = path, *slash = strrchr(path, '/');

	if (columns->keys == BY_CGROUP && columns->depth && columns->depth < TREE_DEPTH_MAX && slash)
		name = slash + 1;
	label = g_strconcat(name, columns->keys & BY_CGROUP && cgroup->removed ? " (removed)" : "",
			    NULL);
	listing__text(columns->listing, label);
}

static void print_cgroup_field(const struct columns *columns, enum field_kind kind,
			       const struct row *row)
{
	const struct cgroup *cgroup = row->key.cgroup;

	if (!cgroup)
		listing__absent(columns->listing);
	else if (kind == FIELD_CGROUP)
		listing__text(columns->listing, cgroup->path);
	else if (kind == FIELD_CGROUP_LABEL)
		print_cgroup_label(columns, row);
	else if (kind == FIELD_CGROUP_ID)
		print_id(columns->listing, cgroup->id);
	else if (kind == FIELD_PARENT_ID)
		print_id(columns->listing, cgroup->parent ? cgroup->parent->id : 0);
	else
		listing__bool(columns->listing, cgroup->removed);
}

static void print_event_field(struct listing *listing, const struct field *field,
			      const uint64_t *values)
{
	struct estimate estimate = recorded_event__estimate(field->event, values);

	if (field->kind == FIELD_RAW)
		listing__uint(listing, estimate.raw);
	else if (field->kind == FIELD_COUNT && estimate.counted)
		listing__uint(listing, estimate.count);
	else if (field->kind == FIELD_COUNT)
		listing__null(listing, "not counted");
	else if (field->kind == FIELD_COVERAGE || estimate.coverage < 1)
		listing__real(listing, estimate.coverage);
	else
		listing__absent(listing);
}

static void print_stat(const struct columns *columns, enum task_stat stat, const uint64_t *values)
{
	struct listing *listing = columns->listing;
	uint64_t value;

	if (counter_set__stat(columns->counters, stat, values, &value))
		listing__uint(listing, value);
	else if (listing__format(listing) == FORMAT_TABLE && task_stat__is(stat, STAT_IS_SPARSE))
		listing__absent(listing);
	else
		listing__null(listing, NULL);
}

static void print_marks(struct columns *columns, const struct derived *derived,
			const struct row_counts *counts)
{
	char signs[NR_MARKS + 1] = "", *end = signs;

	for (int mark = 0; mark < NR_MARKS; mark++) {
		if (derived__has_mark(derived, counts, mark)) {
			*end++ = marks[mark].sign;
			columns->marked[mark] = true;
		}
	}
	if (*signs)
		listing__text(columns->listing, signs);
	else
		listing__absent(columns->listing);
}

static void print_marked(const struct columns *columns, enum mark mark, const struct row_counts *counts)
{
	const GPtrArray *all = columns->opts->derived;
	g_autofree const char **names = g_new(const char *, all->len);
	size_t nr = 0;

	for (guint i = 0; i < all->len; i++)
		if (derived__has_mark(all->pdata[i], counts, mark))
			names[nr++] = ((struct derived *)all->pdata[i])->name;
	listing__texts(columns->listing, names, nr);
}

static struct json_object *json_text(const char *text)
{
	g_autofree char *valid = text ? text__to_utf8(text) : NULL;

	return valid ? json_object_new_string(valid) : NULL;
}

void columns__explain(const struct columns *columns)
{
	const GPtrArray *all = columns->opts->derived;
	struct json_object *definitions = json_object_new_object();

	for (int mark = 0; mark < NR_MARKS; mark++)
		if (columns->marked[mark])
			listing__remark(columns->listing, "%c %s", marks[mark].sign, marks[mark].legend);

	for (guint i = 0; all && i < all->len; i++) {
		const struct derived *derived = all->pdata[i];
		struct json_object *definition = json_object_new_object();
		g_autofree char *name = text__to_utf8(derived->name);

		json_object_object_add(definition, "expression", json_text(derived->expression));
		json_object_object_add(definition, "unit", json_text(derived->unit));
		json_object_object_add(definition, "threshold", json_text(derived->threshold));
		json_object_object_add(definitions, name, definition);
	}
	listing__member(columns->listing, "metric_definitions", definitions);
}

static void print_field(struct columns *columns, const struct field *field,
			const struct moment *moment, const struct row *row, const struct row_counts *counts)
{
	struct listing *listing = columns->listing;

	switch (field->kind) {
	case FIELD_INTERVAL:
		return listing__uint(listing, moment->interval);
	case FIELD_START:
		return listing__int(listing, moment->start);
	case FIELD_END:
		return listing__int(listing, moment->end);
	case FIELD_START_CLOCK:
		return listing__clock(listing, moment->clock.start);
	case FIELD_END_CLOCK:
		return listing__clock(listing, moment->clock.end);
	case FIELD_ID:
		return print_id(listing, row->key.id);
	case FIELD_TID:
		return print_id(listing, row->key.tid);
	case FIELD_PID:
		return print_id(listing, row->key.pid);
	case FIELD_CPU:
		return print_cpu(columns, row->key.cpu);
	case FIELD_COMM:
		return row->key.comm ? listing__text(listing, row->key.comm) :
				   listing__null(listing, "[unknown]");
	case FIELD_CGROUP ... FIELD_REMOVED:
		return print_cgroup_field(columns, field->kind, row);
	case FIELD_ON_CPU:
		return listing__uint(listing, counts->values[VALUE_ON_CPU]);
	case FIELD_COUNT ... FIELD_COVERAGE_IF_PARTIAL:
		return print_event_field(listing, field, counts->values);
	case FIELD_STAT:
		return print_stat(columns, field->stat, counts->values);
	case FIELD_DERIVED:
		return listing__real(listing, field->derived->compute(field->derived, counts));
	case FIELD_MARKS:
		return print_marks(columns, field->derived, counts);
	case FIELD_MARKED:
		return print_marked(columns, field->mark, counts);
	case FIELD_PROGRAM:
		return program__print_field(&columns->program, field->program, columns->rec, listing);
	}
}

int columns__print_row(struct columns *columns, const struct moment *moment,
		       const struct aggregate *agg, const struct row *row, GError **err)
{
	struct row_counts own = aggregate__own(agg, row), subtree = aggregate__subtree(agg, row);

	if (keys__name_program(columns->keys) &&
	    program__of_row(agg, row, &columns->program, err))
		return -1;
	columns->rec = aggregate__query(agg)->rec;
	columns->depth = aggregate__depth(agg, row);
	for (guint i = 0; i < columns->fields->len; i++) {
		const struct field *field = &g_array_index(columns->fields, struct field, i);

		print_field(columns, field, moment, row, field->subtree ? &subtree : &own);
	}
	if (keys__are_tree(columns->keys))
		listing__depth(columns->listing, MIN(columns->depth, TREE_DEPTH_MAX));
	listing__end_row(columns->listing);
	program__release(&columns->program);
	return 0;
}

void columns__print_balance(struct columns *columns, const char *label, const uint64_t *values)
{
	enum field_kind label_field = has_comm(columns->keys) ? FIELD_COMM :
				      columns->keys == BY_CPU ? FIELD_CPU : FIELD_CGROUP_LABEL;
	struct listing *listing = columns->listing;

	for (guint i = 0; i < columns->fields->len; i++) {
		const struct field *field = &g_array_index(columns->fields, struct field, i);

		if (field->kind == label_field)
			listing__text(listing, label);
		else if (field->kind == FIELD_ON_CPU && field->subtree)
			listing__uint(listing, values[VALUE_ON_CPU]);
		else if (field->kind == FIELD_COUNT && field->subtree)
			print_event_field(listing, &FIELD(FIELD_RAW, .event = field->event), values);
		else if (field->kind == FIELD_STAT &&
			 values[columns->counters->stat_values[field->stat]])
			print_stat(columns, field->stat, values);
		else
			listing__absent(listing);
	}
	listing__end_row(listing);
}
