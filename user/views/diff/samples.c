// SPDX-License-Identifier: GPL-2.0
/* The measure of samples. It compares the events that they stand for, never their shares. */
#include <inttypes.h>

#include "views/diff/internal.h"

/* A binary gets a note if at least this part of the samples are in it and have no symbol. */
#define UNNAMED_NOTED 0.01

typedef void sample_fn(struct diff *diff, const struct run *run, const struct profile_sample *sample);

static void each_sample(struct diff *diff, sample_fn *fn)
{
	const struct profile_sample *sample;

	for_each_run(run, &diff->runs)
		for_each_sample(sample, run->samples)
			if (sample->count)
				fn(diff, run, sample);
}

static void add_binary(struct diff *diff, const struct run *run, const struct profile_sample *sample)
{
	binary_pairs__add(diff->binaries, run->side, sample->frame->location->binary);
}

static const struct code_version *version_at(struct diff *diff, const struct run *run,
					     const struct profile_location *location)
{
	return function_pairs__version(diff->functions, run->side,
				       samples__function(run->samples, location));
}

static void add_version(struct diff *diff, const struct run *run, const struct profile_sample *sample)
{
	const struct profile_location *place = samples__place(run->samples, sample);

	/* A function that stands for all its copies has no one version of its code. */
	if (place->symbol && !samples__function(run->samples, place)->by_declaration)
		version_at(diff, run, place);
}

/* The last word of a tuple keeps these keys apart from each other and from those of diff__key(). */
static const struct diff_key *whole_key(struct diff *diff, const struct diff_key *key,
					const void *owner)
{
	return tuples__intern(diff->keys, TUPLE(WORD(owner), 0, 0, 1), key, sizeof(*key));
}

static const struct diff_key *offset_key(struct diff *diff, const struct diff_key *whole,
					 const void *owner, const struct profile_location *location)
{
	const struct profile_symbol *symbol = location->symbol;
	uint64_t offset = symbol ? location->addr - symbol->addr : location->offset;
	bool is_new;
	struct diff_key *key = tuples__get(diff->keys, TUPLE(WORD(owner), offset, 0, 2),
					   sizeof(*key), &is_new);

	if (is_new) {
		g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, whole->code_name, offset);

		*key = *whole;
		key->code_name = diff__intern(diff, name);
		key->offset = offset;
	}
	key->location = location;
	return key;
}

static const struct diff_key *line_key(struct diff *diff, const struct diff_key *whole,
				       const struct line_pair *line)
{
	bool is_new;
	struct diff_key *key = tuples__get(diff->keys, TUPLE(WORD(whole->function), WORD(line), 0, 3),
					   sizeof(*key), &is_new);

	if (is_new) {
		g_autofree char *name = g_strdup_printf("%s:%u (%s)", source__file_name(line->source),
							line->number[NEW] ?: line->number[OLD],
							whole->symbol);

		*key = *whole;
		key->code_name = diff__intern(diff, name);
		key->line = line;
	}
	return key;
}

static const struct diff_key *code_key(struct diff *diff, const struct run *run,
				       const struct profile_location *location)
{
	const struct binary_pair *binary = binary_pairs__find(diff->binaries, location->binary);
	struct diff_key key = { .code_name = binary->label, .binary = binary };
	bool by_offset = diff->by & BY_SYMOFF;
	const struct code_version *version;
	const struct function *function;
	const struct line_pair *line;

	if (!(diff->by & FUNCTION_KEYS))
		return whole_key(diff, &key, binary);

	key.symbol = profile_location__name(location);
	key.code_name = key.symbol;
	if (!location->symbol) {
		/* An offset is the same instruction only within one build of a file. */
		if (by_offset && binary->one_build && location->binary->kind != BINARY_KERNEL)
			return offset_key(diff, &key, binary, location);
		return whole_key(diff, &key, binary);
	}

	function = samples__function(run->samples, location);
	key.function = function_pairs__find(diff->functions, function);
	key.code = function_pair__fate(key.function);
	if (by_offset) {
		version = version_at(diff, run, location);
		key.code = code_version__fate(version);
		if (key.code != CODE_CHANGED && key.code != CODE_UNKNOWN)
			return offset_key(diff, &key, version, location);
	}
	line = diff->lines ? line_pairs__find(diff->lines, run, location) : NULL;
	return line ? line_key(diff, &key, line) : whole_key(diff, &key, key.function);
}

static void add_to_row(struct diff *diff, const struct run *run, const struct diff_key *key,
		       const struct profile_sample *sample)
{
	struct diff_row *row = diff__row(diff, diff->samples, key);
	struct diff_amount *amount = &row->side[run->side];

	row->values[run->index] += sample->period;
	amount->samples += sample->count;
	amount->sampling_variance += (double)sample->period * sample->period / sample->count;
	amount->present = true;
}

static void add_sample(struct diff *diff, const struct run *run, const struct profile_sample *sample)
{
	const struct diff_key *code =
		diff->by & CODE_KEYS ? code_key(diff, run, samples__place(run->samples, sample)) : NULL;
	const struct cgroup *cgroup = sample->task->cgroup;

	add_to_row(diff, run, NULL, sample);
	/* By cgroup alone, a row has its subtree's amounts, as in a report. */
	do {
		add_to_row(diff, run, diff__key(diff, cgroup, sample->task->thread.comm, code), sample);
		cgroup = cgroup->parent;
	} while (cgroup && diff->by == BY_CGROUP);
}

static void note_guesses(struct diff *diff)
{
	g_autoptr(GHashTable) guessed = g_hash_table_new(NULL, NULL);
	const GPtrArray *rows = diff->samples->rows;
	const struct diff_key *first = NULL;

	for (guint i = 0; i < rows->len; i++) {
		const struct diff_key *key = ((struct diff_row *)rows->pdata[i])->key;

		if (key->function && key->function->is_guess) {
			g_hash_table_add(guessed, (void *)key->function);
			first = first ?: key;
		}
	}
	if (first)
		add_sentence(diff->notes, "functions of one name that neither source file nor code tells apart are paired in order of address, or summed if their number differs: %u (the first: %s in %s)",
			     g_hash_table_size(guessed), first->symbol, first->binary->label);
}

static void warn_of_builds(struct diff *diff, const struct diff_measure *measure)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < measure->rows->len; i++) {
		const struct binary_pair *pair = ((struct diff_row *)measure->rows->pdata[i])->key->binary;
		const struct profile_binary *old = pair->binary[OLD], *new = pair->binary[NEW];

		if (pair->rebuilt && g_hash_table_add(seen, (void *)pair))
			add_sentence(diff->warnings,
				     "%s has different %s, %s and then %s: its offsets are compared only within functions whose code is the same",
				     pair->label, old->build_id && new->build_id ? "build ids" : "contents",
				     profile_binary__id(old), profile_binary__id(new));
	}
}

struct unnamed {
	const struct binary_pair *binary;
	enum symbols_status why;
	double samples;
};

static void note_reason(struct diff *diff, const GPtrArray *sums, enum symbols_status why,
			enum side side)
{
	double all = diff->samples->total->side[side].samples;
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < sums->len; i++) {
		const struct unnamed *sum = sums->pdata[i];
		double percent = 100 * sum->samples / all;

		if (sum->why != why || sum->samples < all * UNNAMED_NOTED)
			continue;
		if (text->len)
			g_string_append_printf(text, ", %.1f%%", percent);
		else
			g_string_printf(text, "%.1f%% of the %s samples are %s", percent,
					side_names[side], UNKNOWN_SYMBOL);
		g_string_append_printf(text, " in %s", sum->binary->label);
	}
	if (text->len)
		add_sentence(diff->notes, "%s: %s", text->str, symbols_status_texts[why]);
}

/* A row of [unknown] can vanish only because the other run had the symbols, so say where they are. */
static void note_unnamed(struct diff *diff, enum side side)
{
	g_autoptr(GHashTable) sums = tuples__new();
	g_autoptr(GPtrArray) order = g_ptr_array_new();
	const struct profile_sample *sample;

	for_each_run(run, &diff->runs) {
		if (run->side != side)
			continue;
		for_each_sample(sample, run->samples) {
			const struct profile_location *at = samples__place(run->samples, sample);
			struct unnamed *sum, like = { .why = at->why_unnamed };

			if (at->symbol || !sample->count)
				continue;
			like.binary = binary_pairs__find(diff->binaries, at->binary);
			sum = tuples__intern(sums, TUPLE(WORD(like.binary), like.why), &like, sizeof(like));
			if (!sum->samples)
				g_ptr_array_add(order, sum);
			sum->samples += sample->count;
		}
	}
	for (enum symbols_status why = 0; why < NR_SYMBOLS_STATUSES; why++)
		note_reason(diff, order, why, side);
}

int diff__add_samples(struct diff *diff, GError **err)
{
	for_each_run(run, &diff->runs) {
		run->samples = samples__new(&run->query, err);
		if (!run->samples)
			return -1;
	}
	diff->samples = diff__add_measure(diff, MEASURE_SAMPLES, SAMPLES_MEASURE);
	diff->samples->event = runs__sampled_event(&diff->runs);
	diff->samples->is_time = event_name__is_time(diff->samples->event);

	diff->binaries = binary_pairs__new();
	each_sample(diff, add_binary);
	binary_pairs__match(diff->binaries);
	diff->functions = function_pairs__new(&diff->runs, diff->binaries);
	each_sample(diff, add_version);
	if (diff->by & BY_LINE)
		diff->lines = line_pairs__new(&diff->runs, diff->functions);
	each_sample(diff, add_sample);

	if (diff->by & BY_SYMOFF)
		warn_of_builds(diff, diff->samples);
	note_guesses(diff);
	for (int side = 0; diff->by & FUNCTION_KEYS && side < NR_SIDES; side++)
		note_unnamed(diff, side);
	return 0;
}
