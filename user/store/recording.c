// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "store/reader.h"
#include "store/writer.h"

static struct recording *new_recording(void)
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
	g_free(rec->threads);
	g_ptr_array_unref(rec->described_cgroups);
	g_hash_table_unref(rec->cgroups);
	g_string_chunk_free(rec->strings);
	g_array_unref(rec->intervals);
	g_ptr_array_unref(rec->inputs);
	g_free(rec->name);
	g_free(rec);
}

/* Format 1 has the wall clock only for the start of the run. */
static int64_t offset_at_start(const struct input_file *input)
{
	uint64_t clock = input_file__meta_number(input, "start_realtime_ns");

	return clock ? clock - input_file__meta_number(input, "start_monotonic_ns") : 0;
}

static void set_offsets(const struct recording *rec, const struct input_file *input,
			struct stored_interval *interval, uint64_t end_clock)
{
	guint nr = rec->intervals->len;

	interval->end_offset = end_clock ? (int64_t)(end_clock - interval->time.end) :
					   offset_at_start(input);
	interval->start_offset = interval->end_offset;
	if (nr && interval_at(rec, nr - 1)->time.end == interval->time.start)
		interval->start_offset = interval_at(rec, nr - 1)->end_offset;
	else if (interval->time.start == input_file__meta_number(input, "start_monotonic_ns"))
		interval->start_offset = offset_at_start(input) ?: interval->end_offset;
}

static int add_interval(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct recording *rec = arg;
	struct stored_interval interval = {
		.time.start = column_u64(row, COL(intervals, start_ns)),
		.time.end = column_u64(row, COL(intervals, end_ns)),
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
	if (!is_valid)
		return input_file__damaged(input, "its intervals are out of order", err);
	set_offsets(rec, input, &interval, column_u64(row, COL(intervals, end_realtime_ns)));
	g_array_append_val(rec->intervals, interval);
	input->nr_intervals++;
	return 0;
}

static int load(struct recording *rec, GError **err)
{
	for (guint i = 0; i < rec->inputs->len; i++) {
		struct input_file *input = input_at(rec, i);

		rec->current_input = i;
		if (input_file__scan(input, TABLE_INTERVALS, input->nr_intervals + 1, INT64_MAX,
				     add_interval, rec, err) < 0)
			return -1;
	}
	rec->generation++;
	return recording__load_cgroups(rec, err);
}

static uint64_t part_number(const struct input_file *input)
{
	return input_file__meta_number(input, "part");
}

static int compare_inputs(const void *a, const void *b)
{
	uint64_t x = part_number(*(struct input_file **)a);
	uint64_t y = part_number(*(struct input_file **)b);

	return (x > y) - (x < y);
}

static int check_neighbours(const struct input_file *a, const struct input_file *b, GError **err)
{
	const char *run = g_hash_table_lookup(a->meta, "run_id");

	/* Ids and times are only comparable within one run. */
	if (!run || g_strcmp0(run, g_hash_table_lookup(b->meta, "run_id")))
		return fail(err, "%s and %s are from different runs; read them one at a time, or compare them with 'perfledger diff'",
			    a->name, b->name);
	if (part_number(a) == part_number(b))
		return fail(err, "%s and %s are the same part of one run; give it once", a->name,
			    b->name);
	if (!counter_set__equal(a->counters, b->counters))
		return input_file__damaged(b, "its counters differ from those of its run", err);
	return 0;
}

static int open_inputs(struct recording *rec, char *const *paths, GError **err)
{
	for (; *paths; paths++) {
		struct input_file *input = input_file__open(*paths, err);

		if (!input)
			return -1;
		g_ptr_array_add(rec->inputs, input);
	}
	g_ptr_array_sort(rec->inputs, compare_inputs);
	for (guint i = 1; i < rec->inputs->len; i++)
		if (check_neighbours(input_at(rec, i - 1), input_at(rec, i), err))
			return -1;

	rec->name = rec->inputs->len == 1 ? g_strdup(input_at(rec, 0)->name) :
		    g_strdup_printf("%s and %u more", input_at(rec, 0)->name, rec->inputs->len - 1);
	return 0;
}

struct recording *recording__open(char *const *paths, GError **err)
{
	static char *const defaults[] = { DEFAULT_RECORDING, NULL };
	struct recording *rec = new_recording();

	if (open_inputs(rec, paths && *paths ? paths : defaults, err) || load(rec, err))
		g_clear_pointer(&rec, recording__close);
	return rec;
}

struct recording *recording__borrow(sqlite3 *db, const char *name, GError **err)
{
	struct input_file *input = input_file__borrow(db, name, err);
	struct recording *rec;

	if (!input)
		return NULL;
	rec = new_recording();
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
	return input_file__meta_number(input_at(rec, 0), "start_monotonic_ns") ?:
	       rec->intervals->len ? interval_at(rec, 0)->time.start : 0;
}

struct recording_state recording__state(const struct recording *rec)
{
	struct recording_state state = {};

	for (guint i = 0; i < rec->inputs->len; i++) {
		const struct input_file *input = input_at(rec, i);

		if (i)
			state.missing_parts += part_number(input) -
					       part_number(input_at(rec, i - 1)) - 1;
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
