// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "query/losses.h"
#include "views/report/columns.h"
#include "views/report/hotspots.h"
#include "views/report/order.h"
#include "views/report/sampled.h"

#define COMMAND_SHOWN 60
#define SCALED "each row is scaled by its coverage; the balance is raw"

struct report {
	const struct report_options *opts;
	FILE *out;
	GError *error;
	size_t next_interval;

	/* From the first sight of the recording. */
	struct recording *rec;
	enum aggregate_key key;
	struct order order;
	struct listing *listing;
	struct columns *columns;
	struct balance *balance;
	bool estimated;
	struct sampled *sampled;	/* instead of the last four, for a key of samples */
};

void report_options__clear(struct report_options *opts)
{
	filter__clear(&opts->filter);
	g_clear_pointer(&opts->symbols, g_ptr_array_unref);
	g_clear_pointer(&opts->binaries, g_ptr_array_unref);
}

int report_options__settle(struct report_options *opts, bool sampling, GError **err)
{
	bool needs_samples = opts->callers || opts->symbols || opts->binaries;

	if (opts->by == BY_DEFAULT && (sampling || needs_samples))
		opts->by = BY_SYMBOL;
	if (key_is_of_samples(opts->by))
		return hotspots__check(opts, err);
	if (needs_samples)
		return fail_usage(err, "--callers, --symbol and --binary are for samples; use --by symbol");
	return 0;
}

int report_options__check(const struct report_options *opts, const struct counter *counters,
			  unsigned int nr_counters, GError **err)
{
	struct counter_set *set = counter_set__new(counters, nr_counters);
	struct order order;
	int ret = key_is_of_samples(opts->by) ? 0 : order__init(&order, opts, opts->by, set, err);

	counter_set__free(set);
	return ret;
}

static bool is_table(const struct report *report)
{
	return report->opts->listing.format == FORMAT_TABLE;
}

enum aggregate_key report_options__key(const struct report_options *opts,
				       const struct recording *rec)
{
	if (opts->by != BY_DEFAULT)
		return opts->by;
	if (recording__meta_is(rec, "mode", "cgroups"))
		return BY_CGROUP;
	if (filter__has_threads(&opts->filter))
		return BY_THREAD;
	if (recording__meta_is(rec, "scope", "all") || recording__meta_is(rec, "scope", "cgroup"))
		return BY_CGROUP;
	return BY_PROCESS;
}

static int begin(struct report *report, struct recording *rec, GError **err)
{
	const struct counter_set *counters = recording__counters(rec);
	const struct report_options *opts = report->opts;

	report->rec = rec;
	report->key = report_options__key(opts, rec);
	if (key_is_of_samples(report->key)) {
		report->sampled = sampled__new(rec, opts, report->out, err);
		report->listing = report->sampled ? sampled__listing(report->sampled) : NULL;
		return report->sampled ? 0 : -1;
	}
	if (aggregate__check(rec, report->key, &opts->filter, err) ||
	    order__init(&report->order, opts, report->key, counters, err))
		return -1;
	report->balance = balance__new(counters);
	report->listing = listing__new(report->out, &opts->listing);
	report->columns = columns__new(report->listing, counters, report->key, opts);
	return 0;
}

static struct span chosen_span(const struct recording *rec, const struct report_options *opts)
{
	if (!opts->from && !opts->to)
		return recording__whole(rec);
	return recording__span(rec, opts->from, opts->to ?: UINT64_MAX);
}

static struct moment moment_of(const struct recording *rec, struct span span)
{
	if (span.first == span.end)
		return (struct moment){};
	return (struct moment){
		.interval = span.first + 1,
		.start = recording__interval(rec, span.first).start - recording__start(rec),
		.end = recording__interval(rec, span.end - 1).end - recording__start(rec),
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

static bool is_estimated(struct tally tally)
{
	for (unsigned int i = 0; i < tally.counters->nr_events; i++)
		if (recorded_event__estimate(&tally.counters->events[i], tally.values).coverage < 1)
			return true;
	return false;
}

static int print_rows(struct report *report, struct aggregate *agg, struct moment moment,
		      GError **err)
{
	struct listing *listing = report->listing;

	listing__leave_out(listing, order__apply(&report->order, agg, listing__room(listing)));
	for (size_t i = 0; i < aggregate__nr_rows(agg) && !ferror(report->out); i++) {
		const struct row *row = aggregate__row(agg, i);

		columns__print_row(report->columns, &moment, agg, row);
		if (is_table(report))
			report->estimated |= is_estimated(aggregate__own(agg, row));
	}
	balance__add(report->balance, aggregate__balance(agg));
	if (is_table(report))
		print_balance(report, aggregate__balance(agg));
	listing__break(listing);
	return listing__flush(listing, err);
}

static int print_counts(struct report *report, struct span span, GError **err)
{
	struct aggregate *agg __free_aggregate =
		aggregate__new(report->rec, report->key, span, &report->opts->filter, err);

	return agg ? print_rows(report, agg, moment_of(report->rec, span), err) : -1;
}

static int print_span(struct report *report, struct span span, GError **err)
{
	struct moment moment = moment_of(report->rec, span);

	return report->sampled ? sampled__print(report->sampled, span, &moment, err) :
				 print_counts(report, span, err);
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
	g_autofree char *shown = NULL;

	if (recording__meta_is(rec, "scope", "all"))
		return g_strdup("all CPUs");
	if (!recording__meta_is(rec, "scope", "command") || !command)
		return g_strdup(recording__meta(rec, "target") ?: recording__name(rec));
	if (g_utf8_strlen(command, -1) > COMMAND_SHOWN)
		shown = g_utf8_substring(command, 0, COMMAND_SHOWN);
	return g_strdup_printf("'%s%s'", shown ?: command, shown ? "..." : "");
}

static void add_time(struct report *report, struct span span)
{
	g_autofree char *target = report__describe_target(report->rec);
	struct moment moment = moment_of(report->rec, span);
	g_autofree char *range = g_strdup_printf("from %.3f s to %.3f s", moment.start / 1e9,
						 moment.end / 1e9);
	size_t total = recording__whole(report->rec).end;
	struct json_object *json = json_object_new_object();

	json_object_object_add(json, "start", listing__json_seconds(moment.start));
	json_object_object_add(json, "end", listing__json_seconds(moment.end));
	json_object_object_add(json, "duration_ns",
			       json_object_new_uint64(recording__duration(report->rec, span)));
	json_object_object_add(json, "first_interval", json_object_new_uint64(moment.interval));
	json_object_object_add(json, "intervals", json_object_new_uint64(span.end - span.first));
	listing__member(report->listing, "time", json);

	if (span.first == span.end)
		listing__remark(report->listing, "%s: no interval to show", target);
	else if (span.end - span.first < total || report->opts->from || report->opts->to)
		listing__remark(report->listing, "%s, %s: whole intervals %zu to %zu of %zu",
				target, range, span.first + 1, span.end, total);
	else if (is_table(report))
		listing__remark(report->listing, "%s, %s in %zu interval%s", target, range, total,
				total == 1 ? "" : "s");
}

static void add_balance(struct report *report)
{
	const struct balance *balance = report->balance;
	struct listing *listing = report->listing;

	listing__member(listing, "balance",
			balance__to_json(balance, recording__counters(report->rec)));
	if (is_table(report) && report->key == BY_CGROUP)
		listing__remark(listing, "counts include a cgroup's descendants, unless 'own'");
	if (report->estimated)
		listing__remark(listing, SCALED);
	if (balance__line_is_zero(balance, BALANCE_ROWS) &&
	    !balance__line_is_zero(balance, BALANCE_FILTERED))
		listing__remark(listing, "nothing that ran matches the filters");
	if (!balance__is_exact(balance))
		listing__remark(listing, "balance: NOT EXACT; the parts do not add up to the total");
	else if (is_table(report))
		listing__remark(listing, "balance: exact");
	if (is_table(report) && !report->opts->listing.sheet && recording__has_samples(report->rec))
		listing__remark(listing, "there are samples too; --by symbol shows them");
}

static int end(struct report *report, struct span span, GError **err)
{
	struct losses *losses = losses__new(report->rec, span, err);
	bool lost;

	if (!losses)
		return -1;
	if (report->sampled)
		sampled__summarize(report->sampled);
	else
		columns__explain(report->columns);
	add_time(report, span);
	if (report->balance)
		add_balance(report);
	losses__add_to_listing(losses, report->listing);
	lost = losses__any(losses) ||
	       (report->balance && !balance__line_is_zero(report->balance, BALANCE_UNATTRIBUTED));
	losses__free(losses);

	if (listing__finish(g_steal_pointer(&report->listing), err))
		return -1;
	if (report->opts->strict && lost)
		return fail(err, "--strict: something was lost or unmeasured, as the report says");
	if (report->opts->strict && report->balance && !balance__is_exact(report->balance))
		return fail(err, "--strict: the counts do not balance");
	return 0;
}

static int advance(struct report *report, struct recording *rec, bool last, GError **err)
{
	const struct report_options *opts = report->opts;
	struct span span = chosen_span(rec, opts);

	if (!report->listing && begin(report, rec, err))
		return -1;
	if (report->sampled) {
		sampled__refresh(report->sampled);
		/* The names of an interval's samples come with the next commit. */
		span.end -= !last && span.end;
	}
	if (opts->intervals ? print_intervals(report, span, err) : print_span(report, span, err))
		return -1;
	return last ? end(report, span, err) : 0;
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

	if (!report->error && (last || report->opts->intervals) && advance(report, rec, last, &err))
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
	g_clear_pointer(&report->sampled, sampled__free);
	g_free(report->balance);
	g_free(report);
	if (!error)
		return 0;
	g_propagate_error(err, error);
	return -1;
}

int report_options__span(const struct report_options *opts, const struct recording *rec,
			 struct span *span, GError **err)
{
	struct span whole = recording__whole(rec);
	struct moment all = moment_of(rec, whole);

	*span = chosen_span(rec, opts);
	if (whole.end && span->first == span->end)
		return fail(err, "--time: nothing was recorded then; %s runs from %.3f s to %.3f s",
			    recording__name(rec), all.start / 1e9, all.end / 1e9);
	return 0;
}

int report__print(struct recording *rec, const struct report_options *opts, FILE *out, GError **err)
{
	struct report *report;
	struct span span;

	if (report_options__span(opts, rec, &span, err))
		return -1;
	report = report__new(opts, out);
	report__on_commit(rec, span.end, true, report);
	return report__finish(report, err);
}

int report__print_rows(struct recording *rec, const struct report_options *opts,
		       struct aggregate *agg, FILE *out, GError **err)
{
	struct report *report = report__new(opts, out);

	if (!begin(report, rec, &report->error) &&
	    !print_rows(report, agg, (struct moment){}, &report->error)) {
		columns__explain(report->columns);
		if (report->estimated)
			listing__remark(report->listing, SCALED);
		listing__finish(g_steal_pointer(&report->listing), &report->error);
	}
	return report__finish(report, err);
}
