/* SPDX-License-Identifier: GPL-2.0 */
/* The samples of a query's span, with its filter applied. */
#ifndef PL_QUERY_SAMPLES_H
#define PL_QUERY_SAMPLES_H

#include "query/functions.h"
#include "query/query.h"

struct weight {
	uint64_t samples;
	uint64_t period;	/* the events that they stand for */
};

static inline void weight__add(struct weight *weight, const struct profile_sample *sample)
{
	weight->samples += sample->count;
	weight->period += sample->period;
}

struct samples {
	struct query query;
	struct profile *profile;
	struct functions *functions;

	struct weight all;
	struct weight of_tasks;		/* of the threads and cgroups that pass the filter */
	struct weight selected;		/* those of them whose innermost frame passes it too */

	/* private */
	GHashTable *passing_symbols;
	bool *passing_tasks;		/* by a task's index */
};

/* Fails if the recording has none. The query's filter and recording must outlive the result. */
struct samples *samples__new(const struct query *query, GError **err);
void samples__free(struct samples *samples);

#define __free_samples __attribute__((cleanup(samples__cleanup)))
static inline void samples__cleanup(struct samples **samples)
{
	samples__free(*samples);
}

/* Moves to another span, without reading the binaries, symbols and stacks again. */
int samples__select(struct samples *samples, struct span span, GError **err);

/* Whether the filter passes this very function, whatever it is inlined into. */
bool samples__passes_function(struct samples *samples, const struct profile_location *location);

/* Whether it passes a function that this instruction is in; with --inline, the innermost. */
bool samples__passes_code(struct samples *samples, const struct profile_location *location);

/* The location that names the row of @sample. */
static inline const struct profile_location *samples__place(const struct samples *samples,
							    const struct profile_sample *sample)
{
	const struct profile_location *location = sample->frame->location;

	return samples->query.filter->splits_inlined ? location->innermost : location;
}

static inline struct function *samples__function(struct samples *samples,
						 const struct profile_location *location)
{
	return functions__find(samples->functions, location);
}

/* Prepares the functions for function__label(). The filter does not change the labels. */
void samples__find_shared_names(struct samples *samples);

/* For the two macros below. */
struct sample_cursor {
	const struct profile_sample *sample;
	guint next;
	bool any_code;
};

bool samples__next(struct samples *samples, struct sample_cursor *cursor);

/* Sets @pos to each sample that @selected counts, oldest first. */
#define for_each_sample(pos, samples) \
	for (struct sample_cursor at_ = {}; samples__next(samples, &at_) && ((pos) = at_.sample);)

/* The same for those that @of_tasks counts. */
#define for_each_sample_of_tasks(pos, samples) \
	for (struct sample_cursor at_ = { .any_code = true }; \
	     samples__next(samples, &at_) && ((pos) = at_.sample);)

#endif
