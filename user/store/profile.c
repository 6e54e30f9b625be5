// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/array_index.h"
#include "base/error.h"
#include "base/text.h"
#include "base/tuples.h"
#include "store/frames.h"
#include "store/reader.h"

#define DELETED		" (deleted)"
#define PREFETCH_STACKS	32

struct inlined_call {
	const struct inlined_call *caller;
	const struct profile_symbol *symbol;
	const char *source;
	unsigned int line, depth;
};

/* Maps the ids of the file that is being read to the profile's interned objects. */
struct loader {
	struct profile *profile;
	struct recording *rec;
	struct input_file *input;
	GHashTable *ids[NR_TABLES];
	GHashTable *statuses;	/* a binary's id -> enum symbols_status */
	GHashTable *tasks;	/* thread, cgroup and stack end -> struct profile_task */
	struct array_index sample_index;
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

/* Whether the row has an id in @column that @table lacks. */
static bool dangles(struct loader *loader, enum table_id table, sqlite3_stmt *row, int column)
{
	return column_u64(row, column) && !resolve(loader, table, row, column);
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

	/* A file that is the root of a detached mount has the path "/". */
	if (!*name || !strcmp(name, DELETED))
		return g_strdup("[nameless]");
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
		.source = resolve(loader, TABLE_SOURCES, row, COL(symbols, source)),
		.line = column_u64(row, COL(symbols, line)),
	};
	const struct tuple *key = TUPLE(WORD(symbol.binary), WORD(symbol.name), symbol.addr,
					symbol.addr ? 0 : WORD(symbol.source) ^ (uint64_t)symbol.line << 48);

	if (!symbol.binary || !symbol.name)
		return fail_dangling(input, err);
	return define(loader, TABLE_SYMBOLS, row,
		      tuples__intern(loader->profile->symbols, key, &symbol, sizeof(symbol)));
}

static int add_source(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	return define(arg, TABLE_SOURCES, row, column_name(arg, row, COL(sources, path)));
}

static const struct profile_symbol *inlined_symbol(struct loader *loader,
						   const struct profile_symbol *symbol)
{
	struct profile_symbol inlined = *symbol;

	inlined.is_inlined = true;
	return tuples__intern(loader->profile->symbols, TUPLE(WORD(symbol)), &inlined,
			      sizeof(inlined));
}

static int add_inlined_call(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct loader *loader = arg;
	struct inlined_call call = {
		.caller = resolve(loader, TABLE_INLINED_CALLS, row, COL(inlined_calls, caller)),
		.symbol = resolve(loader, TABLE_SYMBOLS, row, COL(inlined_calls, symbol)),
		.source = resolve(loader, TABLE_SOURCES, row, COL(inlined_calls, source)),
		.line = column_u64(row, COL(inlined_calls, line)),
	};
	const struct tuple *key = TUPLE(WORD(call.caller), WORD(call.symbol), WORD(call.source),
					call.line);

	call.depth = call.caller ? call.caller->depth + 1 : 1;
	if (!call.symbol || dangles(loader, TABLE_INLINED_CALLS, row, COL(inlined_calls, caller)) ||
	    call.depth > INLINE_DEPTH_MAX)
		return fail_dangling(input, err);
	call.symbol = inlined_symbol(loader, call.symbol);
	return define(loader, TABLE_INLINED_CALLS, row,
		      tuples__intern(loader->profile->calls, key, &call, sizeof(call)));
}

/* Fills the locations that follow @location in memory, one for each function that it is in. */
static void expand_inlined(struct profile_location *location, const struct inlined_call *call)
{
	struct profile_location *link = location + !!call;

	location->whole = location;
	location->innermost = link;
	*link = *location;
	for (; call; call = call->caller, link++) {
		link[1] = *location;
		link[1].source = call->source;
		link[1].line = call->line;
		link->symbol = call->symbol;
		link->inlined_into = &link[1];
	}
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
		.function_addr = column_u64(row, COL(locations, function_addr)),
		.symbol = resolve(loader, TABLE_SYMBOLS, row, COL(locations, symbol)),
		.source = resolve(loader, TABLE_SOURCES, row, COL(locations, source)),
		.line = column_u64(row, COL(locations, line)),
	};
	const struct inlined_call *call = resolve(loader, TABLE_INLINED_CALLS, row,
						  COL(locations, inlined_call));
	const struct tuple *key = TUPLE(WORD(location.binary), location.offset,
					WORD(location.symbol) ?: location.why_unnamed, WORD(call));
	unsigned int nr = call ? call->depth + 2 : 1;
	struct profile_location *kept;
	bool is_new;

	if (!location.binary || dangles(loader, TABLE_SYMBOLS, row, COL(locations, symbol)) ||
	    dangles(loader, TABLE_INLINED_CALLS, row, COL(locations, inlined_call)))
		return fail_dangling(input, err);
	kept = tuples__get(loader->profile->locations, key, nr * sizeof(*kept), &is_new);
	if (is_new) {
		*kept = location;
		expand_inlined(kept, call);
		for (unsigned int i = 0; i < nr; i++)
			kept[i].index = loader->profile->nr_locations++;
	}
	return define(loader, TABLE_LOCATIONS, row, kept);
}

static int add_frame(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	struct loader *loader = arg;
	const struct profile_location *location = resolve(loader, TABLE_LOCATIONS, row,
							  COL(frames, location));

	if (!location || !frames__add(loader->profile->frames, column_u64(row, 0),
				      column_u64(row, COL(frames, caller)), location))
		return fail_dangling(input, err);
	return 0;
}

static void forget_ids(struct loader *loader)
{
	for (int i = 0; i < NR_TABLES; i++)
		g_hash_table_remove_all(loader->ids[i]);
	frames__forget_ids(loader->profile->frames);
}

static int load_input(struct loader *loader, struct input_file *input, GError **err)
{
	loader->input = input;
	forget_ids(loader);
	if (input_file__scan_all(input, TABLE_BINARIES, add_binary, loader, err) ||
	    input_file__scan_all(input, TABLE_SOURCES, add_source, loader, err) ||
	    input_file__scan_all(input, TABLE_SYMBOLS, add_symbol, loader, err) ||
	    input_file__scan_all(input, TABLE_INLINED_CALLS, add_inlined_call, loader, err) ||
	    input_file__scan_all(input, TABLE_LOCATIONS, add_location, loader, err) ||
	    input_file__scan_all(input, TABLE_FRAMES, add_frame, loader, err))
		return -1;
	if (input == input_at(loader->rec, loader->rec->inputs->len - 1))
		frames__trim(loader->profile->frames);
	return 0;
}

static const struct profile_task *find_task(struct loader *loader, sqlite3_stmt *row,
					    enum stack_end stack_end, GError **err)
{
	uint64_t thread = column_u64(row, COL(samples, thread));
	uint64_t cgroup = column_u64(row, COL(samples, cgroup));
	bool is_new;
	struct profile_task *task = tuples__get(loader->tasks, TUPLE(thread, cgroup, stack_end),
						sizeof(*task), &is_new);

	if (!is_new)
		return task;
	task->cgroup = recording__cgroup(loader->rec, cgroup);
	task->stack_end = stack_end;
	task->index = loader->profile->tasks->len;
	g_ptr_array_add(loader->profile->tasks, task);
	return recording__thread(loader->rec, thread, &task->thread, err) ? NULL : task;
}

static const void *sample_at(const void *profile, uint32_t position)
{
	return profile__sample(profile, position);
}

static int add_samples(struct input_file *input, sqlite3_stmt *row, void *arg, GError **err)
{
	uint64_t stack_end = column_u64(row, COL(samples, stack_end));
	struct loader *loader = arg;
	GArray *samples = loader->profile->samples;
	struct profile_sample like = {}, *sample;
	uint32_t position;

	if (column_u64(row, COL(samples, profile)) != loader->profile->kind)
		return 0;
	if (input != loader->input && load_input(loader, input, err))
		return -1;
	like.frame = frames__find(loader->profile->frames, column_u64(row, COL(samples, frame)));
	if (!like.frame || stack_end >= NR_STACK_ENDS)
		return fail_dangling(input, err);
	like.task = find_task(loader, row, stack_end, err);
	if (!like.task)
		return -1;

	position = array_index__find(&loader->sample_index, &like, samples->len);
	if (position == samples->len)
		g_array_append_val(samples, like);
	sample = &g_array_index(samples, struct profile_sample, position);
	sample->count += column_u64(row, COL(samples, count));
	sample->period += column_u64(row, COL(samples, period));
	return 0;
}

bool recording__has_samples(const struct recording *rec)
{
	return recording__meta(rec, META_SAMPLE_EVENT);
}

const char *recording__profile_event(const struct recording *rec, enum profile_kind kind)
{
	if (kind == PROFILE_WAITS)
		return recording__meta(rec, META_WAIT_STACKS) ? WAITS_EVENT : NULL;
	return recording__meta(rec, META_SAMPLE_EVENT);
}

int recording__require_profile(const struct recording *rec, enum profile_kind kind, GError **err)
{
	if (recording__profile_event(rec, kind))
		return 0;
	if (kind == PROFILE_WAITS)
		return fail(err, "%s has no stacks of waits; record them with --waits -g",
			    recording__name(rec));
	return fail(err, "%s has no samples; record them with -F HZ", recording__name(rec));
}

static void describe(struct profile *profile, const struct recording *rec)
{
	profile->event = recording__profile_event(rec, profile->kind);
	profile->is_time = event_name__is_time(profile->event);
	if (profile->kind == PROFILE_WAITS) {
		profile->has_callers = true;
		return;
	}
	profile->frequency = g_ascii_strtoull(recording__meta(rec, META_SAMPLE_FREQUENCY) ?: "",
					      NULL, 10);
	profile->has_callers = recording__meta_is(rec, META_SAMPLE_CALLERS, "1");
}

static struct profile *new_profile(const struct recording *rec, enum profile_kind kind)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->kind = kind;
	describe(profile, rec);
	profile->samples = g_array_new(FALSE, FALSE, sizeof(struct profile_sample));
	profile->tasks = g_ptr_array_new();
	profile->strings = g_string_chunk_new(16384);
	profile->binaries = tuples__new();
	profile->symbols = tuples__new();
	profile->calls = tuples__new();
	profile->locations = tuples__new();
	profile->frames = frames__new();
	return profile;
}

int profile__select(struct profile *profile, struct span span, GError **err)
{
	struct loader *loader = profile->loader;
	int ret;

	g_array_set_size(profile->samples, 0);
	g_ptr_array_set_size(profile->tasks, 0);
	g_hash_table_remove_all(loader->tasks);
	ret = recording__scan_timed(loader->rec, span, TABLE_SAMPLES, add_samples, loader, err);
	array_index__drop(&loader->sample_index);
	return ret;
}

struct profile *profile__load(struct recording *rec, enum profile_kind kind, struct span span,
			      GError **err)
{
	struct profile *profile;
	struct loader *loader;

	if (recording__require_profile(rec, kind, err))
		return NULL;

	profile = new_profile(rec, kind);
	loader = g_new(struct loader, 1);
	*loader = (struct loader){ .profile = profile, .rec = rec };
	loader->sample_index = (struct array_index){ .item = sample_at, .array = profile };
	loader->tasks = tuples__new();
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
	g_hash_table_unref(profile->loader->tasks);
	g_free(profile->loader);
	g_array_unref(profile->samples);
	g_ptr_array_unref(profile->tasks);
	frames__free(profile->frames);
	g_hash_table_unref(profile->locations);
	g_hash_table_unref(profile->calls);
	g_hash_table_unref(profile->symbols);
	g_hash_table_unref(profile->binaries);
	g_string_chunk_free(profile->strings);
	g_free(profile);
}

void profile__each_location(const struct profile *profile,
			    void (*fn)(const struct profile_location *location, void *arg),
			    void *arg)
{
	const struct profile_location *location;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, profile->locations);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&location))
		for (location = location->innermost; location; location = location->inlined_into)
			fn(location, arg);
}

void profile__trim(struct profile *profile)
{
	forget_ids(profile->loader);
	frames__trim(profile->frames);
	profile->loader->input = NULL;
}

/* Each frame is a cache miss. The stacks are walked side by side, so that their misses overlap. */
void profile__prefetch_stacks(const struct profile *profile, const struct profile_sample *sample)
{
	guint index = sample - profile__sample(profile, 0);
	guint nr = index % PREFETCH_STACKS ? 0 : MIN(PREFETCH_STACKS, profile->samples->len - index);
	const struct profile_frame *frames[PREFETCH_STACKS];

	for (guint i = 0; i < nr; i++) {
		frames[i] = sample[i].frame;
		__builtin_prefetch(frames[i]);
	}
	while (nr) {
		guint left = 0;

		for (guint i = 0; i < nr; i++) {
			const struct profile_frame *frame = frames[i];

			__builtin_prefetch(&frame->location->index);
			__builtin_prefetch(&frame->location->inlined_into);
			__builtin_prefetch(frame->caller);
			frames[left] = frame->caller;
			left += !!frame->caller;
		}
		nr = left;
	}
}

void profile_frame__stack(const struct profile_frame *frame, GPtrArray *stack)
{
	const struct profile_location *at;

	g_ptr_array_set_size(stack, 0);
	for (; frame; frame = frame->caller)
		for (at = frame->location->innermost; at; at = at->inlined_into)
			g_ptr_array_add(stack, (void *)at);
}
