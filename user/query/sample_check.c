// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "query/aggregate.h"
#include "query/sample_check.h"
#include "query/stack_ends.h"

/* A shortfall is clear if it is this part of what was counted, and this far beyond chance. */
#define SHORTFALL_MIN	0.1
#define DEVIATIONS_MIN	4
/* A thread name is checked only if it has this part of all that was counted. */
#define SHARE_MIN	0.01

/* A precise event, such as "cycles:pp", counts what the plain one does. */
static char *without_precision(const char *event)
{
	const char *modifiers = strrchr(event, ':');

	if (modifiers && !modifiers[1 + strspn(modifiers + 1, "pP")])
		return g_strndup(event, modifiers - event);
	return g_strdup(event);
}

static struct sampled_amount *amount_of(struct sample_check *check, const char *comm)
{
	struct sampled_amount *amount = g_hash_table_lookup(check->comms, comm__label(comm));

	if (!amount) {
		amount = g_new0(struct sampled_amount, 1);
		g_hash_table_insert(check->comms, g_strdup(comm__label(comm)), amount);
	}
	return amount;
}

/* Without an @event, it adds the time on a CPU. */
static int add_counts(struct sample_check *check, const struct query *query,
		      const struct recorded_event *event, GError **err)
{
	struct query by_comm = query__with_keys(query, BY_COMM);
	struct aggregate *agg __free_aggregate = aggregate__new(&by_comm, err);

	if (!agg)
		return -1;
	for (size_t i = 0; i < aggregate__nr_rows(agg); i++) {
		const struct row *row = aggregate__row(agg, i);
		struct estimate estimate = { .count = row->values[VALUE_ON_CPU], .counted = true };

		if (event)
			estimate = recorded_event__estimate(event, row->values);
		if (!estimate.counted)
			continue;
		amount_of(check, row->key.comm)->counted += estimate.count;
		check->total.counted += estimate.count;
	}
	return 0;
}

static GHashTable *new_comms(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static double nominal_period(const struct samples *samples)
{
	const struct profile *profile = samples->profile;

	if (profile->frequency)
		return profile->is_time ? (double)NSEC_PER_SEC / profile->frequency : 0;
	return g_ascii_strtod(recording__meta(samples->query.rec, META_SAMPLE_PERIOD) ?: "", NULL);
}

int sample_check__add(struct sample_check *check, struct samples *samples, GError **err)
{
	g_autofree char *name = without_precision(samples->profile->event);
	bool is_clock = !strcmp(name, "cpu-clock") || !strcmp(name, "task-clock");
	const struct recorded_event *event = NULL;
	const struct profile_sample *sample;

	/* The count of "cpu-clock:u" is the whole time, because the kernel ignores the modifier. */
	if (!samples->profile->is_time)
		event = counter_set__find(recording__counters(samples->query.rec), name);
	if (!event && !is_clock)
		return 0;

	check->event = g_intern_string(name);
	check->period = nominal_period(samples);
	check->comms = check->comms ?: new_comms();
	for_each_sample_of_tasks(sample, samples) {
		weight__add(&amount_of(check, sample->task->thread.comm)->sampled, sample);
		weight__add(&check->total.sampled, sample);
	}
	return add_counts(check, &samples->query, event, err);
}

void sample_check__release(struct sample_check *check)
{
	g_clear_pointer(&check->comms, g_hash_table_unref);
}

static double shortfall(const struct sampled_amount *amount)
{
	return amount->counted - amount->sampled.period;
}

/* If samples fall at random, the variance of their number equals the number to be expected. */
static bool is_short(const struct sample_check *check, const struct sampled_amount *amount)
{
	const struct weight *known = amount->sampled.samples ? &amount->sampled :
							       &check->total.sampled;
	double period = known->samples ? (double)known->period / known->samples : check->period;

	return period && shortfall(amount) > SHORTFALL_MIN * amount->counted &&
	       shortfall(amount) > DEVIATIONS_MIN * sqrt(amount->counted * period);
}

bool sample_check__falls_short(const struct sample_check *check)
{
	return is_short(check, &check->total);
}

/* The thread name that lacks the most, or NULL. */
static const char *worst_comm(const struct sample_check *check)
{
	struct sampled_amount *amount;
	const char *comm, *worst = NULL;
	GHashTableIter iter;
	double most = 0;

	g_hash_table_iter_init(&iter, check->comms);
	while (g_hash_table_iter_next(&iter, (void **)&comm, (void **)&amount)) {
		if (amount->counted < SHARE_MIN * check->total.counted || !is_short(check, amount) ||
		    shortfall(amount) <= most)
			continue;
		most = shortfall(amount);
		worst = comm;
	}
	return worst;
}

static void append_amount(GString *text, const struct sampled_amount *amount, const char *event)
{
	g_string_append_printf(text, "%.0f%% of the %s counted",
			       100 * amount->sampled.period / amount->counted, event);
	if (event_name__is_time(event))
		g_string_append_printf(text, " (%.1f of %.1f ms)", amount->sampled.period / 1e6,
				       amount->counted / 1e6);
	else
		g_string_append_printf(text, " (%.0f of %.0f)", (double)amount->sampled.period,
				       amount->counted);
}

char *sample_check__describe(const struct sample_check *check)
{
	const char *comm = check->event ? worst_comm(check) : NULL;
	const struct sampled_amount *own = comm ? g_hash_table_lookup(check->comms, comm) : NULL;
	GString *text = g_string_new(NULL);

	if (sample_check__falls_short(check)) {
		g_string_append(text, "the samples cover only ");
		append_amount(text, &check->total, check->event);
		if (own && g_hash_table_size(check->comms) > 1)
			g_string_append_printf(text, ", and %.0f%% in %s",
					       100 * own->sampled.period / own->counted, comm);
	} else if (own) {
		g_string_printf(text, "the samples of %s cover only ", comm);
		append_amount(text, own, check->event);
	} else {
		return g_string_free(text, TRUE);
	}
	g_string_append(text, "; the rest may be in any code");
	return g_string_free(text, FALSE);
}

int samples__add_caveats(struct samples *samples, GPtrArray *lines, GError **err)
{
	struct sample_check check __release_sample_check = {};
	struct stack_ends ends = {};
	char *sentence;

	stack_ends__add(&ends, samples);
	if (stack_ends__are_doubtful(&ends))
		stack_ends__describe(&ends, lines);
	if (sample_check__add(&check, samples, err))
		return -1;
	sentence = sample_check__describe(&check);
	if (sentence)
		g_ptr_array_add(lines, sentence);
	return 0;
}

int samples__time_scale(struct samples *samples, double *scale, GError **err)
{
	g_autofree char *name = without_precision(samples->profile->event);
	struct sample_check check __release_sample_check = { .comms = new_comms() };

	*scale = samples->profile->is_time;
	if (!g_str_has_suffix(name, "cycles") || !samples->of_tasks.period)
		return 0;
	if (add_counts(&check, &samples->query, NULL, err))
		return -1;
	*scale = check.total.counted / samples->of_tasks.period;
	return 0;
}
