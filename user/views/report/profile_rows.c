// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "query/histogram.h"
#include "query/sample_check.h"
#include "query/stack_ends.h"
#include "views/report/profile_rows.h"

/* A table's tree leaves out branches with less than this part of their row. */
#define MIN_BRANCH	0.01
/* Samples without a symbol get a line for each binary that has this part of them all. */
#define MIN_UNNAMED	0.01
#define REASONS_SHOWN	3

/* The samples of one binary that have no symbol for one reason. */
struct unnamed {
	char *binary;
	enum symbols_status why;
	uint64_t samples;
	uint64_t selected;	/* those that pass the filter on code */
};

struct profile_rows {
	const struct report_options *opts;
	unsigned int keys;
	struct samples *samples;
	struct listing *listing;
	size_t limit;

	/* Sums over all spans printed so far. */
	size_t nr_rows;
	struct weight all, filtered;
	GHashTable *unnamed;	/* by reason and binary */
	uint64_t selected;	/* the samples that pass the filter on code too */
	bool matched_inlined;	/* --symbol chose a sample by a function that has no row */
	struct stack_ends ends;
	struct sample_check check;

	/* What is being printed. */
	const struct hist_entry *row;
	const struct task_key *task;
	const struct moment *moment;
};

static bool of_functions(const struct profile_rows *rows)
{
	return rows->keys & FUNCTION_KEYS;
}

static bool has_callers(const struct profile_rows *rows)
{
	return rows->samples->profile->has_callers;
}

/* The columns have the names that they have in a report of counts. */
static void declare_task(const struct profile_rows *rows)
{
	struct listing *listing = rows->listing;
	unsigned int keys = rows->keys;

	if (keys & (BY_THREAD | BY_PROCESS)) {
		listing__column(listing, keys & BY_THREAD ? "thread_id" : "process_id", COLUMN_ID,
				COLUMN_NO_TABLE);
		listing__column(listing, "pid", COLUMN_ID);
	}
	if (keys & BY_THREAD)
		listing__column(listing, "tid", COLUMN_ID);
	if (keys & (BY_THREAD | BY_PROCESS | BY_COMM))
		listing__column(listing, "comm", COLUMN_TEXT);
	if (keys & (BY_THREAD | BY_CGROUP)) {
		listing__column(listing, "cgroup", COLUMN_TEXT);
		listing__column(listing, "cgroup_id", COLUMN_ID, COLUMN_NO_TABLE);
	}
}

static void put_uint_if(struct listing *listing, bool known, uint64_t value)
{
	if (known)
		listing__uint(listing, value);
	else
		listing__null(listing, NULL);
}

static void put_task(const struct profile_rows *rows)
{
	const struct task_key *task = rows->task;
	struct listing *listing = rows->listing;
	bool is_table = listing__format(listing) == FORMAT_TABLE;
	unsigned int keys = rows->keys;

	if (keys & (BY_THREAD | BY_PROCESS)) {
		put_uint_if(listing, task->id, task->id);
		put_uint_if(listing, task->pid, task->pid);
	}
	if (keys & BY_THREAD)
		put_uint_if(listing, task->tid, task->tid);
	if (keys & (BY_THREAD | BY_PROCESS | BY_COMM))
		listing__text(listing, is_table ? comm__label(task->comm) : task->comm);
	if (keys & (BY_THREAD | BY_CGROUP)) {
		g_autofree char *label = cgroup__label(task->cgroup);

		listing__text(listing, is_table ? label : task->cgroup->path);
		put_uint_if(listing, task->cgroup->id, task->cgroup->id);
	}
}

static void declare_table(const struct profile_rows *rows)
{
	const struct profile *profile = rows->samples->profile;
	struct listing *listing = rows->listing;
	g_autofree char *amount = g_strconcat(profile->event, profile->is_time ? " (ms)" : "", NULL);
	bool of_lines = rows->keys & (BY_SYMOFF | BY_LINE);

	listing__column(listing, "share", COLUMN_PERCENT);
	listing__column(listing, "total", COLUMN_PERCENT, COLUMN_IF_USED);
	listing__column(listing, "samples", COLUMN_COUNT);
	listing__column(listing, "period", profile->is_time ? COLUMN_MSEC : COLUMN_COUNT,
			COLUMN_DETAIL, amount);
	declare_task(rows);
	if (!of_functions(rows)) {
		listing__column(listing, "binary", COLUMN_TEXT, COLUMN_TREE);
		listing__column(listing, "build id", COLUMN_TEXT);
		listing__column(listing, "path", COLUMN_TEXT);
	} else {
		listing__column(listing, "binary", COLUMN_TEXT);
		listing__column(listing, "symbol", COLUMN_TEXT, COLUMN_TREE);
		listing__column(listing, "source", COLUMN_TEXT, COLUMN_IF_USED | (of_lines ? 0 : COLUMN_SPARE),
				of_lines ? NULL : "hottest line");
	}
	listing__column(listing, "called by", COLUMN_TEXT,
			COLUMN_IF_USED | (of_lines ? COLUMN_SPARE : 0));
}

static void declare_data(const struct profile_rows *rows)
{
	struct listing *listing = rows->listing;

	declare_task(rows);
	if (rows->keys & BY_SYMOFF) {
		listing__column(listing, "symoff", COLUMN_TEXT);
		listing__column(listing, "offset", COLUMN_ID);
		listing__column(listing, "address", COLUMN_HEX);
	}
	if (of_functions(rows)) {
		listing__column(listing, "symbol", COLUMN_TEXT);
		listing__column(listing, "linkage_name", COLUMN_TEXT);
		listing__column(listing, "why_unnamed", COLUMN_TEXT);
		listing__column(listing, "source", COLUMN_TEXT);
		listing__column(listing, "line", COLUMN_ID);
	}
	listing__column(listing, "binary", COLUMN_TEXT);
	listing__column(listing, "path", COLUMN_TEXT);
	listing__column(listing, "build_id", COLUMN_TEXT);
	listing__column(listing, "content_id", COLUMN_TEXT);
	listing__column(listing, "samples", COLUMN_COUNT);
	listing__column(listing, "period", COLUMN_COUNT);
	listing__column(listing, "share", COLUMN_PERCENT);
	if (has_callers(rows)) {
		listing__column(listing, "total_samples", COLUMN_COUNT);
		listing__column(listing, "total_period", COLUMN_COUNT);
		listing__column(listing, "total_share", COLUMN_PERCENT);
		listing__column(listing, "called_by", COLUMN_TEXT, COLUMN_NO_JSON);
		listing__column(listing, "callers", COLUMN_TEXT, COLUMN_NO_CSV);
	}
	if (rows->opts->callees)
		listing__column(listing, "callees", COLUMN_TEXT, COLUMN_NO_CSV);
	if (rows->opts->filter.splits_inlined)
		listing__column(listing, "inlined", COLUMN_TEXT);
	if (of_functions(rows))
		listing__column(listing, "function_address", COLUMN_HEX);
}

static void declare_columns(const struct profile_rows *rows)
{
	struct listing *listing = rows->listing;

	if (rows->opts->intervals && rows->opts->clock) {
		listing__column(listing, "start_clock", COLUMN_TEXT, .title = "from");
		listing__column(listing, "end_clock", COLUMN_TEXT, COLUMN_NO_TABLE);
	}
	if (rows->opts->intervals) {
		listing__column(listing, "interval", COLUMN_ID, COLUMN_NO_TABLE);
		listing__column(listing, "start", COLUMN_SECONDS, COLUMN_NO_TABLE);
		listing__column(listing, "end", COLUMN_SECONDS, .title = "time");
	}
	if (listing__format(listing) == FORMAT_TABLE)
		declare_table(rows);
	else
		declare_data(rows);
}

static void put_moment(const struct profile_rows *rows)
{
	if (!rows->opts->intervals)
		return;
	if (rows->opts->clock) {
		listing__clock(rows->listing, rows->moment->clock.start);
		listing__clock(rows->listing, rows->moment->clock.end);
	}
	listing__uint(rows->listing, rows->moment->interval);
	listing__int(rows->listing, rows->moment->start);
	listing__int(rows->listing, rows->moment->end);
}

static void put_share(const struct profile_rows *rows, struct weight weight)
{
	listing__real(rows->listing, (double)weight.period / rows->samples->of_tasks.period);
}

/* Frees @text. */
static void put_if_any(const struct profile_rows *rows, char *text)
{
	if (text)
		listing__text(rows->listing, text);
	else
		listing__absent(rows->listing);
	g_free(text);
}

static char *symoff(const char *name, const struct profile_location *location)
{
	if (!location->symbol)
		return g_strdup_printf("0x%" PRIx64, location->addr);
	return g_strdup_printf("%s+0x%" PRIx64, name, location->addr - location->symbol->addr);
}

static char *binary_label(const struct profile_rows *rows, const struct profile_binary *binary)
{
	/* Rows of binaries have a column for the build id. */
	if (!of_functions(rows))
		return g_strdup(binary->name);
	return functions__binary_label(rows->samples->functions, binary);
}

static char *symbol_label(const struct profile_rows *rows, const struct hist_entry *entry)
{
	const char *name = profile_location__name(entry->location);

	if (rows->keys & BY_SYMOFF && entry == rows->row)
		return symoff(name, entry->location);
	if (!entry->location->symbol && entry->location->function_addr)
		return g_strdup_printf("%s (0x%" PRIx64 ")", name, entry->location->function_addr);
	return g_strconcat(name, entry->is_compiled ? "" : " (inlined)", NULL);
}

static char *source_label(const struct profile_location *location)
{
	if (!location->source)
		return NULL;
	return g_strdup_printf("%s:%u", source__file_name(location->source), location->line);
}

static const char *caller_name(const struct profile_rows *rows, const struct hist_entry *caller)
{
	return of_functions(rows) ? profile_location__name(caller->location) : caller->binary->name;
}

static char *main_caller(const struct profile_rows *rows)
{
	const struct hist_entry *caller = rows->row->callers ? rows->row->callers->pdata[0] : NULL;
	const char *name = caller ? caller_name(rows, caller) : NULL;

	if (!caller || caller->self.period == rows->row->self.period)
		return g_strdup(name);
	return g_strdup_printf("%s (%.0f%%)", name, 100.0 * caller->self.period / rows->row->self.period);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_CALLER_DEPTH deep */
static void print_branch(const struct profile_rows *rows, const struct hist_entry *entry, unsigned int depth)
{
	const struct report_options *opts = rows->opts;
	const GPtrArray *branches = opts->callers ? entry->callers : entry->callees;
	struct weight whole = opts->callees ? rows->row->total : rows->row->self;
	const struct profile_binary *binary = entry->binary;
	struct listing *listing = rows->listing;

	put_moment(rows);
	/* Callers divide a row's own share, and callees its total. */
	if (depth && opts->callees)
		listing__absent(listing);
	put_share(rows, entry->self);
	if (!depth && (has_callers(rows) || opts->filter.splits_inlined || opts->callees))
		put_share(rows, entry->total);
	else if (!opts->callees)
		listing__absent(listing);
	listing__uint(listing, entry->self.samples);
	listing__uint(listing, entry->self.period);
	put_task(rows);
	put_if_any(rows, binary_label(rows, binary));
	if (!of_functions(rows)) {
		listing__text(listing, binary->build_id);
		listing__text(listing, binary->path);
	} else {
		put_if_any(rows, symbol_label(rows, entry));
		put_if_any(rows, source_label(entry->location));
	}
	put_if_any(rows, opts->callers || opts->callees ? NULL : main_caller(rows));
	listing__depth(listing, depth);
	listing__end_row(listing);

	for (guint i = 0; branches && i < branches->len; i++) {
		const struct hist_entry *branch = branches->pdata[i];

		if (branch->self.period >= MIN_BRANCH * whole.period)
			print_branch(rows, branch, depth + 1);
	}
}

static void add_text(struct json_object *json, const char *key, const char *text)
{
	json_object_object_add(json, key, text ? json_object_new_string(text) : NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_CALLER_DEPTH deep */
static struct json_object *branches_to_json(const struct profile_rows *rows, const struct hist_entry *entry,
					    bool of_callees, unsigned int levels)
{
	const GPtrArray *branches = of_callees ? entry->callees : entry->callers;
	struct json_object *list = json_object_new_array();

	for (guint i = 0; branches && i < branches->len; i++) {
		const struct hist_entry *branch = branches->pdata[i];
		const struct profile_location *location = branch->location;
		struct json_object *json = json_object_new_object();

		if (of_functions(rows)) {
			add_text(json, "symbol", profile_location__name(location));
			add_text(json, "source", location->source);
			json_object_object_add(json, "line", location->source ?
					       json_object_new_uint64(location->line) : NULL);
			json_object_object_add(json, "inlined",
					       json_object_new_boolean(!branch->is_compiled));
		}
		add_text(json, "binary", branch->binary->name);
		json_object_object_add(json, "samples", json_object_new_uint64(branch->self.samples));
		json_object_object_add(json, "period", json_object_new_uint64(branch->self.period));
		if (levels > 1)
			json_object_object_add(json, of_callees ? "callees" : "callers",
					       branches_to_json(rows, branch, of_callees, levels - 1));
		json_object_array_add(list, json);
	}
	return list;
}

static void put_place(const struct profile_rows *rows, const struct profile_location *location)
{
	const struct profile_symbol *symbol = location->symbol;
	struct listing *listing = rows->listing;

	if (rows->keys & BY_SYMOFF) {
		put_if_any(rows, symoff(profile_location__name(location), location));
		put_uint_if(listing, symbol, symbol ? location->addr - symbol->addr : 0);
		listing__uint(listing, location->addr);
	}
	listing__text(listing, profile_location__name(location));
	listing__text(listing, symbol ? symbol->linkage_name : NULL);
	listing__text(listing, symbol ? NULL : symbols_status_names[location->why_unnamed]);
	listing__text(listing, location->source);
	put_uint_if(listing, location->source, location->line);
}

static void put_weight(const struct profile_rows *rows, struct weight weight)
{
	listing__uint(rows->listing, weight.samples);
	listing__uint(rows->listing, weight.period);
	put_share(rows, weight);
}

static void print_data(const struct profile_rows *rows)
{
	const struct hist_entry *row = rows->row;
	struct listing *listing = rows->listing;

	put_moment(rows);
	put_task(rows);
	if (of_functions(rows))
		put_place(rows, row->location);
	listing__text(listing, row->binary->name);
	listing__text(listing, row->binary->path);
	listing__text(listing, row->binary->build_id);
	listing__text(listing, row->binary->content_id);
	put_weight(rows, row->self);
	if (has_callers(rows)) {
		put_weight(rows, row->total);
		listing__text(listing, row->callers ? caller_name(rows, row->callers->pdata[0]) : NULL);
		listing__json(listing, branches_to_json(rows, row, false, rows->opts->callers));
	}
	if (rows->opts->callees)
		listing__json(listing, branches_to_json(rows, row, true, rows->opts->callees));
	if (rows->opts->filter.splits_inlined)
		listing__bool(listing, !row->is_compiled);
	if (of_functions(rows))
		put_uint_if(listing, row->location->function_addr, row->location->function_addr);
	listing__end_row(listing);
}

static void unnamed__free(void *unnamed)
{
	g_free(((struct unnamed *)unnamed)->binary);
	g_free(unnamed);
}

struct profile_rows *profile_rows__new(const struct query *query, const struct report_options *opts,
				       FILE *out, GError **err)
{
	struct query nothing = query__with_span(query, (struct span){});
	struct samples *samples = samples__new(&nothing, err);
	struct listing_options unlimited = opts->listing;
	struct profile_rows *rows;

	if (!samples)
		return NULL;
	rows = g_new(struct profile_rows, 1);
	*rows = (struct profile_rows){ .opts = opts, .keys = query->keys, .samples = samples };
	/* The limit is on rows, and the listing would count their callers too. */
	rows->limit = opts->listing.limit ?:
		      opts->listing.format == FORMAT_TABLE ? LISTING_TABLE_ROWS : LISTING_ALL;
	unlimited.limit = LISTING_ALL;
	rows->listing = listing__new(out, &unlimited);
	rows->unnamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, unnamed__free);
	declare_columns(rows);
	return rows;
}

void profile_rows__free(struct profile_rows *rows)
{
	samples__free(rows->samples);
	g_hash_table_unref(rows->unnamed);
	sample_check__release(&rows->check);
	g_free(rows);
}

struct listing *profile_rows__listing(const struct profile_rows *rows)
{
	return rows->listing;
}

int profile_rows__reload(struct profile_rows *rows, GError **err)
{
	struct query nothing = query__with_span(&rows->samples->query, (struct span){});

	samples__free(rows->samples);
	rows->samples = samples__new(&nothing, err);
	return rows->samples ? 0 : -1;
}

static void count_unnamed(struct profile_rows *rows, const struct profile_location *location,
			  uint64_t count, bool is_selected)
{
	char *key = g_strdup_printf("%d %s", location->why_unnamed, location->binary->name);
	struct unnamed *unnamed = g_hash_table_lookup(rows->unnamed, key);

	if (unnamed) {
		g_free(key);
	} else {
		unnamed = g_new0(struct unnamed, 1);
		unnamed->binary = g_strdup(location->binary->name);
		unnamed->why = location->why_unnamed;
		g_hash_table_insert(rows->unnamed, key, unnamed);
	}
	unnamed->samples += count;
	unnamed->selected += is_selected ? count : 0;
}

/* Adds the span's samples to the sums that the closing lines are made from. */
static int add_to_summary(struct profile_rows *rows, GError **err)
{
	struct samples *samples = rows->samples;
	const struct profile_sample *sample;

	rows->all.samples += samples->of_tasks.samples;
	rows->all.period += samples->of_tasks.period;
	rows->filtered.samples += samples->all.samples - samples->of_tasks.samples;
	rows->selected += samples->selected.samples;
	for_each_sample_of_tasks(sample, samples) {
		const struct profile_location *place = samples__place(samples, sample);
		bool is_selected = samples__passes_code(samples, place);

		if (!place->symbol)
			count_unnamed(rows, place, sample->count, is_selected);
		rows->matched_inlined |= is_selected && !samples__passes_function(samples, place);
	}
	stack_ends__add(&rows->ends, samples);
	return sample_check__add(&rows->check, samples, err);
}

int profile_rows__print(struct profile_rows *rows, struct span span, const struct moment *moment,
			GError **err)
{
	const struct histogram_options opts = {
		rows->opts->sort, rows->opts->reverse, rows->opts->callers
	};
	struct samples *samples = rows->samples;
	struct histogram *histogram;
	size_t shown;

	histogram = samples__select(samples, span, err) ? NULL : histogram__new(samples, &opts, err);
	if (!histogram)
		return -1;
	shown = MIN(histogram->rows->len, rows->limit);
	if (rows->opts->callees && histogram__add_callees(histogram, shown, rows->opts->callees, err)) {
		histogram__free(histogram);
		return -1;
	}
	rows->moment = moment;
	for (size_t i = 0; i < shown; i++) {
		histogram__find_callers(histogram, histogram->rows->pdata[i]);
		rows->row = histogram->rows->pdata[i];
		rows->task = histogram__task(histogram, rows->row);
		if (listing__format(rows->listing) == FORMAT_TABLE)
			print_branch(rows, rows->row, 0);
		else
			print_data(rows);
	}
	listing__leave_out(rows->listing, histogram->rows->len - shown);

	rows->nr_rows += histogram->rows->len;
	histogram__free(histogram);
	listing__break(rows->listing);
	return add_to_summary(rows, err) ?: listing__flush(rows->listing, err);
}

static int most_first(const void *left, const void *right)
{
	const struct unnamed *a = left, *b = right;

	if (a->samples != b->samples)
		return a->samples < b->samples ? 1 : -1;
	return strcmp(a->binary, b->binary) ?: (int)a->why - (int)b->why;
}

static struct json_object *explain_unnamed(struct profile_rows *rows)
{
	g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(rows->unnamed), most_first);
	struct json_object *list = json_object_new_array();
	unsigned int nr_shown = 0, nr_others = 0;
	uint64_t others = 0;

	for (const GList *link = all; link; link = link->next) {
		const struct unnamed *unnamed = link->data;
		struct json_object *json = json_object_new_object();

		json_object_object_add(json, "binary", json_object_new_string(unnamed->binary));
		json_object_object_add(json, "why_unnamed",
				       json_object_new_string(symbols_status_names[unnamed->why]));
		json_object_object_add(json, "samples", json_object_new_uint64(unnamed->samples));
		json_object_array_add(list, json);
		if (!unnamed->selected)
			continue;
		if (nr_shown == REASONS_SHOWN || unnamed->selected < MIN_UNNAMED * rows->selected) {
			nr_others++;
			others += unnamed->selected;
			continue;
		}
		listing__remark(rows->listing, "no symbol for %" PRIu64 " in %s: %s", unnamed->selected,
				unnamed->binary, symbols_status_texts[unnamed->why]);
		nr_shown++;
	}
	if (nr_others)
		listing__remark(rows->listing, "no symbol for %" PRIu64 " in %u%s %s, which --format json lists",
				others, nr_others, nr_shown ? " more" : "",
				nr_others == 1 ? "binary" : "binaries");
	return list;
}

static void describe(struct profile_rows *rows)
{
	const struct profile *profile = rows->samples->profile;
	const char *period = recording__meta(rows->samples->query.rec, META_SAMPLE_PERIOD);
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%" PRIu64 " sample%s of %s", rows->all.samples,
			rows->all.samples == 1 ? "" : "s", profile->event);
	if (profile->kind == PROFILE_WAITS)
		g_string_append(text, ", weighted by time");
	else if (period)
		g_string_append_printf(text, ", one in %s", period);
	else
		g_string_append_printf(text, " at %u Hz", profile->frequency);
	if (rows->filtered.samples)
		g_string_append_printf(text, ", and %" PRIu64 " filtered out", rows->filtered.samples);
	listing__remark(rows->listing, "%s; amounts are estimates from them%s", text->str,
			profile->kind == PROFILE_CPU &&
			recording__meta_is(rows->samples->query.rec, "scope", "all") ? ", without idle time" : "");
}

/* Only a table says that all is well: the other formats have their remarks on stderr. */
static void explain_stacks(struct profile_rows *rows)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	if (listing__format(rows->listing) == FORMAT_TABLE || stack_ends__are_doubtful(&rows->ends))
		stack_ends__describe(&rows->ends, lines);
	for (guint i = 0; i < lines->len; i++)
		listing__remark(rows->listing, "%s", (char *)lines->pdata[i]);
}

static void explain_check(struct profile_rows *rows, struct json_object *json)
{
	g_autofree char *shortfall = sample_check__describe(&rows->check);

	if (shortfall)
		listing__remark(rows->listing, "%s", shortfall);
	json_object_object_add(json, "counted", rows->check.event ?
			       json_object_new_uint64(rows->check.total.counted) : NULL);
	add_text(json, "shortfall", shortfall);
}

void profile_rows__summarize(struct profile_rows *rows)
{
	const struct profile *profile = rows->samples->profile;
	struct json_object *json = json_object_new_object();

	if (listing__format(rows->listing) == FORMAT_TABLE)
		describe(rows);
	if (!rows->all.samples && !rows->filtered.samples)
		listing__remark(rows->listing, "nothing was sampled; record for longer, or more often");
	else if (!rows->nr_rows)
		listing__remark(rows->listing, "no sample matches the filters");
	if ((rows->opts->callers || rows->opts->callees) && !profile->has_callers)
		listing__remark(rows->listing, "these samples have no callers; record them with -g");
	if (rows->matched_inlined)
		listing__remark(rows->listing, "--symbol matched inlined code, which is shown under the function that holds it; --inline gives it its own rows");
	explain_stacks(rows);

	json_object_object_add(json, "event", json_object_new_string(profile->event));
	json_object_object_add(json, "frequency",
			       profile->frequency ? json_object_new_uint64(profile->frequency) : NULL);
	json_object_object_add(json, "has_callers", json_object_new_boolean(profile->has_callers));
	json_object_object_add(json, "samples", json_object_new_uint64(rows->all.samples));
	json_object_object_add(json, "period", json_object_new_uint64(rows->all.period));
	json_object_object_add(json, "filtered", json_object_new_uint64(rows->filtered.samples));
	json_object_object_add(json, "unnamed", explain_unnamed(rows));
	json_object_object_add(json, "stacks",
			       profile->has_callers ? stack_ends__to_json(&rows->ends) : NULL);
	explain_check(rows, json);
	listing__member(rows->listing, "profile", json);
}
