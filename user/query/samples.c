// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "query/samples.h"

static bool passes_task(const struct samples *samples, const struct profile_sample *sample)
{
	return samples->passing_tasks[sample->task->index];
}

bool samples__passes_function(struct samples *samples, const struct profile_location *location)
{
	const struct filter *filter = samples->query.filter;
	void *passes;

	if (!filter__has_code(filter))
		return true;
	if (!location->symbol)
		return filter__passes_code(filter, location);
	if (!g_hash_table_lookup_extended(samples->passing_symbols, location->symbol, NULL, &passes)) {
		passes = GINT_TO_POINTER(filter__passes_code(filter, location));
		g_hash_table_insert(samples->passing_symbols, (void *)location->symbol, passes);
	}
	return passes;
}

bool samples__passes_code(struct samples *samples, const struct profile_location *location)
{
	for (location = location->innermost; location; location = location->inlined_into) {
		if (samples__passes_function(samples, location))
			return true;
		if (samples->query.filter->splits_inlined)
			break;
	}
	return false;
}

bool samples__next(struct samples *samples, struct sample_cursor *cursor)
{
	const GArray *all = samples->profile->samples;

	while (cursor->next < all->len) {
		const struct profile_sample *sample = profile__sample(samples->profile, cursor->next++);

		cursor->sample = sample;
		if (passes_task(samples, sample) &&
		    (cursor->any_code || samples__passes_code(samples, sample->frame->location)))
			return true;
	}
	return false;
}

int samples__select(struct samples *samples, struct span span, GError **err)
{
	const GPtrArray *tasks = samples->profile->tasks;
	const GArray *all = samples->profile->samples;

	samples->query.span = span;
	samples->all = (struct weight){};
	samples->of_tasks = (struct weight){};
	samples->selected = (struct weight){};
	if (profile__select(samples->profile, span, err))
		return -1;

	samples->passing_tasks = g_renew(bool, samples->passing_tasks, tasks->len);
	for (guint i = 0; i < tasks->len; i++) {
		const struct profile_task *task = tasks->pdata[i];

		samples->passing_tasks[i] = filter__passes_task(samples->query.filter, &task->thread,
								task->cgroup);
	}
	for (guint i = 0; i < all->len; i++) {
		const struct profile_sample *sample = profile__sample(samples->profile, i);

		weight__add(&samples->all, sample);
		if (!passes_task(samples, sample))
			continue;
		weight__add(&samples->of_tasks, sample);
		if (samples__passes_code(samples, sample->frame->location))
			weight__add(&samples->selected, sample);
	}
	return 0;
}

struct samples *samples__new(const struct query *query, GError **err)
{
	struct profile *profile;
	struct samples *samples;

	if (query__uses_cpus(query))
		return fail_null(err, "samples are not kept for each CPU; to sample only some CPUs, record with -C");
	profile = profile__load(query->rec, query->filter->profile, (struct span){}, err);
	if (!profile)
		return NULL;
	samples = g_new(struct samples, 1);
	*samples = (struct samples){
		.query = *query,
		.profile = profile,
		.functions = functions__new(query->filter->splits_inlined),
		.passing_symbols = g_hash_table_new(NULL, NULL),
	};
	if (samples__select(samples, query->span, err))
		g_clear_pointer(&samples, samples__free);
	else
		profile__trim(profile);
	return samples;
}

void samples__free(struct samples *samples)
{
	if (!samples)
		return;
	g_hash_table_unref(samples->passing_symbols);
	g_free(samples->passing_tasks);
	functions__free(samples->functions);
	profile__free(samples->profile);
	g_free(samples);
}

/* The set of names that several binaries have. */
static GHashTable *repeated_names(const GPtrArray *index)
{
	GHashTable *names = g_hash_table_new(NULL, NULL);

	for (guint i = 1; i < index->len; i++) {
		const struct function *a = index->pdata[i - 1], *b = index->pdata[i];

		if (a->symbol->name == b->symbol->name && a->binary != b->binary)
			g_hash_table_add(names, (char *)a->symbol->name);
	}
	return names;
}

/* @seen maps a process and a name to the first function of that name in it. */
static void note_name(GHashTable *seen, uint64_t process, struct function *function)
{
	struct function **first = tuples__intern(seen, TUPLE(process, WORD(function->symbol->name)),
						 &function, sizeof(void *));

	/* Two builds under one name gain nothing from having it in their labels. */
	if ((*first)->binary->name != function->binary->name) {
		(*first)->shares_name = true;
		function->shares_name = true;
	}
}

/*
 * Nearly every program has a "main", and its process tells it from the others. Only functions that
 * meet in one process need their binaries in their labels.
 */
void samples__find_shared_names(struct samples *samples)
{
	g_autoptr(GHashTable) names =
		repeated_names(functions__index(samples->functions, samples->profile));
	/* For each location, 1 more than the last process in which it was checked. */
	g_autofree uint64_t *checked = g_new0(uint64_t, samples->profile->nr_locations);
	g_autoptr(GHashTable) seen = tuples__new();
	const GArray *all = samples->profile->samples;

	for (guint i = 0; g_hash_table_size(names) && i < all->len; i++) {
		const struct profile_sample *sample = profile__sample(samples->profile, i);
		uint64_t process = sample->task->thread.process;

		for (const struct profile_frame *frame = sample->frame; frame; frame = frame->caller) {
			const struct profile_location *at = frame->location;

			if (checked[at->index] == process + 1)
				continue;
			checked[at->index] = process + 1;
			/* A header's functions are inlined into many binaries, and are the same. */
			if (at->symbol && g_hash_table_contains(names, at->symbol->name))
				note_name(seen, process, samples__function(samples, at));
		}
	}
}
