// SPDX-License-Identifier: GPL-2.0
/*
 * A recording has line numbers but no source text, so the edit is inferred, for one function at a
 * time. An edit above the function shifts its declaration as much as its lines. An edit inside it
 * shifts only the later lines, so the two lists of lines are aligned as diff(1) aligns two files.
 * Each pair of lines has a score, and each change in the shift has a cost.
 */
#include <math.h>

#include "views/diff/line_pairs.h"

/* Lines that hold the same instruction of unchanged code are certainly the same. */
#define SCORE_SAME_INSTRUCTION	1000
/* So, very likely, are the only lines that call one function. */
#define SCORE_SAME_CALLEE	4
/* Otherwise a pair scores up to 2, if both lines have many samples and about as many. */
#define FEW_SAMPLES		5
#define COST_OF_SHIFT		1.5
/* The most pairs of lines that are tried in a function. Beyond that, it shifts as a whole. */
#define CANDIDATES_MAX		(1 << 22)

struct line {
	struct line_pair own;
	const struct line_pair *pair;	/* its own, or that of the new line that it became */
	unsigned int number;
	double samples;			/* in it and in what it calls, in the mean run */
	const struct line *partner;	/* the new line that a clue gives for an old one */
	double partner_score;
};

/* The lines that one function has in one file. */
struct body {
	GPtrArray *lines[NR_SIDES];
	unsigned int declared[NR_SIDES];	/* 0 if unknown */
	bool one_build;
};

/* Something that a line has in both builds. It is of use if each side has it in only one line. */
struct clue {
	struct line *line[NR_SIDES];
	bool is_ambiguous;
	double score;
};

struct line_pairs {
	const struct function_pairs *functions;
	GHashTable *bodies, *lines, *clues;
};

static struct body *body_of(struct line_pairs *pairs, const struct run *run,
			    const struct profile_location *at)
{
	const struct function_pair *function;
	const char *file;
	struct body *body;
	bool is_new;

	if (!at->symbol || !at->source || !at->line)
		return NULL;
	function = function_pairs__find(pairs->functions, samples__function(run->samples, at));
	if (!function)
		return NULL;
	/* The two sides may have been built in different trees. */
	file = g_intern_string(source__file_name(at->source));
	body = tuples__get(pairs->bodies, TUPLE(WORD(function), WORD(file)), sizeof(*body), &is_new);
	if (is_new)
		*body = (struct body){
			.lines = { g_ptr_array_new(), g_ptr_array_new() },
			.one_build = function->binary->one_build,
		};
	if (at->symbol->source && !strcmp(source__file_name(at->symbol->source), file))
		body->declared[run->side] = at->symbol->line;
	return body;
}

static struct line *line_of(struct line_pairs *pairs, struct body *body, enum side side,
			    const struct profile_location *at)
{
	bool is_new;
	struct line *line = tuples__get(pairs->lines, TUPLE(WORD(body), side, at->line),
					sizeof(*line), &is_new);

	if (is_new) {
		line->own.source = at->source;
		line->own.number[side] = at->line;
		line->pair = &line->own;
		line->number = at->line;
		g_ptr_array_add(body->lines[side], line);
	}
	return line;
}

static void add_clue(struct line_pairs *pairs, const struct tuple *key, enum side side,
		     struct line *line, double score)
{
	struct clue *clue = tuples__get(pairs->clues, key, sizeof(*clue), NULL);

	clue->is_ambiguous |= clue->line[side] && clue->line[side] != line;
	clue->line[side] = line;
	clue->score = score;
}

/* @callee is the location before @at in a stack, or NULL. */
static struct line *add_location(struct line_pairs *pairs, const struct run *run,
				 const struct profile_location *at,
				 const struct profile_location *callee)
{
	const struct profile_symbol *compiled = at->whole->symbol;
	struct body *body = body_of(pairs, run, at);
	struct line *line = body ? line_of(pairs, body, run->side, at) : NULL;

	if (line && compiled && compiled->code_hash)
		add_clue(pairs, TUPLE(WORD(body), compiled->code_hash, at->addr - compiled->addr),
			 run->side, line, SCORE_SAME_INSTRUCTION);
	/* An interrupt can enter the kernel from any line. */
	if (line && callee && callee->symbol && callee->binary->kind == at->binary->kind)
		add_clue(pairs, TUPLE(WORD(body), 0, g_str_hash(callee->symbol->name)), run->side,
			 line, SCORE_SAME_CALLEE);
	return line;
}

/* What a location was found to be. Stacks are deep, and most of their frames repeat. */
struct visit {
	struct line *line;
	const struct profile_location *callee;
};

static void add_run(struct line_pairs *pairs, const struct run *run, unsigned int nr_runs)
{
	g_autofree struct visit *visits = g_new0(struct visit, run->samples->profile->nr_locations);
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	const struct profile_sample *sample;

	for_each_sample(sample, run->samples) {
		const struct profile_location *callee = NULL;

		profile_frame__stack(sample->frame, stack);
		for (guint i = 0; i < stack->len; callee = stack->pdata[i++]) {
			const struct profile_location *at = stack->pdata[i];
			struct visit *visit = &visits[at->index];

			if (!visit->line || visit->callee != callee)
				*visit = (struct visit){ add_location(pairs, run, at, callee), callee };
			if (visit->line)
				visit->line->samples += (double)sample->count / nr_runs;
		}
	}
}

static void apply_clue(void *key, void *value, void *unused)
{
	const struct clue *clue = value;
	struct line *old = clue->line[OLD];

	if (clue->is_ambiguous || !old || !clue->line[NEW] || clue->score < old->partner_score)
		return;
	/* Equal clues that disagree give the same result in any order. */
	if (clue->score > old->partner_score || clue->line[NEW]->number < old->partner->number)
		old->partner = clue->line[NEW];
	old->partner_score = clue->score;
}

static double score_of(const struct line *old, const struct line *new)
{
	double less = fmin(old->samples, new->samples), more = fmax(old->samples, new->samples);

	return (old->partner == new ? old->partner_score : 0) +
	       (more ? (1 + less / more) * less / (less + FEW_SAMPLES) : 0);
}

static int shift_of(const struct line *old, const struct line *new)
{
	return new->number - old->number;
}

static void join(struct line *old, struct line *new, bool is_guess)
{
	new->own.number[OLD] = old->number;
	new->own.is_guess = is_guess;
	old->pair = &new->own;
}

/* The best alignment that ends with one pair of lines. */
struct step {
	struct line *old, *new;
	const struct step *previous;
	double score;
};

static const struct step *better(const struct step *a, const struct step *b)
{
	return !a || (b && b->score > a->score) ? b : a;
}

/* A shift is no guess if it is the declaration's, or if a clue confirms it. */
static void join_steps(const struct step *last, int first_shift)
{
	while (last) {
		int shift = shift_of(last->old, last->new);
		bool is_known = shift == first_shift;
		const struct step *end = last;

		for (; end && shift_of(end->old, end->new) == shift; end = end->previous)
			is_known |= end->old->partner == end->new;
		for (; last != end; last = last->previous)
			join(last->old, last->new, !is_known);
	}
}

static void align(GPtrArray *old, GPtrArray *new, int first_shift)
{
	g_autofree struct step *steps = g_new(struct step, (size_t)old->len * new->len);
	/* For each new line, the best step among the earlier old lines that ends in it. */
	g_autofree const struct step **best_in = g_new0(const struct step *, new->len);
	g_autoptr(GHashTable) last_with_shift = g_hash_table_new(NULL, NULL);
	const struct step *best = NULL;
	struct step *step = steps;

	for (guint i = 0; i < old->len; i++) {
		const struct step *before = NULL;

		for (guint j = 0; j < new->len; j++, step++) {
			int shift = shift_of(old->pdata[i], new->pdata[j]);
			const struct step *same = g_hash_table_lookup(last_with_shift,
								      GINT_TO_POINTER(shift));

			*step = (struct step){
				old->pdata[i], new->pdata[j], NULL, shift == first_shift ? 0 : -COST_OF_SHIFT
			};
			if (before && before->score - COST_OF_SHIFT > step->score) {
				step->previous = before;
				step->score = before->score - COST_OF_SHIFT;
			}
			if (same && same->score >= step->score) {
				step->previous = same;
				step->score = same->score;
			}
			step->score += score_of(step->old, step->new);
			g_hash_table_insert(last_with_shift, GINT_TO_POINTER(shift), step);
			before = better(before, best_in[j]);
			best_in[j] = better(best_in[j], step);
			if (step->score > 0)
				best = better(best, step);
		}
	}
	join_steps(best, first_shift);
}

static void shift_all(GPtrArray *old, GPtrArray *new, int shift)
{
	for (guint i = 0, j = 0; i < old->len && j < new->len;) {
		int found = shift_of(old->pdata[i], new->pdata[j]);

		if (found == shift)
			join(old->pdata[i], new->pdata[j], false);
		i += found >= shift;
		j += found <= shift;
	}
}

static int by_number(const void *left, const void *right)
{
	const struct line *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->number > b->number) - (a->number < b->number);
}

static void match_body(void *key, void *value, void *unused)
{
	struct body *body = value;
	GPtrArray *old = body->lines[OLD], *new = body->lines[NEW];
	int shift = body->declared[OLD] && body->declared[NEW] ?
		    body->declared[NEW] - body->declared[OLD] : 0;

	g_ptr_array_sort(old, by_number);
	g_ptr_array_sort(new, by_number);
	if (body->one_build || (uint64_t)old->len * new->len > CANDIDATES_MAX)
		shift_all(old, new, shift);
	else
		align(old, new, shift);
	g_clear_pointer(&body->lines[OLD], g_ptr_array_unref);
	g_clear_pointer(&body->lines[NEW], g_ptr_array_unref);
}

struct line_pairs *line_pairs__new(const struct runs *runs, const struct function_pairs *functions)
{
	struct line_pairs *pairs = g_new(struct line_pairs, 1);

	*pairs = (struct line_pairs){ functions, tuples__new(), tuples__new(), tuples__new() };
	for_each_run(run, runs)
		add_run(pairs, run, runs->nr_on[run->side]);
	g_hash_table_foreach(pairs->clues, apply_clue, NULL);
	g_hash_table_foreach(pairs->bodies, match_body, NULL);
	return pairs;
}

void line_pairs__free(struct line_pairs *pairs)
{
	if (!pairs)
		return;
	g_hash_table_unref(pairs->clues);
	g_hash_table_unref(pairs->lines);
	g_hash_table_unref(pairs->bodies);
	g_free(pairs);
}

const struct line_pair *line_pairs__find(struct line_pairs *pairs, const struct run *run,
					 const struct profile_location *location)
{
	struct body *body = body_of(pairs, run, location->innermost);

	return body ? line_of(pairs, body, run->side, location->innermost)->pair : NULL;
}
