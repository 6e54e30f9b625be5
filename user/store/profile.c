// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/tuples.h"
#include "store/profile.h"
#include "store/reader.h"

#define DELETED " (deleted)"

/* Maps the ids of the file that is being read to the profile's interned objects. */
struct loader {
	struct profile *profile;
	struct recording *rec;
	struct input_file *input;
	GHashTable *ids[NR_TABLES];
	GHashTable *statuses;	/* a binary's id -> enum symbols_status */
};

static const char *intern(struct loader *loader, char *text)
{
	const char *kept = g_string_chunk_insert_const(loader->profile->strings, text);

	g_free(text);
	return kept;
}

static const char *column_hex(struct loader *loader, sqlite3_stmt *row, int column)
{
	const void *bytes = sqlite3_column_blob(row, column);

	return bytes ? intern(loader, text__hex(bytes, sqlite3_column_bytes(row, column))) : NULL;
}

static const char *column_name(struct loader *loader, sqlite3_stmt *row, int column)
{
	return column_text(row, column, loader->profile->strings);
}

static void *column_key(sqlite3_stmt *row, int column)
{
	return GSIZE_TO_POINTER(column_u64(row, column));
}

static void *resolve(struct loader *loader, enum table_id table, sqlite3_stmt *row, int column)
{
	return g_hash_table_lookup(loader->ids[table], column_key(row, column));
}

static int define(struct loader *loader, enum table_id table, sqlite3_stmt *row, const void *object)
{
	g_hash_table_insert(loader->ids[table], column_key(row, 0), (void *)object);
	return 0;
}

static int fail_dangling(struct input_file *input, GError **err)
{
	return input_file__damaged(input, "its samples refer to what is not there", err);
}

static char *short_name(const char *path)
{
	const char *name = *path == '/' ? strrchr(path, '/') + 1 : path;

	return g_strndup(name, strlen(name) - (g_str_has_suffix(name, DELETED) ? strlen(DELETED) : 0));
}

static int add_binary(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct loader *loader = arg;
	struct profile_binary binary = {
		.path = column_name(loader, row, COL(binaries, path)),
		.kind = column_u64(row, COL(binaries, kind)),
		.build_id = column_hex(loader, row, COL(binaries, build_id)),
		.content_id = column_hex(loader, row, COL(binaries, content_id)),
	};
	const struct tuple *key = TUPLE(WORD(binary.path), WORD(binary.build_id),
					WORD(binary.content_id), binary.kind);

	if (!binary.path || column_u64(row, COL(binaries, kind)) >= NR_BINARY_KINDS ||
	    column_u64(row, COL(binaries, status)) >= NR_SYMBOLS_STATUSES)
		return fail_dangling(input, err);
	binary.name = intern(loader, short_name(binary.path));
	g_hash_table_insert(loader->statuses, column_key(row, COL(binaries, id)),
			    column_key(row, COL(binaries, status)));
	return define(loader, TABLE_BINARIES, row,
		      tuples__intern(loader->profile->binaries, key, &binary, sizeof(binary)));
}

static int add_symbol(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct loader *loader = arg;
	struct profile_symbol symbol = {
		.binary = resolve(loader, TABLE_BINARIES, row, COL(symbols, binary)),
		.name = column_name(loader, row, COL(symbols, name)),
		.linkage_name = column_name(loader, row, COL(symbols, linkage_name)) ?:
				column_name(loader, row, COL(symbols, name)),
		.addr = column_u64(row, COL(symbols, addr)),
		.size = column_u64(row, COL(symbols, size)),
		.code_hash = column_u64(row, COL(symbols, code_hash)),
	};
	const struct tuple *key = TUPLE(WORD(symbol.binary), WORD(symbol.name), symbol.addr);

	if (!symbol.binary || !symbol.name)
		return fail_dangling(input, err);
	return define(loader, TABLE_SYMBOLS, row,
		      tuples__intern(loader->profile->symbols, key, &symbol, sizeof(symbol)));
}

static int add_source(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	return define(arg, TABLE_SOURCES, row, column_name(arg, row, COL(sources, path)));
}

static int add_location(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct loader *loader = arg;
	void *status = g_hash_table_lookup(loader->statuses,
					   column_key(row, COL(locations, binary)));
	struct profile_location location = {
		.binary = resolve(loader, TABLE_BINARIES, row, COL(locations, binary)),
		.offset = column_u64(row, COL(locations, file_offset)),
		.why_unnamed = column_u64(row, COL(locations, resolved)) ?
			       GPOINTER_TO_SIZE(status) : SYMBOLS_PENDING,
		.addr = column_u64(row, COL(locations, addr)),
		.symbol = resolve(loader, TABLE_SYMBOLS, row, COL(locations, symbol)),
		.source = resolve(loader, TABLE_SOURCES, row, COL(locations, source)),
		.line = column_u64(row, COL(locations, line)),
	};
	const struct tuple *key = TUPLE(WORD(location.binary), location.offset,
					WORD(location.symbol), location.why_unnamed);

	if (!location.binary || (column_u64(row, COL(locations, symbol)) && !location.symbol))
		return fail_dangling(input, err);
	return define(loader, TABLE_LOCATIONS, row,
		      tuples__intern(loader->profile->locations, key, &location, sizeof(location)));
}

static int add_frame(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct loader *loader = arg;
	struct profile_frame frame = {
		.caller = resolve(loader, TABLE_FRAMES, row, COL(frames, caller)),
		.location = resolve(loader, TABLE_LOCATIONS, row, COL(frames, location)),
	};
	const struct tuple *key = TUPLE(WORD(frame.caller), WORD(frame.location));

	frame.depth = frame.caller ? frame.caller->depth + 1 : 1;
	if (!frame.location || (column_u64(row, COL(frames, caller)) && !frame.caller) ||
	    frame.depth > STACK_DEPTH_MAX)
		return fail_dangling(input, err);
	return define(loader, TABLE_FRAMES, row,
		      tuples__intern(loader->profile->frames, key, &frame, sizeof(frame)));
}

static int load_input(struct loader *loader, struct input_file *input, GError **err)
{
	loader->input = input;
	for (int i = 0; i < NR_TABLES; i++)
		g_hash_table_remove_all(loader->ids[i]);
	return input_file__scan_all(input, TABLE_BINARIES, add_binary, loader, err) ?:
	       input_file__scan_all(input, TABLE_SYMBOLS, add_symbol, loader, err) ?:
	       input_file__scan_all(input, TABLE_SOURCES, add_source, loader, err) ?:
	       input_file__scan_all(input, TABLE_LOCATIONS, add_location, loader, err) ?:
	       input_file__scan_all(input, TABLE_FRAMES, add_frame, loader, err);
}

static int add_samples(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	uint64_t thread = column_u64(row, COL(samples, thread));
	uint64_t cgroup = column_u64(row, COL(samples, cgroup));
	const struct profile_frame *frame;
	struct profile_sample *sample;
	struct loader *loader = arg;
	bool is_new;

	if (input != loader->input && load_input(loader, input, err))
		return -1;
	frame = resolve(loader, TABLE_FRAMES, row, COL(samples, frame));
	if (!frame)
		return fail_dangling(input, err);

	sample = tuples__get(loader->profile->sums, TUPLE(thread, cgroup, WORD(frame)),
			     sizeof(*sample), &is_new);
	sample->count += column_u64(row, COL(samples, count));
	sample->period += column_u64(row, COL(samples, period));
	if (!is_new)
		return 0;
	sample->frame = frame;
	sample->cgroup = recording__cgroup(loader->rec, cgroup);
	g_ptr_array_add(loader->profile->samples, sample);
	return recording__thread(loader->rec, thread, &sample->thread, err);
}

bool recording__has_samples(const struct recording *rec)
{
	return recording__meta(rec, META_SAMPLE_EVENT);
}

static struct profile *new_profile(const struct recording *rec)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->event = recording__meta(rec, META_SAMPLE_EVENT);
	profile->is_time = event_name__is_time(profile->event);
	profile->frequency = g_ascii_strtoull(recording__meta(rec, META_SAMPLE_FREQUENCY) ?: "",
					      NULL, 10);
	profile->has_callers = recording__meta_is(rec, META_SAMPLE_CALLERS, "1");
	profile->samples = g_ptr_array_new();
	profile->strings = g_string_chunk_new(16384);
	profile->binaries = tuples__new();
	profile->symbols = tuples__new();
	profile->locations = tuples__new();
	profile->frames = tuples__new();
	profile->sums = tuples__new();
	return profile;
}

int profile__select(struct profile *profile, struct span span, GError **err)
{
	g_ptr_array_set_size(profile->samples, 0);
	g_hash_table_remove_all(profile->sums);
	return recording__scan_timed(profile->loader->rec, span, TABLE_SAMPLES, add_samples,
				     profile->loader, err);
}

struct profile *profile__load(struct recording *rec, struct span span, GError **err)
{
	struct profile *profile;
	struct loader *loader;

	if (!recording__has_samples(rec))
		return fail_null(err, "%s has no samples; record them with -F HZ",
				 recording__name(rec));

	profile = new_profile(rec);
	loader = g_new(struct loader, 1);
	*loader = (struct loader){ .profile = profile, .rec = rec };
	loader->statuses = g_hash_table_new(NULL, NULL);
	for (int i = 0; i < NR_TABLES; i++)
		loader->ids[i] = g_hash_table_new(NULL, NULL);
	profile->loader = loader;

	if (profile__select(profile, span, err))
		g_clear_pointer(&profile, profile__free);
	return profile;
}

void profile__free(struct profile *profile)
{
	if (!profile)
		return;
	for (int i = 0; i < NR_TABLES; i++)
		g_hash_table_unref(profile->loader->ids[i]);
	g_hash_table_unref(profile->loader->statuses);
	g_free(profile->loader);
	g_ptr_array_unref(profile->samples);
	g_hash_table_unref(profile->sums);
	g_hash_table_unref(profile->frames);
	g_hash_table_unref(profile->locations);
	g_hash_table_unref(profile->symbols);
	g_hash_table_unref(profile->binaries);
	g_string_chunk_free(profile->strings);
	g_free(profile);
}

void profile__each_location(const struct profile *profile,
			    void (*fn)(const struct profile_location *location, void *arg),
			    void *arg)
{
	GHashTableIter iter;
	void *location;

	g_hash_table_iter_init(&iter, profile->locations);
	while (g_hash_table_iter_next(&iter, NULL, &location))
		fn(location, arg);
}

void profile__trim(struct profile *profile)
{
	for (int i = 0; i < NR_TABLES; i++)
		g_hash_table_remove_all(profile->loader->ids[i]);
	profile->loader->input = NULL;
}

const struct profile_location **profile_frame__stack(const struct profile_frame *frame)
{
	const struct profile_location **stack = g_new(const struct profile_location *, frame->depth);

	for (; frame; frame = frame->caller)
		stack[frame->depth - 1] = frame->location;
	return stack;
}
