// SPDX-License-Identifier: GPL-2.0
/* Samples, by any key. They are compared by the events that they stand for, never by share. */
#include <inttypes.h>

#include "base/tuples.h"
#include "views/diff/events.h"
#include "views/diff/functions.h"
#include "views/diff/internal.h"

/* Of the samples; a binary with fewer that lack a symbol gets no note. */
#define UNNAMED_NOTED 0.01

struct sampler {
	struct diff *diff;
	struct diff_measure *measure;
	struct functions *functions;
};

typedef void sample_fn(struct sampler *s, const struct run *run, const struct profile_sample *sample);

static void each_sample(struct sampler *s, sample_fn *fn)
{
	for_each_run(run, &s->diff->runs) {
		for (guint i = 0; i < run->profile->samples->len; i++) {
			const struct profile_sample *sample = run->profile->samples->pdata[i];

			if (diff__passes(s->diff, sample))
				fn(s, run, sample);
		}
	}
}

bool diff__passes(const struct diff *diff, const struct profile_sample *sample)
{
	return sample->count && filter__passes(diff->opts->filter, &sample->thread, sample->cgroup);
}

static void add_binary(struct sampler *s, const struct run *run, const struct profile_sample *sample)
{
	pairing__add(s->diff->pairing, run->side, sample->frame->location->binary);
}

static void add_function(struct sampler *s, const struct run *run, const struct profile_sample *sample)
{
	const struct profile_symbol *symbol = sample->frame->location->symbol;

	if (symbol)
		functions__add(s->functions, run->side, pairing__find(s->diff->pairing, symbol->binary),
			       symbol);
}

static const struct diff_key *keep(struct sampler *s, const struct diff_key *key, const void *owner)
{
	return tuples__intern(s->diff->keys, TUPLE(0, WORD(owner)), key, sizeof(*key));
}

static const struct diff_key *offset_key(struct sampler *s, const struct diff_key *whole,
					 const void *owner, const struct profile_location *location)
{
	const struct profile_symbol *symbol = location->symbol;
	uint64_t offset = symbol ? location->addr - symbol->addr : location->offset;
	bool is_new;
	struct diff_key *key = tuples__get(s->diff->keys, TUPLE(0, WORD(owner), offset, true),
					   sizeof(*key), &is_new);

	if (is_new) {
		g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, whole->name, offset);

		*key = *whole;
		key->name = diff__intern(s->diff, name);
		key->offset = offset;
	}
	key->location = location;
	return key;
}

static const struct diff_key *code_key(struct sampler *s, const struct profile_location *location)
{
	const struct binary_pair *binary = pairing__find(s->diff->pairing, location->binary);
	struct diff_key key = { .name = binary->label, .binary = binary };
	bool by_offset = s->diff->by == DIFF_SYMOFF;
	const struct body *body;

	if (s->diff->by == DIFF_BINARY)
		return keep(s, &key, binary);

	key.symbol = profile_location__name(location);
	key.name = key.symbol;
	if (!location->symbol) {
		/* Only within one build of a file is an offset the same instruction. */
		if (by_offset && binary->one_build && location->binary->kind != BINARY_KERNEL)
			return offset_key(s, &key, binary, location);
		return keep(s, &key, binary);
	}

	body = functions__find(s->functions, location->symbol);
	key.code = by_offset ? body__fate(body) : function__fate(body->function);
	if (by_offset && key.code != CODE_CHANGED && key.code != CODE_UNKNOWN)
		return offset_key(s, &key, body, location);
	return keep(s, &key, body->function);
}

static void charge(struct sampler *s, const struct run *run, const struct diff_key *key,
		   const struct profile_sample *sample)
{
	struct diff_row *row = diff__row(s->diff, s->measure, key);
	struct diff_amount *amount = &row->side[run->side];

	row->values[run->index] += sample->period;
	amount->samples += sample->count;
	amount->sampling_variance += (double)sample->period * sample->period / sample->count;
	amount->present = true;
}

static void add_sample(struct sampler *s, const struct run *run, const struct profile_sample *sample)
{
	struct diff *diff = s->diff;

	charge(s, run, NULL, sample);
	if (diff->by == DIFF_COMM)
		charge(s, run, diff__named_key(diff, sample->thread.comm), sample);
	else if (diff->by != DIFF_CGROUP)
		charge(s, run, code_key(s, sample->frame->location), sample);
	else
		for (const struct cgroup *cgroup = sample->cgroup; cgroup; cgroup = cgroup->parent)
			charge(s, run, diff__named_key(diff, cgroup->path), sample);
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

static void note_reason(struct sampler *s, const GPtrArray *sums, enum symbols_status why,
			enum side side)
{
	double all = s->measure->total->side[side].samples;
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
		add_sentence(s->diff->notes, "%s: %s", text->str, symbols_status_texts[why]);
}

/* A row of [unknown] that vanishes may only have found its symbols. */
static void note_unnamed(struct sampler *s, enum side side)
{
	g_autoptr(GHashTable) sums = tuples__new();
	g_autoptr(GPtrArray) order = g_ptr_array_new();

	for_each_run(run, &s->diff->runs) {
		for (guint i = 0; run->side == side && i < run->profile->samples->len; i++) {
			const struct profile_sample *sample = run->profile->samples->pdata[i];
			const struct profile_location *at = sample->frame->location;
			struct unnamed like = {
				.binary = pairing__find(s->diff->pairing, at->binary),
				.why = at->why_unnamed,
			};
			struct unnamed *sum;

			if (at->symbol || !diff__passes(s->diff, sample))
				continue;
			sum = tuples__intern(sums, TUPLE(WORD(like.binary), like.why), &like, sizeof(like));
			if (!sum->samples)
				g_ptr_array_add(order, sum);
			sum->samples += sample->count;
		}
	}
	for (enum symbols_status why = 0; why < NR_SYMBOLS_STATUSES; why++)
		note_reason(s, order, why, side);
}

int diff__add_samples(struct diff *diff, GError **err)
{
	struct sampler s = { .diff = diff };

	for_each_run(run, &diff->runs) {
		run->profile = profile__load(run->rec, run->span, err);
		if (!run->profile)
			return -1;
	}
	s.measure = diff__add_measure(diff, MEASURE_SAMPLES, SAMPLES_MEASURE);
	s.measure->event = runs__sampled_event(&diff->runs);
	s.measure->is_time = event_name__is_time(s.measure->event);

	diff->samples = s.measure;
	diff->pairing = pairing__new();
	each_sample(&s, add_binary);
	pairing__settle(diff->pairing);

	s.functions = functions__new();
	each_sample(&s, add_function);
	each_sample(&s, add_sample);
	functions__free(s.functions);

	if (diff->by == DIFF_SYMOFF)
		warn_of_builds(diff, s.measure);
	for (int side = 0; diff->by >= DIFF_SYMBOL && side < NR_SIDES; side++)
		note_unnamed(&s, side);
	return 0;
}
