// SPDX-License-Identifier: GPL-2.0
#include "store/mapping_runs.h"

#define MORE_BYTES	4096
#define MAX_DIGITS	20
#define MAX_ENTRY_BYTES	(3 * MAX_DIGITS + sizeof(",[,,]]"))
/* A segment that has lost its slot is stored again under a new id. */
#define SEGMENT_SLOTS	4096

struct mapping_run {
	struct mapping_row first;
	bool is_open;
	char *end;		/* of @more */
	uint64_t nr_segments;
	char more[MORE_BYTES];
	struct segments_cells segments[SEGMENT_SLOTS];
};

struct mapping_run *mapping_run__new(void)
{
	return g_new0(struct mapping_run, 1);
}

void mapping_run__end(struct mapping_run *run, struct batch *batch)
{
	const struct mapping_row *row = &run->first;
	bool has_more;

	if (!run->is_open)
		return;
	run->is_open = false;
	has_more = run->end > run->more;
	/* The array's start takes the place of the first entry's comma. */
	run->more[0] = '[';
	*run->end++ = ']';
	batch__add(batch, MAPPINGS, mappings, .process = row->process, .pid = row->pid,
		   .tid = row->tid, .time_ns = row->time, .addr = row->addr, .len = row->len,
		   .file_offset = row->offset, .prot = row->prot, .shared = row->shared,
		   .file = row->file,
		   .more = has_more ? batch__blob(batch, run->more, run->end - run->more) : 0);
}

static uint64_t segment_of(struct mapping_run *run, const struct mapping_row *row, struct batch *batch)
{
	struct segments_cells *slot =
		&run->segments[(row->file + (row->offset + row->len) / MAPPING_PAGE * 61) % SEGMENT_SLOTS];

	if (!slot->id || slot->file != row->file || slot->len != row->len ||
	    slot->file_offset != row->offset || slot->prot != row->prot || slot->shared != row->shared) {
		*slot = (struct segments_cells){
			.id = ++run->nr_segments, .len = row->len, .file_offset = row->offset,
			.prot = row->prot, .shared = row->shared, .file = row->file,
		};
		batch__append(batch, TABLE_SEGMENTS, slot, sizeof(*slot));
	}
	return slot->id;
}

#define PAIRS(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

/* May write MAX_DIGITS bytes after @mark. sprintf() would cost more than the row that this saves. */
static inline char *put_number(char *to, char mark, uint64_t value)
{
	static const char pairs[] = PAIRS("0") PAIRS("1") PAIRS("2") PAIRS("3") PAIRS("4")
				    PAIRS("5") PAIRS("6") PAIRS("7") PAIRS("8") PAIRS("9");
	char digits[2 * MAX_DIGITS], *first = digits + MAX_DIGITS;

	do {
		first -= 2;
		memcpy(first, pairs + value % 100 * 2, 2);
		value /= 100;
	} while (value);
	first += *first == '0';
	*to++ = mark;
	memcpy(to, first, MAX_DIGITS);
	return to + (digits + MAX_DIGITS - first);
}

static bool continues(const struct mapping_run *run, const struct mapping_row *row)
{
	const struct mapping_row *first = &run->first;

	/* SQL could not multiply the page of a kernel address without an overflow. */
	return run->is_open && row->process == first->process && row->pid == first->pid &&
	       row->tid == first->tid && first->time && row->time >= first->time &&
	       row->addr % MAPPING_PAGE == 0 && row->addr <= INT64_MAX &&
	       run->end + MAX_ENTRY_BYTES <= run->more + MORE_BYTES;
}

void mapping_run__add(struct mapping_run *run, const struct mapping_row *row, struct batch *batch)
{
	char *end = run->end;

	if (!continues(run, row)) {
		mapping_run__end(run, batch);
		run->first = *row;
		run->is_open = true;
		run->end = run->more;
		return;
	}
	*end++ = ',';
	end = put_number(end, '[', row->time - run->first.time);
	end = put_number(end, ',', row->addr / MAPPING_PAGE);
	end = put_number(end, ',', segment_of(run, row, batch));
	*end++ = ']';
	run->end = end;
}

struct reading {
	GArray *segments;	/* struct mapping_row, by id from 1 */
	int (*fn)(const struct mapping_row *row, void *arg, GError **err);
	void *arg;
};

static int read_segment(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct mapping_row segment = {
		.len = column_u64(row, COL(segments, len)),
		.offset = column_u64(row, COL(segments, file_offset)),
		.prot = column_u64(row, COL(segments, prot)),
		.shared = column_u64(row, COL(segments, shared)),
		.file = column_u64(row, COL(segments, file)),
	};
	GArray *segments = arg;

	g_array_append_val(segments, segment);
	if (column_u64(row, COL(segments, id)) != segments->len)
		return input_file__damaged(input, "rows are missing", err);
	return 0;
}

/* Returns -1 if @entry has no such number. */
static int64_t number_at(const struct json_object *entry, size_t index)
{
	const struct json_object *number =
		json_object_is_type(entry, json_type_array) ? json_object_array_get_idx(entry, index) : NULL;

	return json_object_is_type(number, json_type_int) ? json_object_get_int64(number) : -1;
}

static int read_entry(struct input_file *input, const struct reading *reading,
		      const struct mapping_row *first, const struct json_object *entry, GError **err)
{
	int64_t delay = number_at(entry, 0), page = number_at(entry, 1), segment = number_at(entry, 2);
	struct mapping_row mapping;

	if (delay < 0 || page < 0 || segment < 1 || segment > reading->segments->len)
		return input_file__damaged(input, "some mappings make no sense", err);
	mapping = g_array_index(reading->segments, struct mapping_row, segment - 1);
	mapping.process = first->process;
	mapping.pid = first->pid;
	mapping.tid = first->tid;
	mapping.time = first->time + delay;
	mapping.addr = (uint64_t)page * MAPPING_PAGE;
	return reading->fn(&mapping, reading->arg, err);
}

static int read_more(struct input_file *input, const struct reading *reading,
		     const struct mapping_row *first, const char *json, GError **err)
{
	struct json_object *array = json_tokener_parse(json);
	int ret = 0;

	if (!json_object_is_type(array, json_type_array))
		ret = input_file__damaged(input, "some mappings make no sense", err);
	for (size_t i = 0; !ret && i < json_object_array_length(array); i++)
		ret = read_entry(input, reading, first, json_object_array_get_idx(array, i), err);
	json_object_put(array);
	return ret;
}

static int read_run(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	const char *more = (const char *)sqlite3_column_text(row, COL(mappings, more));
	const struct reading *reading = arg;
	struct mapping_row first = {
		.process = column_u64(row, COL(mappings, process)),
		.pid = column_u64(row, COL(mappings, pid)),
		.tid = column_u64(row, COL(mappings, tid)),
		.time = column_u64(row, COL(mappings, time_ns)),
		.addr = column_u64(row, COL(mappings, addr)),
		.len = column_u64(row, COL(mappings, len)),
		.offset = column_u64(row, COL(mappings, file_offset)),
		.prot = column_u64(row, COL(mappings, prot)),
		.shared = column_u64(row, COL(mappings, shared)),
		.file = column_u64(row, COL(mappings, file)),
	};

	return reading->fn(&first, reading->arg, err) ?:
	       more ? read_more(input, reading, &first, more, err) : 0;
}

int mapping_runs__read(struct input_file *input,
		       int (*fn)(const struct mapping_row *row, void *arg, GError **err), void *arg,
		       GError **err)
{
	g_autoptr(GArray) segments = g_array_new(FALSE, FALSE, sizeof(struct mapping_row));
	struct reading reading = { segments, fn, arg };

	return input_file__scan_all(input, TABLE_SEGMENTS, read_segment, segments, err) ?:
	       input_file__scan_all(input, TABLE_MAPPINGS, read_run, &reading, err);
}
