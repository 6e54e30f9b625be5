// SPDX-License-Identifier: GPL-2.0
/* Reads the long tables of a recording, a row at a time. */
#include "base/cpus.h"
#include "store/mapping_runs.h"
#include "store/reader.h"

#define PROGRESS_ROWS (1 << 16)

struct scan {
	struct recording *rec;
	struct span span;
	size_t interval;
	struct read_progress *progress;
	union {
		int (*count)(const struct counts_row *row, void *arg, GError **err);
		int (*cpu_balance)(const struct cpu_balance_row *row, void *arg, GError **err);
		int (*loss)(const struct loss_row *row, void *arg, GError **err);
		row_fn_t row;
	};
	void *arg;
};

static int64_t last_row(const struct recording *rec, size_t interval, enum table_id table)
{
	return interval_at(rec, interval)->last_row[table - TABLE_COUNTS];
}

static bool starts_file(const struct recording *rec, size_t interval)
{
	return !interval || interval_at(rec, interval - 1)->input != interval_at(rec, interval)->input;
}

static int64_t row_before(const struct recording *rec, size_t interval, enum table_id table)
{
	return starts_file(rec, interval) ? 0 : last_row(rec, interval - 1, table);
}

/* A thread's first counts are in its own row, so that a short thread needs no other. */
static int64_t nr_new_threads(const struct recording *rec, size_t interval, enum table_id table)
{
	return table == TABLE_COUNTS ? interval_at(rec, interval)->nr_new_threads : 0;
}

static int check_rows(struct input_file *input, int64_t nr, int64_t expected, GError **err)
{
	if (nr < 0)
		return -1;
	return nr == expected ? 0 : input_file__damaged(input, "rows are missing", err);
}

static int scan_new_threads(struct scan *scan, struct input_file *input, row_fn_t fn, GError **err)
{
	const struct stored_interval *interval = interval_at(scan->rec, scan->interval);
	int64_t before = starts_file(scan->rec, scan->interval) ? 0 : interval[-1].last_new_thread;
	int64_t nr = input_file__scan_new_threads(input, before + 1, interval->last_new_thread, fn,
						  scan, err);

	return check_rows(input, nr, interval->nr_new_threads, err);
}

static int scan_intervals(struct scan *scan, enum table_id table, row_fn_t fn, GError **err)
{
	struct recording *rec = scan->rec;

	for (size_t i = scan->span.first; i < scan->span.end; i++) {
		int64_t before = row_before(rec, i, table), last = last_row(rec, i, table), nr = 0;
		struct input_file *input = input_at(rec, interval_at(rec, i)->input);

		rec->current_input = interval_at(rec, i)->input;
		scan->interval = i;
		if (last > before)
			nr = input_file__scan(input, table, before + 1, last, fn, scan, err);
		if (check_rows(input, nr, last - before, err) ||
		    (nr_new_threads(rec, i, table) && scan_new_threads(scan, input, fn, err)))
			return -1;
	}
	return 0;
}

static uint64_t rows_in(const struct recording *rec, struct span span, enum table_id table)
{
	uint64_t rows = 0;

	for (size_t i = span.first; i < span.end; i++)
		rows += last_row(rec, i, table) - row_before(rec, i, table) +
			nr_new_threads(rec, i, table);
	return rows;
}

void recording__expect_counts(struct recording *rec, struct span span)
{
	rec->expected = (struct read_progress){ .total = rows_in(rec, span, TABLE_COUNTS) };
}

static void report_progress(const struct scan *scan)
{
	const struct read_progress *progress = scan->progress;

	if (scan->rec->on_progress && progress->total >= PROGRESS_ROWS)
		scan->rec->on_progress(progress->done, progress->total, scan->rec->progress_arg);
}

static void count_row(const struct scan *scan)
{
	if (++scan->progress->done % PROGRESS_ROWS == 0)
		report_progress(scan);
}

/* @fn must call count_row() for each row. */
static int scan_with_progress(struct scan scan, enum table_id table, row_fn_t fn, GError **err)
{
	struct read_progress own = { .total = rows_in(scan.rec, scan.span, table) };
	struct read_progress *expected = &scan.rec->expected;
	int ret;

	scan.progress = table == TABLE_COUNTS && expected->done < expected->total ? expected : &own;
	ret = scan_intervals(&scan, table, fn, err);
	if (ret || scan.progress->done >= scan.progress->total) {
		scan.progress->done = scan.progress->total;
		report_progress(&scan);
	}
	return ret;
}

static int read_row(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct scan *scan = arg;

	count_row(scan);
	return scan->row(input, row, scan->arg, err);
}

int recording__scan_timed(struct recording *rec, struct span span, enum table_id table,
			  row_fn_t fn, void *arg, GError **err)
{
	struct scan scan = { .rec = rec, .span = span, .row = fn, .arg = arg };

	return scan_with_progress(scan, table, read_row, err);
}

static void read_values(const struct counter_set *set, sqlite3_stmt *row, int first,
			uint64_t *values)
{
	for (unsigned int i = 0; i < set->nr_values; i++)
		values[i] = column_u64(row, first + i);
	for (unsigned int i = counter_set__nr_counts(set); i < set->nr_values; i++)
		values[i] += values[i] || sqlite3_column_type(row, first + i) != SQLITE_NULL;
}

static int read_cpu(struct input_file *input, sqlite3_stmt *row, int column, int *cpu, GError **err)
{
	*cpu = NO_CPU;
	if (sqlite3_column_type(row, column) == SQLITE_NULL)
		return 0;
	if (column_u64(row, column) >= CPUS_MAX)
		return input_file__damaged(input, "a CPU's number is too large", err);
	*cpu = (int)column_u64(row, column);
	return 0;
}

static int read_count(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	uint64_t values[VALUES_MAX];
	struct counts_row counts = {
		.thread = column_u64(row, COL(counts, thread)),
		.cgroup = column_u64(row, COL(counts, cgroup)),
		.values = values,
	};
	struct scan *scan = arg;

	read_values(input->counters, row, COL_VALUES(counts), values);
	count_row(scan);
	return read_cpu(input, row, COL(counts, cpu), &counts.cpu, err) ?:
	       scan->count(&counts, scan->arg, err);
}

int recording__each_count(struct recording *rec, struct span span,
			  int (*fn)(const struct counts_row *row, void *arg, GError **err),
			  void *arg, GError **err)
{
	struct scan scan = { .rec = rec, .span = span, .count = fn, .arg = arg };

	return scan_with_progress(scan, TABLE_COUNTS, read_count, err) ?:
	       recording__each_idle_count(rec, span, fn, arg, err);
}

static int read_balance(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	uint64_t kind = column_u64(row, COL(balances, kind)), *sums = ((struct scan *)arg)->arg;
	const struct counter_set *set = input->counters;
	uint64_t values[VALUES_MAX] = {};

	if (sqlite3_column_type(row, COL(balances, cpu)) != SQLITE_NULL)
		return 0;
	if (kind >= NR_BALANCE_KINDS)
		return input_file__damaged(input, "a balance is of no known kind", err);
	read_values(set, row, COL_VALUES(balances), values);
	counter_set__add(set, sums + kind * set->nr_values, values);
	return 0;
}

int recording__sum_balances(struct recording *rec, struct span span, uint64_t *sums, GError **err)
{
	struct scan scan = { .rec = rec, .span = span, .arg = sums };

	return scan_intervals(&scan, TABLE_BALANCES, read_balance, err);
}

static int read_cpu_balance(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	uint64_t kind = column_u64(row, COL(balances, kind)), values[VALUES_MAX];
	struct cpu_balance_row balance = { .kind = kind, .values = values };
	struct scan *scan = arg;

	if (read_cpu(input, row, COL(balances, cpu), &balance.cpu, err))
		return -1;
	if (balance.cpu == NO_CPU)
		return 0;
	if (kind > BALANCE_FOLLOWED)
		return input_file__damaged(input, "a balance is of no known kind", err);
	read_values(input->counters, row, COL_VALUES(balances), values);
	return scan->cpu_balance(&balance, scan->arg, err);
}

int recording__each_cpu_balance(struct recording *rec, struct span span,
				int (*fn)(const struct cpu_balance_row *row, void *arg, GError **err),
				void *arg, GError **err)
{
	struct scan scan = { .rec = rec, .span = span, .cpu_balance = fn, .arg = arg };

	return scan_intervals(&scan, TABLE_BALANCES, read_cpu_balance, err);
}

static int read_loss(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct scan *scan = arg;
	struct loss_row loss = {
		.interval = scan->interval,
		.kind = column_u64(row, COL(losses, kind)),
		.cpu = sqlite3_column_int(row, COL(losses, cpu)),
		.amount = column_u64(row, COL(losses, amount)),
	};

	if (column_u64(row, COL(losses, kind)) >= NR_LOSS_KINDS)
		return input_file__damaged(input, "a loss is of no known kind", err);
	return scan->loss(&loss, scan->arg, err);
}

int recording__each_loss(struct recording *rec, struct span span,
			 int (*fn)(const struct loss_row *row, void *arg, GError **err), void *arg,
			 GError **err)
{
	struct scan scan = { .rec = rec, .span = span, .loss = fn, .arg = arg };

	return scan_intervals(&scan, TABLE_LOSSES, read_loss, err);
}

int recording__each_mapping(struct recording *rec,
			    int (*fn)(const struct mapping_row *row, void *arg, GError **err),
			    void *arg, GError **err)
{
	for (guint i = 0; i < rec->inputs->len; i++) {
		rec->current_input = i;
		if (mapping_runs__read(input_at(rec, i), fn, arg, err))
			return -1;
	}
	return 0;
}
