// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "query/histogram.h"

enum {
	SORT_SAMPLES, SORT_TOTAL, SORT_SYMBOL, SORT_BINARY, SORT_PID, SORT_TID, SORT_COMM, SORT_CGROUP
};

static const struct {
	const char *name;
	unsigned int keys;	/* of which the rows need one */
} sorts[] = {
	[SORT_SAMPLES] = { "samples", CODE_KEYS },
	[SORT_TOTAL] = { "total", CODE_KEYS },
	[SORT_SYMBOL] = { "symbol", CODE_KEYS },
	[SORT_BINARY] = { "binary", CODE_KEYS },
	[SORT_PID] = { "pid", BY_THREAD | BY_PROCESS },
	[SORT_TID] = { "tid", BY_THREAD },
	[SORT_COMM] = { "comm", BY_THREAD | BY_PROCESS | BY_COMM },
	[SORT_CGROUP] = { "cgroup", BY_THREAD | BY_CGROUP },
};

static int find_sort(const char *name, unsigned int keys, GError **err)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(sorts); i++) {
		if (!(sorts[i].keys & keys))
			continue;
		if (!name || !g_ascii_strcasecmp(name, sorts[i].name))
			return i;
		g_string_append_printf(known, "%s%s", known->len ? ", " : "", sorts[i].name);
	}
	return fail_usage(err, "--sort: these rows have no '%s'; use one of %s", name, known->str);
}

int histogram__check_sort(const char *sort, unsigned int keys, GError **err)
{
	return find_sort(sort, keys, err) < 0 ? -1 : 0;
}

const struct task_key *histogram__task(const struct histogram *histogram,
				       const struct hist_entry *row)
{
	return &g_array_index(histogram->tasks, struct task_key, row->task);
}

static int find_task(struct histogram *histogram, const struct profile_sample *sample,
		     uint32_t *task, GError **err)
{
	const struct query *query = &histogram->samples->query;
	uint32_t *known = &histogram->task_of[sample->task->index];
	struct tuple identity;
	struct task_key key;

	*task = *known - 1;
	if (*known)
		return 0;
	if (query__task_key(query, &sample->task->thread, sample->task->cgroup, &key, err))
		return -1;
	identity = task_key__identity(&key, query->keys);
	*task = histogram->tasks->len;
	*task = *(uint32_t *)tuples__intern(histogram->task_numbers, &identity, task, sizeof(*task));
	if (*task == histogram->tasks->len)
		g_array_append_val(histogram->tasks, key);
	*known = *task + 1;
	return 0;
}

static const struct profile_binary *first_copy(struct histogram *histogram,
					       const struct profile_binary *binary)
{
	const void *any = functions__binary(histogram->samples->functions, binary);
	const struct profile_binary *first = g_hash_table_lookup(histogram->binaries, any);

	if (first)
		return first;
	g_hash_table_insert(histogram->binaries, (void *)any, (void *)binary);
	return binary;
}

/* The function or the binary of @location, whichever the entries stand for. */
static const void *code_of(struct histogram *histogram, const struct profile_location *location)
{
	struct samples *samples = histogram->samples;

	if (samples->query.keys & FUNCTION_KEYS)
		return samples__function(samples, location);
	return functions__binary(samples->functions, location->binary);
}

static struct hist_entry *find_entry(struct histogram *histogram, struct hist_table *table,
				     const struct tuple *key,
				     const struct profile_location *location, GPtrArray **siblings)
{
	bool is_new;
	struct hist_entry *entry = tuples__get(table->entries, key, sizeof(*entry), &is_new);

	if (is_new) {
		entry->binary = first_copy(histogram, location->binary);
		entry->location = location;
		if (!*siblings)
			*siblings = g_ptr_array_new();
		g_ptr_array_add(*siblings, entry);
	}
	entry->is_compiled |= !profile_location__is_inlined(location);
	return entry;
}

/* A row's key starts with an odd number, and a caller's with the address of what it calls. */
static struct hist_entry *look_up_row(struct histogram *histogram, uint32_t task,
				      const struct profile_location *location)
{
	struct tuple key = { { 2 * (uint64_t)task + 1, WORD(code_of(histogram, location)) } };
	unsigned int keys = histogram->samples->query.keys;
	struct hist_entry *row;

	if (keys & BY_SYMOFF) {
		key.word[2] = location->addr - (location->symbol ? location->symbol->addr : 0);
	} else if (keys & BY_LINE) {
		key.word[2] = WORD(location->source);
		key.word[3] = location->line;
	}
	row = find_entry(histogram, &histogram->table, &key, location, &histogram->rows);
	row->task = task;
	return row;
}

/* NULL if the filter rejects @location. */
static struct hist_entry *find_row(struct histogram *histogram, uint32_t task,
				   const struct profile_location *location)
{
	struct hist_entry **row = &histogram->last_rows[location->index];
	struct samples *samples = histogram->samples;

	if (*row && (*row)->task == task)
		return *row;
	if (samples->query.filter->splits_inlined ? samples__passes_function(samples, location) :
						    samples__passes_code(samples, location))
		*row = look_up_row(histogram, task, location);
	return *row;
}

static uint64_t *line_period(struct hist_table *table, const struct hist_entry *entry,
			     const struct profile_location *location)
{
	return tuples__get(table->lines,
			   TUPLE(WORD(entry), WORD(location->source), location->line),
			   sizeof(uint64_t), NULL);
}

/* Most entries have a single source line, and those stay out of the table of lines. */
static void add_self(struct hist_table *table, struct hist_entry *entry,
		     const struct profile_location *location, const struct profile_sample *sample)
{
	const struct profile_location *hottest = entry->location;
	bool has_one_line = entry->hottest == entry->self.period;
	uint64_t only = entry->hottest, *period = &only;

	if (!has_one_line ||
	    (only && (location->source != hottest->source || location->line != hottest->line))) {
		if (has_one_line)
			*line_period(table, entry, hottest) = only;
		period = line_period(table, entry, location);
	}
	weight__add(&entry->self, sample);
	*period += sample->period;
	if (*period > entry->hottest) {
		entry->hottest = *period;
		entry->location = location;
	}
}

enum direction { CALLERS, CALLEES };

/* A path from a row through its callers or its callees, which one sample follows. */
struct path {
	const struct profile_sample *sample;
	enum direction direction;
	struct hist_entry *end;
	unsigned int levels;		/* that may still be added */
};

static void extend_path(struct histogram *histogram, struct path *path,
			const struct profile_location *location)
{
	struct hist_table *table = path->direction == CALLERS ? &histogram->callers : &histogram->table;
	const void *code = code_of(histogram, location);
	struct hist_entry *end = path->end;

	/* Among binaries, a call counts only if it leaves one. */
	if (!(histogram->samples->query.keys & FUNCTION_KEYS) &&
	    code == code_of(histogram, end->location))
		return;
	path->end = find_entry(histogram, table, TUPLE(WORD(end), WORD(code)), location,
			       path->direction == CALLERS ? &end->callers : &end->callees);
	add_self(table, path->end, location, path->sample);
	path->levels--;
}

static void add_callers(struct histogram *histogram, struct hist_entry *row,
			const struct profile_sample *sample)
{
	struct path path = { sample, CALLERS, row, MAX(histogram->opts->callers, 1) };
	const struct profile_location *at = samples__place(histogram->samples, sample);
	const struct profile_frame *frame = sample->frame;

	while (path.levels) {
		at = at->inlined_into;
		if (!at) {
			frame = frame->caller;
			if (!frame)
				return;
			at = frame->location->innermost;
		}
		extend_path(histogram, &path, at);
	}
}

/* A recursive function counts each sample once. */
static bool is_first_visit(struct hist_entry *row, uint32_t number)
{
	bool is_first = row->last_sample != number;

	row->last_sample = number;
	return is_first;
}

static void add_sample(struct histogram *histogram, const struct profile_sample *sample,
		       uint32_t task)
{
	const struct profile_location *at = samples__place(histogram->samples, sample);
	bool splits = histogram->samples->query.filter->splits_inlined;
	struct hist_entry *row = find_row(histogram, task, at);
	uint32_t number = ++histogram->nr_visits;

	if (row) {
		uint32_t index = sample - profile__sample(histogram->samples->profile, 0);

		add_self(&histogram->table, row, at, sample);
		histogram->next_own[index] = row->own_samples;
		row->own_samples = index + 1;
	}
	for (const struct profile_frame *frame = sample->frame; frame; frame = frame->caller) {
		for (at = splits ? frame->location->innermost : frame->location; at;
		     at = at->inlined_into) {
			row = find_row(histogram, task, at);
			if (row && is_first_visit(row, number))
				weight__add(&row->total, sample);
		}
	}
}

/* The row of one of a stack's functions. Without --inline, an inlined function has none. */
static struct hist_entry *row_in_stack(struct histogram *histogram, uint32_t task,
				       const struct profile_location *location)
{
	if (histogram->samples->query.filter->splits_inlined)
		return find_row(histogram, task, location);
	return profile_location__is_inlined(location) ? NULL :
							find_row(histogram, task, location->whole);
}

/* The tree of a recursive function starts at its outermost call. */
static void add_callees(struct histogram *histogram, const struct profile_sample *sample,
			uint32_t task, unsigned int levels, GPtrArray *stack)
{
	uint32_t number = ++histogram->nr_visits;

	profile_frame__stack(sample->frame, stack);
	for (guint i = stack->len; i--;) {
		struct path path = {
			sample, CALLEES, row_in_stack(histogram, task, stack->pdata[i]), levels
		};

		if (!path.end || !path.end->wants_callees || !is_first_visit(path.end, number))
			continue;
		for (guint callee = i; path.levels && callee--;)
			extend_path(histogram, &path, stack->pdata[callee]);
	}
}

#define compare(a, b) (((a) > (b)) - ((a) < (b)))

static int by_name(const struct hist_entry *a, const struct hist_entry *b)
{
	const struct profile_location *x = a->location, *y = b->location;
	int order = strcmp(profile_location__name(x), profile_location__name(y));

	order = order ?: strcmp(a->binary->path, b->binary->path);
	order = order ?: g_strcmp0(a->binary->build_id, b->binary->build_id);
	return order ?: compare(x->addr, y->addr);
}

static int by_weight(const void *left, const void *right)
{
	const struct hist_entry *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(b->self.period, a->self.period) ?: by_name(a, b);
}

static int by_sort_key(const struct histogram *histogram, const struct hist_entry *a,
		       const struct hist_entry *b)
{
	const struct task_key *x = histogram__task(histogram, a), *y = histogram__task(histogram, b);

	switch (histogram->sort) {
	case SORT_TOTAL:
		return compare(b->total.period, a->total.period);
	case SORT_SYMBOL:
		return by_name(a, b);
	case SORT_BINARY:
		return strcmp(a->binary->name, b->binary->name);
	case SORT_PID:
		return compare(x->pid, y->pid);
	case SORT_TID:
		return compare(x->tid, y->tid);
	case SORT_COMM:
		return strverscmp(x->comm ?: "", y->comm ?: "");
	case SORT_CGROUP:
		return strverscmp(x->cgroup->path ?: "", y->cgroup->path ?: "");
	default:
		return 0;
	}
}

static int compare_rows(const void *left, const void *right, void *arg)
{
	const struct hist_entry *a = *(void *const *)left, *b = *(void *const *)right;
	const struct histogram *histogram = arg;
	int order = by_sort_key(histogram, a, b) ?: by_weight(left, right);

	return histogram->opts->reverse ? -order : order;
}

static void sort_branches(void *key, void *value, void *unused)
{
	struct hist_entry *entry = value;

	if (entry->callers)
		g_ptr_array_sort(entry->callers, by_weight);
	if (entry->callees)
		g_ptr_array_sort(entry->callees, by_weight);
}

static void sort(struct histogram *histogram)
{
	GPtrArray *rows = histogram->rows;

	/* A function that only calls others has a row only when the rows are sorted by total. */
	for (guint i = rows->len; histogram->sort != SORT_TOTAL && i--;)
		if (!((struct hist_entry *)rows->pdata[i])->self.samples)
			g_ptr_array_remove_index_fast(rows, i);
	g_ptr_array_sort_with_data(rows, compare_rows, histogram);
}

struct histogram *histogram__new(struct samples *samples, const struct histogram_options *opts,
				 GError **err)
{
	int sort_key = find_sort(opts->sort, samples->query.keys, err);
	const struct profile_sample *sample;
	struct histogram *histogram;
	uint32_t task;

	if (sort_key < 0)
		return NULL;
	histogram = g_new(struct histogram, 1);
	*histogram = (struct histogram){
		.rows = g_ptr_array_new(),
		.samples = samples,
		.opts = opts,
		.sort = sort_key,
		.tasks = g_array_new(FALSE, FALSE, sizeof(struct task_key)),
		.task_numbers = tuples__new(),
		.binaries = g_hash_table_new(NULL, NULL),
		.task_of = g_new0(uint32_t, samples->profile->tasks->len),
		.table = { tuples__new(), tuples__new() },
		.callers = { tuples__new(), tuples__new() },
		.next_own = g_new(uint32_t, samples->profile->samples->len),
		.last_rows = g_new0(struct hist_entry *, samples->profile->nr_locations),
	};
	for_each_sample_of_tasks(sample, samples) {
		if (find_task(histogram, sample, &task, err)) {
			histogram__free(histogram);
			return NULL;
		}
		profile__prefetch_stacks(samples->profile, sample);
		add_sample(histogram, sample, task);
	}
	sort(histogram);
	return histogram;
}

int histogram__add_callees(struct histogram *histogram, size_t nr_rows, unsigned int levels,
			   GError **err)
{
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	const struct profile_sample *sample;
	uint32_t task;

	for (size_t i = 0; i < nr_rows; i++)
		((struct hist_entry *)histogram->rows->pdata[i])->wants_callees = true;
	for_each_sample_of_tasks(sample, histogram->samples) {
		if (find_task(histogram, sample, &task, err))
			return -1;
		add_callees(histogram, sample, task, levels, stack);
	}
	g_hash_table_foreach(histogram->table.entries, sort_branches, NULL);
	return 0;
}

static void free_branches(void *key, void *entry, void *unused)
{
	g_clear_pointer(&((struct hist_entry *)entry)->callees, g_ptr_array_unref);
	g_clear_pointer(&((struct hist_entry *)entry)->callers, g_ptr_array_unref);
}

static void hist_table__clear(struct hist_table *table)
{
	g_hash_table_foreach(table->entries, free_branches, NULL);
	g_hash_table_remove_all(table->entries);
	g_hash_table_remove_all(table->lines);
}

static void hist_table__release(struct hist_table *table)
{
	hist_table__clear(table);
	g_hash_table_unref(table->entries);
	g_hash_table_unref(table->lines);
}

void histogram__find_callers(struct histogram *histogram, struct hist_entry *row)
{
	g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	if (histogram->with_callers)
		g_clear_pointer(&histogram->with_callers->callers, g_ptr_array_unref);
	hist_table__clear(&histogram->callers);
	histogram->with_callers = row;

	/* The list has the newest sample first, but of equally hot lines the oldest is shown. */
	for (uint32_t next = row->own_samples; next; next = histogram->next_own[next - 1])
		g_array_append_val(own, next);
	for (guint i = own->len; i--;)
		add_callers(histogram, row, profile__sample(histogram->samples->profile,
							    g_array_index(own, uint32_t, i) - 1));
	sort_branches(NULL, row, NULL);
	g_hash_table_foreach(histogram->callers.entries, sort_branches, NULL);
}

void histogram__free(struct histogram *histogram)
{
	hist_table__release(&histogram->callers);
	hist_table__release(&histogram->table);
	g_free(histogram->next_own);
	g_free(histogram->task_of);
	g_free(histogram->last_rows);
	g_hash_table_unref(histogram->binaries);
	g_hash_table_unref(histogram->task_numbers);
	g_array_unref(histogram->tasks);
	g_ptr_array_unref(histogram->rows);
	g_free(histogram);
}
