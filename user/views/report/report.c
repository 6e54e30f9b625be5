// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "query/caveats.h"
#include "query/histogram.h"
#include "query/losses.h"
#include "query/order.h"
#include "views/report/cause_rows.h"
#include "views/report/profile_rows.h"

#define COMMAND_SHOWN 60
#define SCALED "each row is scaled by its coverage; the balance is raw"

struct report {
	const struct report_options *opts;
	FILE *out;
	GError *error;
	size_t next_interval;

	/* Set when the recording is first seen. */
	struct query query;
	struct listing *listing;

	/* For counts. */
	struct order order;
	struct columns *columns;
	struct balance *balance;
	bool estimated;

	/* For samples. */
	struct profile_rows *profile;
};

void report_options__clear(struct report_options *opts)
{
	filter__clear(&opts->filter);
	g_clear_pointer(&opts->picked, g_hash_table_unref);
}

static bool shows_causes(const struct report_options *opts)
{
	return opts->delays || opts->wakers;
}

int report_options__choose_keys(struct report_options *opts, bool sampling, GError **err)
{
	bool needs_samples = opts->callers || opts->callees || filter__needs_samples(&opts->filter);

	opts->by |= opts->each_cpu ? BY_CPU : 0;
	if (opts->by & BY_CPU && opts->by & ~(BY_CPU | TASK_KEYS))
		return fail_usage(err, "cpu combines only with %s; to sample only some CPUs, record with -C",
				  keys__choices(TASK_KEYS));
	if (shows_causes(opts) && !needs_samples)
		return cause_rows__check(opts, NULL, err);
	if (shows_causes(opts))
		return fail_usage(err, "--delays and --wakers have no stacks; drop the options for samples");
	if (opts->by == BY_DEFAULT && (sampling || needs_samples))
		opts->by = BY_SYMBOL;
	if (opts->callers && opts->callees)
		return fail_usage(err, "a row has one tree; drop --callers or --callees");
	if (opts->by & CODE_KEYS) {
		/* The functions that call the most often have no samples of their own. */
		if (opts->callees && !opts->sort)
			opts->sort = "total";
		return keys__check_inline(opts->by, &opts->filter, err) ?:
		       histogram__check_sort(opts->sort, opts->by, err);
	}
	if (needs_samples)
		return fail_usage(err, "--callers, --callees, --inline, --waits, --symbol and --binary are for samples; use --by symbol, or --by %s,symbol",
				  keys__name(opts->by == BY_TREE ? BY_PROCESS : opts->by));
	return 0;
}

int report_options__check(const struct report_options *opts, const struct counter *counters,
			  unsigned int nr_counters, GError **err)
{
	struct counter_set *set;
	struct order order;
	int ret;

	if (opts->by & CODE_KEYS)
		return 0;
	set = counter_set__new(counters, nr_counters);
	ret = shows_causes(opts) ? cause_rows__check(opts, set, err) :
	      order__init(&order, opts->sort, opts->reverse, opts->by, set, opts->derived, err);
	counter_set__free(set);
	return ret;
}

static bool is_table(const struct report *report)
{
	return report->opts->listing.format == FORMAT_TABLE;
}

static int begin(struct report *report, GError **err)
{
	const struct counter_set *counters = recording__counters(report->query.rec);
	const struct report_options *opts = report->opts;
	const struct query *query = &report->query;

	if (query->keys & CODE_KEYS) {
		report->profile = profile_rows__new(query, opts, report->out, err);
		report->listing = report->profile ? profile_rows__listing(report->profile) : NULL;
		return report->profile ? 0 : -1;
	}
	if (query__check(query, err))
		return -1;
	if (shows_causes(opts) ? cause_rows__check(opts, counters, err) :
	    order__init(&report->order, opts->sort, opts->reverse, query->keys, counters,
			opts->derived, err))
		return -1;
	report->balance = balance__new(counters);
	report->listing = listing__new(report->out, &opts->listing);
	if (shows_causes(opts))
		cause_rows__add_columns(report->listing, opts, query->keys);
	else
		report->columns = columns__new(report->listing, counters, query->keys, opts);
	return 0;
}

static struct moment moment_of(const struct recording *rec, struct span span)
{
	if (span.first == span.end)
		return (struct moment){};
	return (struct moment){
		.interval = span.first + 1,
		.start = recording__interval(rec, span.first).start - recording__start(rec),
		.end = recording__interval(rec, span.end - 1).end - recording__start(rec),
		.clock = { recording__interval_clock(rec, span.first).start,
			   recording__interval_clock(rec, span.end - 1).end },
	};
}

static void print_balance(struct report *report, const struct balance *balance)
{
	static const struct {
		const char *label;
		int line;
		bool even_if_zero;
	} lines[] = {
		{ "[all rows]", BALANCE_ROWS, true },
		{ "[filtered out]", BALANCE_FILTERED, false },
		{ "[other tasks]", BALANCE_OTHER, false },
		{ "[idle]", BALANCE_IDLE, true },
		{ "[unattributed]", BALANCE_UNATTRIBUTED, true },
		{ "[total]", BALANCE_TOTAL, true },
	};

	listing__footer(report->listing);
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		if (lines[i].even_if_zero || !balance__line_is_zero(balance, lines[i].line))
			columns__print_balance(report->columns, lines[i].label,
					       balance__line(balance, lines[i].line));
}

static bool is_estimated(struct row_counts counts)
{
	for (unsigned int i = 0; i < counts.counters->nr_events; i++) {
		struct estimate estimate = recorded_event__estimate(&counts.counters->events[i],
								    counts.values);

		if (!estimate.counted || estimate.scale != 1)
			return true;
	}
	return false;
}

static int print_rows(struct report *report, struct aggregate *agg, struct moment moment,
		      GError **err)
{
	struct listing *listing = report->listing;

	listing__leave_out(listing, order__apply(&report->order, agg, listing__room(listing)));
	for (size_t i = 0; i < aggregate__nr_rows(agg) && !ferror(report->out); i++) {
		const struct row *row = aggregate__row(agg, i);

		if (columns__print_row(report->columns, &moment, agg, row, err))
			return -1;
		if (is_table(report))
			report->estimated |= is_estimated(aggregate__own(agg, row));
	}
	balance__add(report->balance, aggregate__balance(agg));
	if (is_table(report))
		print_balance(report, aggregate__balance(agg));
	listing__break(listing);
	return listing__flush(listing, err);
}

static int print_span(struct report *report, struct span span, GError **err)
{
	struct query query = query__with_span(&report->query, span);
	struct moment moment = moment_of(query.rec, span);
	struct aggregate *agg __free_aggregate = NULL;

	if (report->profile)
		return profile_rows__print(report->profile, span, &moment, err);
	if (shows_causes(report->opts))
		return cause_rows__print(report->listing, report->opts, &query, &moment,
					 report->balance, err);
	agg = aggregate__new(&query, err);
	return agg ? print_rows(report, agg, moment, err) : -1;
}

static int print_intervals(struct report *report, struct span span, GError **err)
{
	for (size_t i = MAX(span.first, report->next_interval); i < span.end; i++) {
		if (print_span(report, (struct span){ i, i + 1 }, err))
			return -1;
		report->next_interval = i + 1;
	}
	return 0;
}

char *report__describe_target(const struct recording *rec)
{
	const char *command = recording__meta(rec, "command");
	const char *cpus = recording__meta(rec, META_CPU_LIST);
	g_autofree char *shown = NULL;

	if (recording__meta_is(rec, "scope", "all"))
		return cpus ? g_strconcat("CPUs ", cpus, NULL) : g_strdup("all CPUs");
	if (!recording__meta_is(rec, "scope", "command") || !command)
		return g_strdup(recording__meta(rec, "target") ?: recording__name(rec));
	if (g_utf8_strlen(command, -1) > COMMAND_SHOWN)
		shown = g_utf8_substring(command, 0, COMMAND_SHOWN);
	return g_strdup_printf("'%s%s'", shown ?: command, shown ? "..." : "");
}

static void add_time(struct report *report, struct span span)
{
	g_autofree char *target = report__describe_target(report->query.rec);
	struct moment moment = moment_of(report->query.rec, span);
	g_autofree char *range = g_strdup_printf("from %.3f s to %.3f s", moment.start / 1e9,
						 moment.end / 1e9);
	size_t total = recording__whole(report->query.rec).end;
	struct json_object *json = json_object_new_object();

	json_object_object_add(json, "start", listing__json_seconds(moment.start));
	json_object_object_add(json, "end", listing__json_seconds(moment.end));
	json_object_object_add(json, "duration_ns",
			       json_object_new_uint64(recording__duration(report->query.rec, span)));
	json_object_object_add(json, "first_interval", json_object_new_uint64(moment.interval));
	json_object_object_add(json, "intervals", json_object_new_uint64(span.end - span.first));
	moment__add_clock_to_json(&moment, json);
	listing__member(report->listing, "time", json);

	if (span.first == span.end)
		listing__remark(report->listing, "%s: no interval to show", target);
	else if (span.end - span.first < total || report->opts->filter.time.kind != RANGE_ALL)
		listing__remark(report->listing, "%s, %s: whole intervals %zu to %zu of %zu%s",
				target, range, span.first + 1, span.end, total,
				recording__state(report->query.rec).unread_parts ?
				" in the files of that time" : "");
	else if (is_table(report))
		listing__remark(report->listing, "%s, %s in %zu interval%s", target, range, total,
				total == 1 ? "" : "s");
	if (report->opts->clock || report->opts->filter.time.kind == RANGE_LAST)
		moment__remark_clock(&moment, report->listing);
}

static void add_thread_balance(struct report *report)
{
	struct thread_balance threads;

	if (!balance__of_threads(report->balance, &threads))
		return;
	if (is_table(report) || threads.unknown || !threads.is_exact)
		listing__remark(report->listing,
				"waits: %s; the threads lived %.2f ms: %.2f on a CPU, %.2f waiting, %.2f unknown",
				threads.is_exact ? "exact" : "NOT EXACT", threads.lifetime / 1e6,
				threads.on_cpu / 1e6, threads.waiting / 1e6, threads.unknown / 1e6);
}

static void add_balance(struct report *report)
{
	const struct balance *balance = report->balance;
	struct listing *listing = report->listing;

	listing__member(listing, "balance",
			balance__to_json(balance, recording__counters(report->query.rec)));
	if (is_table(report) && report->columns && report->query.keys == BY_CGROUP)
		listing__remark(listing, "counts include a cgroup's descendants, unless 'own'");
	if (is_table(report) && report->query.keys == BY_TREE)
		listing__remark(listing, "counts include a process's descendants, unless 'own'");
	if (recording__meta(report->query.rec, META_CPU_LIST) &&
	    !recording__meta_is(report->query.rec, "scope", "all"))
		listing__remark(listing, "only CPUs %s were recorded",
				recording__meta(report->query.rec, META_CPU_LIST));
	if (report->estimated)
		listing__remark(listing, SCALED);
	if (balance__line_is_zero(balance, BALANCE_ROWS) &&
	    !balance__line_is_zero(balance, BALANCE_FILTERED))
		listing__remark(listing, "nothing that ran matches the filters");
	if (!balance__is_exact(balance))
		listing__remark(listing, "balance: NOT EXACT; the parts do not add up to the total");
	else if (is_table(report))
		listing__remark(listing, "balance: exact");
	add_thread_balance(report);
	if (is_table(report) && !report->opts->listing.sheet &&
	    recording__has_samples(report->query.rec))
		listing__remark(listing, "there are samples too; --by symbol shows them");
}

/* The module's hooks run in the tasks that they count, so their time is not in this. */
static void add_overhead(struct report *report)
{
	uint64_t ns = recording__meta_sum(report->query.rec, META_COLLECTOR_CPU);

	if (ns && is_table(report))
		listing__remark(report->listing,
				"overhead: perfledger itself used %.1f ms of CPU time in all", ns / 1e6);
	if (ns)
		listing__member(report->listing, META_COLLECTOR_CPU, json_object_new_uint64(ns));
}

static int end(struct report *report, GError **err)
{
	const struct query *query = &report->query;
	struct losses *losses = losses__new(query->rec, query->span, err);

	if (!losses)
		return -1;
	if (report->profile)
		profile_rows__summarize(report->profile);
	else if (shows_causes(report->opts))
		cause_rows__explain(report->listing, report->opts, report->balance);
	else
		columns__explain(report->columns);
	add_time(report, query->span);
	add_overhead(report);
	if (report->balance)
		add_balance(report);
	losses__add_to_listing(losses, report->listing);
	losses__free(losses);

	if (listing__finish(g_steal_pointer(&report->listing), err))
		return -1;
	return report->opts->strict ? query__check_strict(query, report->balance, err) : 0;
}

/* Prints what is new in @rec, and the closing lines if this is the @last time. */
static int advance(struct report *report, struct recording *rec, bool last, GError **err)
{
	const struct report_options *opts = report->opts;
	bool by_thread = opts->wakers && !opts->by && !recording__meta_is(rec, "mode", "cgroups");
	struct span span;

	if (query__init(&report->query, rec, &opts->filter, by_thread ? BY_THREAD : opts->by, err) ||
	    (!report->listing && begin(report, err)))
		return -1;
	span = report->query.span;
	if (report->profile) {
		if (profile_rows__reload(report->profile, err))
			return -1;
		/* The symbols of an interval's samples are written with the next commit. */
		span.end -= !last && span.end;
	}
	if (opts->intervals ? print_intervals(report, span, err) : print_span(report, span, err))
		return -1;
	return last ? end(report, err) : 0;
}

struct report *report__new(const struct report_options *opts, FILE *out)
{
	struct report *report = g_new0(struct report, 1);

	report->opts = opts;
	report->out = out;
	return report;
}

void report__on_commit(struct recording *rec, uint64_t interval, bool last, void *arg)
{
	struct report *report = arg;
	GError *err = NULL;

	if (report->error || (!last && !report->opts->intervals))
		return;
	if (filter__find_literals(&report->opts->filter, rec, &err) || advance(report, rec, last, &err))
		g_atomic_pointer_set(&report->error, err);
}

bool report__failed(struct report *report)
{
	return g_atomic_pointer_get(&report->error);
}

int report__finish(struct report *report, GError **err)
{
	GError *error = report->error;

	g_clear_pointer(&report->listing, listing__abandon);
	g_clear_pointer(&report->columns, columns__free);
	g_clear_pointer(&report->profile, profile_rows__free);
	g_free(report->balance);
	g_free(report);
	if (!error)
		return 0;
	g_propagate_error(err, error);
	return -1;
}

int report__print(struct recording *rec, const struct report_options *opts, FILE *out, GError **err)
{
	struct report *report = report__new(opts, out);

	advance(report, rec, true, &report->error);
	return report__finish(report, err);
}

int report__print_rows(const struct report_options *opts, struct aggregate *agg, FILE *out,
		       GError **err)
{
	struct report *report = report__new(opts, out);

	report->query = *aggregate__query(agg);
	if (!begin(report, &report->error) &&
	    !print_rows(report, agg, (struct moment){}, &report->error)) {
		columns__explain(report->columns);
		if (report->estimated)
			listing__remark(report->listing, SCALED);
		listing__finish(g_steal_pointer(&report->listing), &report->error);
	}
	return report__finish(report, err);
}

int report__print_samples(const struct report_options *opts, const struct query *query, FILE *out,
			  GError **err)
{
	struct report *report = report__new(opts, out);

	report->query = *query;
	if (!begin(report, &report->error) && !print_span(report, query->span, &report->error)) {
		profile_rows__summarize(report->profile);
		listing__finish(g_steal_pointer(&report->listing), &report->error);
	}
	return report__finish(report, err);
}
