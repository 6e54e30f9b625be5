// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "views/diff/internal.h"
#include "views/diff/words.h"

const char *const diff_by_names[] = { "cgroup", "comm", "binary", "symbol", "symoff" };
const char *const measure_kind_names[] = { "counter", "metric", "samples" };
const char *const verdict_names[] = { NULL, "same", "unclear", "more", "less" };
const char *const code_fate_names[] = { NULL, "same", "moved", "changed", "unknown" };

const char *diff_row__status(const struct diff_row *row)
{
	if (diff_row__is_paired(row))
		return "both";
	return row->side[NEW].present ? "new" : "vanished";
}

char *diff_measure__title(const struct diff_measure *measure)
{
	const char *unit = measure->is_time ? "ms" : measure->unit;
	g_autofree char *in = unit ? g_strdup_printf(" (%s)", unit) : NULL;

	if (measure->kind == MEASURE_SAMPLES)
		return g_strconcat("sampled ", measure->event, in, NULL);
	return g_strconcat(measure->name, in, NULL);
}

static void mark_code(GPtrArray *marks, const struct diff_key *key, enum diff_by by)
{
	const struct profile_binary *old = key->binary->binary[OLD], *new = key->binary->binary[NEW];

	if (by == DIFF_BINARY && old && new && strcmp(old->name, new->name))
		add_sentence(marks, "was %s", old->name);
	if (by == DIFF_SYMBOL && key->code == CODE_CHANGED)
		add_sentence(marks, "code changed");
	if (by != DIFF_SYMOFF)
		return;
	if (key->code == CODE_MOVED)
		add_sentence(marks, "moved");
	else if (key->code == CODE_CHANGED)
		add_sentence(marks, "code changed: compared as a whole");
	else if (!key->location)
		add_sentence(marks, "code may differ: compared as a whole");
}

char *diff_row__marks(const struct diff_row *row, enum diff_by by)
{
	g_autoptr(GPtrArray) marks = g_ptr_array_new_with_free_func(g_free);

	if (row->failed)
		add_sentence(marks, "FAILED");
	if (!diff_row__is_paired(row))
		add_sentence(marks, "%s", diff_row__status(row));
	if (row->estimated)
		add_sentence(marks, "estimated");
	if (row->key && row->key->binary)
		mark_code(marks, row->key, by);
	g_ptr_array_add(marks, NULL);
	return g_strjoinv(", ", (char **)marks->pdata);
}

char *diff_key__source(const struct diff_key *key)
{
	g_autofree char *file = NULL;

	if (!key || !key->location || !key->location->source)
		return NULL;
	file = g_path_get_basename(key->location->source);
	return g_strdup_printf("%s:%u", file, key->location->line);
}

static void explain_side(const struct runs *runs, enum side side, GPtrArray *lines)
{
	const char *first = recording__name(runs__first(runs, side));
	double seconds = runs__duration(runs, side) / 1e9;

	if (runs->nr_on[side] == 1)
		add_sentence(lines, "%s: %s, %.3f s", side_names[side], first, seconds);
	else
		add_sentence(lines, "%s: the mean of %s and %u more, %.3f s each", side_names[side],
			     first, runs->nr_on[side] - 1, seconds);
}

void diff__explain(const struct diff *diff, GPtrArray *lines)
{
	explain_side(&diff->runs, OLD, lines);
	explain_side(&diff->runs, NEW, lines);
	if (diff->by == DIFF_CGROUP)
		add_sentence(lines, "a cgroup's amounts include its descendants'");
	if (diff->samples)
		add_sentence(lines, "sampled amounts are estimates, from #old and #new samples");
	if (diff__has_repeats(diff))
		add_sentence(lines, "low and high bound each change with 95%% confidence; verdicts also allow for the number of rows");
	else
		add_sentence(lines, "one pair of runs cannot tell a change from noise; repeat them with 'record --repeat'");
}
