// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "store/parts.h"
#include "store/reader.h"

struct recording *recording__new(void)
{
	struct recording *rec = g_new0(struct recording, 1);

	rec->inputs = g_ptr_array_new_with_free_func((GDestroyNotify)input_file__close);
	rec->intervals = g_array_new(FALSE, FALSE, sizeof(struct stored_interval));
	rec->strings = g_string_chunk_new(4096);
	rec->cgroups = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	rec->described_cgroups = g_ptr_array_new();
	return rec;
}

void recording__close(struct recording *rec)
{
	if (!rec)
		return;
	g_clear_pointer(&rec->files, g_hash_table_unref);
	idle_cursor__free(rec->idle);
	g_free(rec->threads);
	g_ptr_array_unref(rec->described_cgroups);
	g_hash_table_unref(rec->cgroups);
	g_string_chunk_free(rec->strings);
	g_array_unref(rec->intervals);
	g_ptr_array_unref(rec->inputs);
	g_free(rec->name);
	g_free(rec);
}

static void set_offsets(const struct recording *rec, const struct input_file *input,
			struct stored_interval *interval, uint64_t end_clock)
{
	uint64_t shift = input->shifts[HOLDS_TIME];
	int64_t at_start = part__clock_offset(input) ? part__clock_offset(input) - shift : 0;
	guint nr = rec->intervals->len;

	/* Format 1 has the wall clock only for the start of the run. */
	interval->end_offset = end_clock ? (int64_t)(end_clock - interval->time.end) : at_start;
	interval->start_offset = interval->end_offset;
	if (interval->time.start - shift == input_file__meta_number(input, "start_monotonic_ns"))
		interval->start_offset = at_start ?: interval->end_offset;
	else if (nr && interval_at(rec, nr - 1)->time.end == interval->time.start)
		interval->start_offset = interval_at(rec, nr - 1)->end_offset;
}

static int add_interval(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct recording *rec = arg;
	struct stored_interval interval = {
		.time.start = column_u64(row, COL(intervals, start_ns)),
		.time.end = column_u64(row, COL(intervals, end_ns)),
		.last_new_thread = sqlite3_column_int64(row, COL(intervals, last_new_thread)),
		.nr_new_threads = column_u64(row, COL(intervals, nr_new_threads)),
		.input = rec->current_input,
	};
	bool is_valid = column_u64(row, COL(intervals, id)) == input->nr_intervals + 1 &&
			interval.time.start <= interval.time.end && interval.time.end <= INT64_MAX;

	for (int i = 0; i < NR_TIMED_TABLES; i++) {
		int64_t before = input->nr_intervals ?
				 interval_at(rec, rec->intervals->len - 1)->last_row[i] : 0;

		interval.last_row[i] = sqlite3_column_int64(row, COL(intervals, last_count) + i);
		is_valid &= interval.last_row[i] >= before && interval.last_row[i] < INT64_MAX;
	}
	if (!is_valid || (uint64_t)interval.last_new_thread >= INT64_MAX)
		return input_file__damaged(input, "its intervals are out of order", err);
	set_offsets(rec, input, &interval, column_u64(row, COL(intervals, end_realtime_ns)));
	g_array_append_val(rec->intervals, interval);
	input->nr_intervals++;
	return 0;
}

/* After a reboot the monotonic clock starts anew, so the wall clock says how long the gap was. */
static int place_in_time(struct recording *rec, const struct input_file *before,
			 struct input_file *input, GError **err)
{
	uint64_t start = input_file__meta_number(input, "start_monotonic_ns");
	uint64_t clock = input_file__meta_number(input, "start_realtime_ns");
	uint64_t end = rec->end, end_clock = rec->clock.end;

	input->shifts[HOLDS_TIME] = before->shifts[HOLDS_TIME];
	if (part__same_run(before, input))
		return 0;
	if (!part__same_boot(before, input)) {
		end += end_clock && clock > end_clock ? clock - end_clock : 0;
		input->shifts[HOLDS_TIME] = end - MIN(start, end);
	} else if (start + input->shifts[HOLDS_TIME] < end) {
		return fail(err, "%s and %s were recorded at the same time; read them one at a time",
			    before->name, input->name);
	}
	return 0;
}

static void update_extent(struct recording *rec)
{
	guint nr = rec->intervals->len;

	rec->start = input_file__meta_number(input_at(rec, 0), "start_monotonic_ns") ?:
		     nr ? interval_at(rec, 0)->time.start : 0;
	rec->end = nr ? interval_at(rec, nr - 1)->time.end : rec->start;
	rec->clock.start = nr ? recording__interval_clock(rec, 0).start :
			   (int64_t)input_file__meta_number(input_at(rec, 0), "start_realtime_ns");
	rec->clock.end = nr ? recording__interval_clock(rec, nr - 1).end : rec->clock.start;
}

int recording__load_intervals(struct recording *rec, GError **err)
{
	for (guint i = 0; i < rec->inputs->len; i++) {
		struct input_file *input = input_at(rec, i);

		rec->current_input = i;
		if ((i && place_in_time(rec, input_at(rec, i - 1), input, err)) ||
		    input_file__scan(input, TABLE_INTERVALS, input->nr_intervals + 1, INT64_MAX,
				     add_interval, rec, err) < 0)
			return -1;
		update_extent(rec);
	}
	rec->generation++;
	return 0;
}

static int load(struct recording *rec, GError **err)
{
	return recording__load_intervals(rec, err) ?: recording__load_cgroups(rec, err);
}

struct recording *recording__borrow(sqlite3 *db, const char *name, GError **err)
{
	struct input_file *input = input_file__borrow(db, name, err);
	struct recording *rec;

	if (!input)
		return NULL;
	rec = recording__new();
	rec->name = g_strdup(name);
	g_ptr_array_add(rec->inputs, input);
	if (load(rec, err))
		g_clear_pointer(&rec, recording__close);
	return rec;
}

int recording__refresh(struct recording *rec, GError **err)
{
	struct input_file *input = input_at(rec, 0);

	/* Reload the last interval, since late rows may have been assigned to it. */
	if (input->nr_intervals)
		g_array_set_size(rec->intervals, --input->nr_intervals);
	g_clear_pointer(&rec->files, g_hash_table_unref);
	return input_file__load_meta(input, err) ?: load(rec, err);
}

const char *recording__name(const struct recording *rec)
{
	return rec->name;
}

const char *recording__meta(const struct recording *rec, const char *key)
{
	const char *value = NULL;

	for (guint i = rec->inputs->len; i-- && !value;)
		value = g_hash_table_lookup(input_at(rec, i)->meta, key);
	return value;
}

uint64_t recording__meta_sum(const struct recording *rec, const char *key)
{
	uint64_t sum = 0;

	for (guint i = 0; i < rec->inputs->len; i++)
		sum += input_file__meta_number(input_at(rec, i), key);
	return sum;
}

bool recording__meta_is(const struct recording *rec, const char *key, const char *value)
{
	return !g_strcmp0(recording__meta(rec, key), value);
}

const struct counter_set *recording__counters(const struct recording *rec)
{
	return input_at(rec, 0)->counters;
}

uint64_t recording__start(const struct recording *rec)
{
	return rec->start;
}

struct recording_state recording__state(const struct recording *rec)
{
	struct recording_state state = {
		.removed_parts = rec->removed_parts, .unread_parts = rec->unread_parts,
	};

	for (guint i = 0; i < rec->inputs->len; i++) {
		const struct input_file *input = input_at(rec, i);

		if (i && part__same_run(input_at(rec, i - 1), input))
			state.missing_parts += part__number(input) -
					       part__number(input_at(rec, i - 1)) - 1;
		else if (i)
			state.missing_parts += MAX(part__number(input), 1) - 1;
		if (input->borrowed || g_hash_table_contains(input->meta, META_COMPLETE))
			continue;
		if (input->fd >= 0)
			state.still_writing = true;
		else
			state.ended_abruptly = true;
	}
	return state;
}

void recording__on_progress(struct recording *rec,
			    void (*fn)(uint64_t done, uint64_t total, void *arg), void *arg)
{
	rec->on_progress = fn;
	rec->progress_arg = arg;
}

struct span recording__whole(const struct recording *rec)
{
	return (struct span){ 0, rec->intervals->len };
}

struct interval recording__interval(const struct recording *rec, size_t index)
{
	return interval_at(rec, index)->time;
}

bool recording__follows_restart(const struct recording *rec, size_t index)
{
	unsigned int input = interval_at(rec, index)->input;
	unsigned int before = index ? interval_at(rec, index - 1)->input : input;

	return before != input && !part__same_run(input_at(rec, before), input_at(rec, input));
}

struct span recording__span(const struct recording *rec, uint64_t from, uint64_t to)
{
	unsigned __int128 start = recording__start(rec);
	struct span span = recording__whole(rec);

	while (span.first < span.end && interval_at(rec, span.first)->time.end <= start + from)
		span.first++;
	while (span.first < span.end && interval_at(rec, span.end - 1)->time.start >= start + to)
		span.end--;
	return span;
}

uint64_t recording__duration(const struct recording *rec, struct span span)
{
	uint64_t ns = 0;

	for (size_t i = span.first; i < span.end; i++)
		ns += interval_at(rec, i)->time.end - interval_at(rec, i)->time.start;
	return ns;
}
