// SPDX-License-Identifier: GPL-2.0
/* Reads the causes of waits, and makes counts of the intervals that threads slept through. */
#include "base/tuples.h"
#include "store/reader.h"

struct idle_thread {
	uint64_t thread, cgroup;
	enum wait_state state;
	uint64_t since;			/* on the scale of idle_cursor.elapsed */
};

/* The threads that are idle before interval @next. Reading intervals in order just moves it on. */
struct idle_cursor {
	GHashTable *threads;
	size_t next;
	uint64_t elapsed;		/* the length of the intervals that it has passed */

	/* For the present scan. */
	struct recording *rec;
	uint64_t from;			/* where the span begins; UINT64_MAX before that */
	int (*fn)(const struct counts_row *row, void *arg, GError **err);
	void *arg;
};

void idle_cursor__free(struct idle_cursor *cursor)
{
	if (cursor)
		g_hash_table_unref(cursor->threads);
	g_free(cursor);
}

static int give_counts(struct idle_cursor *cursor, const struct idle_thread *idle, GError **err)
{
	const struct counter_set *set = recording__counters(cursor->rec);
	uint64_t since = MAX(idle->since, cursor->from), values[VALUES_MAX];

	if (since >= cursor->elapsed)
		return 0;
	for (unsigned int i = 0; i < set->nr_values; i++)
		values[i] = i >= counter_set__nr_counts(set) &&
			    stat_infos[set->counters[i - 1].stat].group == STATS_WAITS;
	values[set->stat_values[STAT_RUNNABLE + idle->state]] += cursor->elapsed - since;
	values[set->stat_values[STAT_LIFETIME]] += cursor->elapsed - since;
	return cursor->fn(&(struct counts_row){ .thread = idle->thread, .cgroup = idle->cgroup,
						.values = values, .cpu = NO_CPU },
			  cursor->arg, err);
}

static int give_all_counts(struct idle_cursor *cursor, GError **err)
{
	GHashTableIter iter;
	void *idle;

	g_hash_table_iter_init(&iter, cursor->threads);
	while (g_hash_table_iter_next(&iter, NULL, &idle))
		if (give_counts(cursor, idle, err))
			return -1;
	return 0;
}

static int read_change(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	uint64_t thread = column_u64(row, COL(idle_threads, thread));
	uint64_t cgroup = column_u64(row, COL(idle_threads, cgroup));
	uint64_t state = column_u64(row, COL(idle_threads, state));
	struct idle_cursor *cursor = arg;
	struct idle_thread *idle;
	bool is_new;

	if (state >= NR_WAIT_STATES || !input->counters->stat_values[STAT_RUNNABLE + state])
		return input_file__damaged(input, "a wait is of no known kind", err);
	idle = tuples__get(cursor->threads, TUPLE(thread, cgroup), sizeof(*idle), &is_new);
	if (!is_new && give_counts(cursor, idle, err))
		return -1;
	*idle = (struct idle_thread){ thread, cgroup, state, cursor->elapsed };
	if (state == NOT_IDLE)
		g_hash_table_remove(cursor->threads, TUPLE(thread, cgroup));
	return 0;
}

static bool starts_file(const struct recording *rec, size_t interval)
{
	return !interval || interval_at(rec, interval - 1)->input != interval_at(rec, interval)->input;
}

static int advance(struct idle_cursor *cursor, size_t end, GError **err)
{
	for (; cursor->next < end; cursor->next++) {
		struct span one = { cursor->next, cursor->next + 1 };

		/* Each file stands alone. */
		if (starts_file(cursor->rec, one.first)) {
			if (give_all_counts(cursor, err))
				return -1;
			g_hash_table_remove_all(cursor->threads);
		}
		if (recording__scan_timed(cursor->rec, one, TABLE_IDLE_THREADS, read_change, cursor,
					  err))
			return -1;
		cursor->elapsed += recording__duration(cursor->rec, one);
	}
	return 0;
}

static int scan_idle(struct idle_cursor *cursor, struct span span, GError **err)
{
	size_t first = span.first;

	while (first != cursor->next && !starts_file(cursor->rec, first))
		first--;
	cursor->next = first;
	cursor->from = UINT64_MAX;
	if (advance(cursor, span.first, err))
		return -1;
	cursor->from = cursor->elapsed;
	return advance(cursor, span.end, err) ?: give_all_counts(cursor, err);
}

int recording__each_idle_count(struct recording *rec, struct span span,
			       int (*fn)(const struct counts_row *row, void *arg, GError **err),
			       void *arg, GError **err)
{
	if (span.first == span.end || !recording__counters(rec)->stat_values[STAT_LIFETIME])
		return 0;
	if (!rec->idle) {
		rec->idle = g_new0(struct idle_cursor, 1);
		rec->idle->threads = tuples__new();
	}
	rec->idle->rec = rec;
	rec->idle->fn = fn;
	rec->idle->arg = arg;
	if (!scan_idle(rec->idle, span, err))
		return 0;
	g_clear_pointer(&rec->idle, idle_cursor__free);
	return -1;
}

struct cause_scan {
	struct recording *rec;
	int (*fn)(const struct cause_row *row, void *arg, GError **err);
	void *arg;
};

static int read_cause(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	uint64_t cause = column_u64(row, COL(causes, cause));
	uint64_t state = column_u64(row, COL(causes, state));
	struct cause_scan *scan = arg;

	if (cause >= NR_WAIT_CAUSES || state >= NR_WAIT_STATES)
		return input_file__damaged(input, "a wait is of no known kind", err);
	return scan->fn(&(struct cause_row) {
		.thread = column_u64(row, COL(causes, thread)),
		.cgroup = column_u64(row, COL(causes, cgroup)),
		.cause = cause,
		.state = state,
		.by_tid = column_u64(row, COL(causes, by_tid)),
		.by_pid = column_u64(row, COL(causes, by_pid)),
		.by_name = column_text(row, COL(causes, by_name), scan->rec->strings),
		.by_cgroup = column_u64(row, COL(causes, by_cgroup)),
		.count = column_u64(row, COL(causes, count)),
		.duration = column_u64(row, COL(causes, duration)),
	}, scan->arg, err);
}

int recording__each_cause(struct recording *rec, struct span span,
			  int (*fn)(const struct cause_row *row, void *arg, GError **err), void *arg,
			  GError **err)
{
	return recording__scan_timed(rec, span, TABLE_CAUSES, read_cause,
				     &(struct cause_scan){ rec, fn, arg }, err);
}
