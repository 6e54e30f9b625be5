// SPDX-License-Identifier: GPL-2.0
#include "query/stack_ends.h"

/* A rarer reason is named, but not explained. */
#define SHARE_EXPLAINED 0.01

enum outcome { COMPLETE, CUT, FAILED, UNVERIFIED, UNKNOWN, NR_OUTCOMES };

static const char *const outcome_names[NR_OUTCOMES] = {
	"complete", "cut", "failed", "unverified", "unknown"
};

static enum outcome outcome_of(enum stack_end end)
{
	switch (end) {
	case STACK_UNKNOWN:
		return UNKNOWN;
	case STACK_COMPLETE:
		return COMPLETE;
	case STACK_UNVERIFIED:
		return UNVERIFIED;
	case STACK_CUT_DEPTH:
	case STACK_CUT_SIZE:
	case STACK_CUT_UNREADABLE:
		return CUT;
	default:
		return FAILED;
	}
}

const char *stack_end__mark(enum stack_end end)
{
	g_autofree char *mark = NULL;

	if (outcome_of(end) != CUT && outcome_of(end) != FAILED)
		return NULL;
	mark = g_strdup_printf("[incomplete: %s]", stack_end_names[end]);
	return g_intern_string(mark);
}

void stack_ends__add(struct stack_ends *ends, struct samples *samples)
{
	const struct profile_sample *sample;

	if (!samples->profile->has_callers)
		return;
	for_each_sample(sample, samples)
		ends->samples[sample->task->stack_end] += sample->count;
}

bool stack_ends__are_doubtful(const struct stack_ends *ends)
{
	for (enum stack_end end = 0; end < NR_STACK_ENDS; end++)
		if (ends->samples[end] && end != STACK_COMPLETE && end != STACK_UNKNOWN)
			return true;
	return false;
}

/* Rounding never makes a part look like all or nothing. */
static double percent(uint64_t part, uint64_t all)
{
	return part == all ? 100 : CLAMP(100.0 * part / all, 0.1, 99.9);
}

static void describe_reasons(const struct stack_ends *ends, uint64_t all, GPtrArray *lines)
{
	g_autoptr(GString) rare = g_string_new(NULL);

	for (enum stack_end end = 0; end < NR_STACK_ENDS; end++) {
		uint64_t part = ends->samples[end];

		if (!part || end == STACK_COMPLETE)
			continue;
		if (part >= SHARE_EXPLAINED * all)
			g_ptr_array_add(lines, g_strdup_printf("  %.1f%% %s: %s", percent(part, all),
							       stack_end_names[end],
							       stack_end_texts[end]));
		else
			g_string_append_printf(rare, "%s%s", rare->len ? ", " : "",
					       stack_end_names[end]);
	}
	if (rare->len)
		g_ptr_array_add(lines, g_strdup_printf("  under %g%% each: %s",
						       100 * SHARE_EXPLAINED, rare->str));
}

void stack_ends__describe(const struct stack_ends *ends, GPtrArray *lines)
{
	g_autoptr(GString) shares = g_string_new(NULL);
	uint64_t sums[NR_OUTCOMES] = {}, all = 0;

	for (enum stack_end end = 0; end < NR_STACK_ENDS; end++) {
		sums[outcome_of(end)] += ends->samples[end];
		all += ends->samples[end];
	}
	if (!all)
		return;
	if (sums[UNKNOWN] == all) {
		g_ptr_array_add(lines, g_strconcat("stacks: ", stack_end_texts[STACK_UNKNOWN], NULL));
		return;
	}
	for (enum outcome outcome = 0; outcome < NR_OUTCOMES; outcome++)
		if (sums[outcome])
			g_string_append_printf(shares, "%s %.1f%% %s", shares->len ? "," : "stacks:",
					       percent(sums[outcome], all), outcome_names[outcome]);
	g_ptr_array_add(lines, g_strdup(shares->str));
	describe_reasons(ends, all, lines);
}

struct json_object *stack_ends__to_json(const struct stack_ends *ends)
{
	struct json_object *json = json_object_new_object();

	for (enum stack_end end = 0; end < NR_STACK_ENDS; end++)
		json_object_object_add(json, stack_end_names[end],
				       json_object_new_uint64(ends->samples[end]));
	return json;
}
