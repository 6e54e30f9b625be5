// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "query/causes.h"
#include "views/report/cause_rows.h"

static bool sorts_by(const struct report_options *opts, const char *key)
{
	return !g_ascii_strcasecmp(opts->sort ?: "time", key);
}

int cause_rows__check(const struct report_options *opts, const struct counter_set *counters,
		      GError **err)
{
	const char *option = opts->delays ? "--delays" : "--wakers";

	if (opts->delays && opts->wakers)
		return fail_usage(err, "--delays and --wakers are two reports; choose one");
	if (opts->by & ~(BY_CGROUP | BY_THREAD | BY_PROCESS | BY_COMM))
		return fail_usage(err, "%s is by cgroup, process, comm or thread; choose among those",
				  option);
	if (opts->listing.format == FORMAT_HTML)
		return fail_usage(err, "%s has no page; use --format table, csv or json", option);
	if (!sorts_by(opts, "time") && !sorts_by(opts, "count"))
		return fail_usage(err, "%s cannot sort by '%s'; use time or count", option, opts->sort);
	if (counters && !counter_set__shows(counters, STAT_RUNNABLE))
		return fail(err, "%s needs waits, which were not recorded; record with --waits", option);
	return 0;
}

void cause_rows__add_columns(struct listing *listing, const struct report_options *opts,
			     unsigned int keys)
{
	if (opts->intervals) {
		listing__column(listing, "interval", COLUMN_ID, COLUMN_NO_TABLE);
		listing__column(listing, "start", COLUMN_SECONDS, COLUMN_NO_TABLE);
		listing__column(listing, "end", COLUMN_SECONDS, 0, "time");
	}
	listing__column(listing, "wait_ns", COLUMN_MSEC, 0,
			opts->delays ? "runnable(ms)" : "waited(ms)");
	listing__column(listing, "share", COLUMN_PERCENT);
	listing__column(listing, "count", COLUMN_COUNT, 0, "waits");
	if (opts->delays)
		listing__column(listing, "preemptions", COLUMN_COUNT, 0, "preempted");
	else
		listing__column(listing, "state", COLUMN_TEXT);

	if (keys & BY_THREAD)
		listing__column(listing, "tid", COLUMN_ID);
	if (keys & (BY_THREAD | BY_PROCESS))
		listing__column(listing, "pid", COLUMN_ID, keys & BY_THREAD ? COLUMN_NO_TABLE : 0);
	if (keys != BY_CGROUP)
		listing__column(listing, "comm", COLUMN_TEXT);
	listing__column(listing, "cgroup", COLUMN_TEXT, keys & BY_CGROUP ? 0 : COLUMN_NO_TABLE);

	listing__column(listing, "by", COLUMN_TEXT, COLUMN_TABLE_ONLY,
			opts->delays ? "delayed by" : "waited for");
	listing__column(listing, "kind", COLUMN_TEXT, COLUMN_NO_TABLE, NULL, "by");
	listing__column(listing, "cgroup", COLUMN_TEXT, COLUMN_NO_TABLE, NULL, "by");
	if (opts->wakers) {
		listing__column(listing, "name", COLUMN_TEXT, COLUMN_NO_TABLE, NULL, "by");
		listing__column(listing, "pid", COLUMN_ID, COLUMN_NO_TABLE, NULL, "by");
		listing__column(listing, "tid", COLUMN_ID, COLUMN_NO_TABLE, NULL, "by");
	}
}

static const char *kind_of(const struct report_options *opts, const struct cause_sum *sum)
{
	if (sum->cause == CAUSE_UNFINISHED)
		return "unfinished";
	if (sum->cause != CAUSE_CPU)
		return wait_cause_names[sum->cause];
	return opts->wakers ? "cpu" : sum->by_cgroup ? "cgroup" : "idle";
}

static char *describe(const struct report_options *opts, const struct cause_sum *sum)
{
	if (sum->cause == CAUSE_UNFINISHED)
		return g_strdup("[still waiting]");
	if (sum->cause == CAUSE_CPU && !sum->by_cgroup)
		return g_strdup(opts->wakers ? "[a CPU]" : "[an idle CPU]");
	if (sum->by_cgroup && !sum->by_name)
		return cgroup__label(sum->by_cgroup);
	if (sum->cause != CAUSE_THREAD)
		return g_strdup_printf("[%s%s%s]", wait_cause_names[sum->cause],
				       sum->by_name ? " " : "", sum->by_name ?: "");
	if (!sum->by_pid)
		return g_strdup(comm__label(sum->by_name));
	return g_strdup_printf("%s (%u)", comm__label(sum->by_name), sum->by_tid ?: sum->by_pid);
}

static void print_id(struct listing *listing, uint32_t id)
{
	if (id)
		listing__uint(listing, id);
	else
		listing__null(listing, NULL);
}

static void print_count(struct listing *listing, const struct cause_sum *sum, uint64_t count)
{
	if (sum->cause == CAUSE_UNFINISHED)
		listing__null(listing, NULL);
	else
		listing__uint(listing, count);
}

static void print_sum(struct listing *listing, const struct report_options *opts, unsigned int keys,
		      const struct cause_sum *sum)
{
	g_autofree char *by = describe(opts, sum);

	listing__uint(listing, sum->duration);
	listing__real(listing, (double)sum->duration / sum->key_duration);
	print_count(listing, sum, sum->count);
	if (opts->delays)
		print_count(listing, sum, sum->preemptions);
	else
		listing__text(listing, wait_state_names[sum->state]);

	if (keys & BY_THREAD)
		print_id(listing, sum->key.tid);
	if (keys & (BY_THREAD | BY_PROCESS))
		print_id(listing, sum->key.pid);
	if (keys != BY_CGROUP)
		listing__text(listing, sum->key.comm);
	listing__text(listing, sum->key.cgroup ? sum->key.cgroup->path : NULL);

	listing__text(listing, by);
	listing__text(listing, kind_of(opts, sum));
	listing__text(listing, sum->by_cgroup ? sum->by_cgroup->path : NULL);
	if (opts->wakers) {
		listing__text(listing, sum->by_name);
		print_id(listing, sum->by_pid);
		print_id(listing, sum->by_tid);
	}
	listing__end_row(listing);
}

static int most_first(const void *a, const void *b)
{
	const struct cause_sum *x = *(void *const *)a, *y = *(void *const *)b;

	return (x->count < y->count) - (x->count > y->count);
}

int cause_rows__print(struct listing *listing, const struct report_options *opts,
		      const struct query *query, const struct moment *moment,
		      struct balance *balance, GError **err)
{
	struct causes *causes = causes__new(query, opts->delays ? CAUSES_DELAYS : CAUSES_WAKERS, err);
	size_t nr, shown;

	if (!causes)
		return -1;
	if (sorts_by(opts, "count"))
		g_ptr_array_sort(causes->sums, most_first);
	nr = causes->sums->len;
	shown = MIN(nr, listing__room(listing));
	listing__leave_out(listing, nr - shown);
	for (size_t i = 0; i < shown; i++) {
		if (opts->intervals) {
			listing__uint(listing, moment->interval);
			listing__int(listing, moment->start);
			listing__int(listing, moment->end);
		}
		print_sum(listing, opts, query->keys, causes->sums->pdata[opts->reverse ? nr - 1 - i : i]);
	}
	balance__add(balance, aggregate__balance(causes->counts));
	causes__free(causes);
	listing__break(listing);
	return listing__flush(listing, err);
}

void cause_rows__explain(struct listing *listing, const struct report_options *opts,
			 const struct balance *balance)
{
	uint64_t throttled;

	if (listing__format(listing) != FORMAT_TABLE)
		return;
	if (opts->wakers) {
		listing__remark(listing, "a wait belongs to what ended it, in the interval in which it ended");
		return;
	}
	listing__remark(listing, "counts are exact; times are estimates, as a whole wait goes to the cgroup that took");
	listing__remark(listing, "the CPU or, after a wake-up, to the one that had it last");
	if (counter_set__stat(balance->counters, STAT_THROTTLED, balance__line(balance, BALANCE_ROWS),
			      &throttled) && throttled)
		listing__remark(listing, "throttled: CPU quotas held these cgroups back for %.2f ms, whoever ran meanwhile",
				throttled / 1e6);
}
