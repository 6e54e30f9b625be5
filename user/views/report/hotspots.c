// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/error.h"
#include "base/tuples.h"
#include "views/report/hotspots.h"

enum sort_key { SORT_SAMPLES, SORT_TOTAL, SORT_SYMBOL, SORT_BINARY, NR_SORT_KEYS };

static enum sort_key sort_key(const struct report_options *opts)
{
	static const char *const names[] = { "samples", "total", "symbol", "binary" };
	enum sort_key key = 0;

	while (opts->sort && key < NR_SORT_KEYS && g_ascii_strcasecmp(opts->sort, names[key]))
		key++;
	return key;
}

int hotspots__check(const struct report_options *opts, GError **err)
{
	if (sort_key(opts) < NR_SORT_KEYS)
		return 0;
	return fail_usage(err, "--sort: these rows have no '%s'; use one of %s", opts->sort,
			  "samples, total, symbol, binary");
}

static void add_weight(struct weight *weight, const struct profile_sample *sample)
{
	weight->samples += sample->count;
	weight->period += sample->period;
}

static const struct profile_binary *same_binary(struct hotspots *hotspots,
						const struct profile_binary *binary)
{
	const char *id = binary->build_id ?: binary->content_id;
	bool is_new;
	const struct profile_binary **first = tuples__get(hotspots->binaries,
		TUPLE(WORD(binary->name), WORD(id), id ? 0 : WORD(binary)), sizeof(void *), &is_new);

	if (is_new) {
		*first = binary;
		++*(unsigned int *)tuples__get(hotspots->names, TUPLE(WORD(binary->name)),
					       sizeof(unsigned int), NULL);
	}
	return *first;
}

bool hotspots__is_ambiguous(const struct hotspots *hotspots, const struct profile_binary *binary)
{
	return *(unsigned int *)g_hash_table_lookup(hotspots->names, TUPLE(WORD(binary->name))) > 1;
}

/* Stands for one function of a binary, or for its code that has no name for one reason. */
static const void *function_of(struct hotspots *hotspots, const struct profile_binary *binary,
			       const struct profile_location *location)
{
	const struct profile_symbol *symbol = location->symbol;
	/* Generated code has another address in each process, and after each compilation. */
	uint64_t addr = !symbol ? location->why_unnamed : binary->kind == BINARY_JIT ? 0 : symbol->addr;

	return tuples__get(hotspots->binaries,
			   TUPLE(WORD(binary), symbol ? WORD(symbol->name) : 0, addr, 1), 1, NULL);
}

/* A row if @callee is NULL. */
static struct hotspot *find_spot(struct hotspots *hotspots, struct hotspot *callee,
				 const struct profile_location *location)
{
	const struct profile_binary *binary = same_binary(hotspots, location->binary);
	enum aggregate_key by = hotspots->opts->by;
	struct tuple key = { { WORD(callee), WORD(binary) } };
	struct hotspot *spot;
	bool is_new;

	if (by != BY_BINARY)
		key.word[1] = WORD(function_of(hotspots, binary, location));
	if (by == BY_SYMOFF && !callee)
		key.word[2] = location->addr - (location->symbol ? location->symbol->addr : 0);
	if (by == BY_LINE && !callee) {
		key.word[2] = WORD(location->source);
		key.word[3] = location->line;
	}
	spot = tuples__get(hotspots->spots, &key, sizeof(*spot), &is_new);
	if (is_new) {
		spot->binary = binary;
		spot->location = location;
		if (callee && !callee->callers)
			callee->callers = g_ptr_array_new();
		g_ptr_array_add(callee ? callee->callers : hotspots->rows, spot);
	}
	return spot;
}

static void charge(struct hotspots *hotspots, struct hotspot *spot,
		   const struct profile_location *location, const struct profile_sample *sample)
{
	uint64_t *period = tuples__get(hotspots->lines,
				       TUPLE(WORD(spot), WORD(location->source), location->line),
				       sizeof(*period), NULL);

	add_weight(&spot->self, sample);
	*period += sample->period;
	if (*period > spot->heaviest) {
		spot->heaviest = *period;
		spot->location = location;
	}
}

/* A C++ function also goes by its name without the parameters. */
static gboolean names_symbol(const void *wanted, const void *data)
{
	const struct profile_symbol *symbol = data;

	if (!symbol)
		return !strcmp(wanted, UNKNOWN_SYMBOL);
	return !strcmp(wanted, symbol->linkage_name) || !strcmp(wanted, symbol->name) ||
	       (g_str_has_prefix(symbol->name, wanted) && symbol->name[strlen(wanted)] == '(');
}

static gboolean names_binary(const void *wanted, const void *data)
{
	const struct profile_binary *binary = data;

	return !strcmp(wanted, binary->name) || !strcmp(wanted, binary->path) ||
	       !g_ascii_strcasecmp(wanted, binary->build_id ?: binary->name);
}

static bool is_named(GPtrArray *wanted, GEqualFunc names, const void *object)
{
	return !wanted || g_ptr_array_find_with_equal_func(wanted, object, names, NULL);
}

static bool is_wanted(const struct report_options *opts, const struct profile_location *location)
{
	return is_named(opts->symbols, names_symbol, location->symbol) &&
	       is_named(opts->binaries, names_binary, location->binary);
}

static void add_callers(struct hotspots *hotspots, struct hotspot *spot,
			const struct profile_sample *sample)
{
	unsigned int depth = MAX(hotspots->opts->callers, 1);

	for (const struct profile_frame *frame = sample->frame->caller; frame && depth;
	     frame = frame->caller) {
		if (hotspots->opts->by == BY_BINARY &&
		    same_binary(hotspots, frame->location->binary) == spot->binary)
			continue;
		spot = find_spot(hotspots, spot, frame->location);
		charge(hotspots, spot, frame->location, sample);
		depth--;
	}
}

static void add_sample(struct hotspots *hotspots, const struct profile_sample *sample)
{
	for (const struct profile_frame *frame = sample->frame; frame; frame = frame->caller) {
		struct hotspot *row;

		if (!is_wanted(hotspots->opts, frame->location))
			continue;
		row = find_spot(hotspots, NULL, frame->location);
		/* Once, however deep the recursion. */
		if (row->last_seen != sample)
			add_weight(&row->total, sample);
		row->last_seen = sample;
		if (frame == sample->frame) {
			charge(hotspots, row, frame->location, sample);
			add_callers(hotspots, row, sample);
		}
	}
}

#define compare(a, b) (((a) > (b)) - ((a) < (b)))

static int by_name(const struct hotspot *a, const struct hotspot *b)
{
	const struct profile_location *x = a->location, *y = b->location;
	int order = strcmp(profile_location__name(x), profile_location__name(y));

	order = order ?: strcmp(a->binary->path, b->binary->path);
	order = order ?: g_strcmp0(a->binary->build_id, b->binary->build_id);
	return order ?: compare(x->addr, y->addr);
}

static int by_weight(const void *left, const void *right)
{
	const struct hotspot *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(b->self.period, a->self.period) ?: by_name(a, b);
}

static int compare_rows(const void *left, const void *right, void *arg)
{
	const struct report_options *opts = ((struct hotspots *)arg)->opts;
	const struct hotspot *a = *(void *const *)left, *b = *(void *const *)right;
	enum sort_key key = sort_key(opts);
	int order = key == SORT_TOTAL ? compare(b->total.period, a->total.period) :
		    key == SORT_BINARY ? strcmp(a->binary->name, b->binary->name) :
		    key == SORT_SYMBOL ? by_name(a, b) : 0;

	order = order ?: by_weight(left, right);
	return opts->reverse ? -order : order;
}

static void sort_callers(void *key, void *spot, void *unused)
{
	if (((struct hotspot *)spot)->callers)
		g_ptr_array_sort(((struct hotspot *)spot)->callers, by_weight);
}

static void sort(struct hotspots *hotspots)
{
	GPtrArray *rows = hotspots->rows;

	/* What only calls has a row where the totals are asked for. */
	for (guint i = rows->len; sort_key(hotspots->opts) != SORT_TOTAL && i--;)
		if (!((struct hotspot *)rows->pdata[i])->self.samples)
			g_ptr_array_remove_index_fast(rows, i);
	g_ptr_array_sort_with_data(rows, compare_rows, hotspots);
	g_hash_table_foreach(hotspots->spots, sort_callers, NULL);
}

struct hotspots *hotspots__new(const struct profile *profile, const struct report_options *opts)
{
	struct hotspots *hotspots = g_new(struct hotspots, 1);

	*hotspots = (struct hotspots){
		.rows = g_ptr_array_new(),
		.opts = opts,
		.binaries = tuples__new(),
		.names = tuples__new(),
		.spots = tuples__new(),
		.lines = tuples__new(),
	};
	for (guint i = 0; i < profile->samples->len; i++) {
		const struct profile_sample *sample = profile->samples->pdata[i];
		bool passes = filter__passes(&opts->filter, &sample->thread, sample->cgroup);

		add_weight(passes ? &hotspots->all : &hotspots->filtered, sample);
		if (passes)
			add_sample(hotspots, sample);
	}
	sort(hotspots);
	return hotspots;
}

static void free_callers(void *key, void *spot, void *unused)
{
	g_clear_pointer(&((struct hotspot *)spot)->callers, g_ptr_array_unref);
}

void hotspots__free(struct hotspots *hotspots)
{
	g_hash_table_foreach(hotspots->spots, free_callers, NULL);
	g_hash_table_unref(hotspots->lines);
	g_hash_table_unref(hotspots->spots);
	g_hash_table_unref(hotspots->names);
	g_hash_table_unref(hotspots->binaries);
	g_ptr_array_unref(hotspots->rows);
	g_free(hotspots);
}
