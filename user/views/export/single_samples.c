// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/error.h"
#include "views/export/single_samples.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The samples of one thread in one interval, which are spread evenly over @during. */
struct cursor {
	const struct profile_sample **sum;
	uint64_t done_of_sum, done, total;
	struct interval during;
	uint64_t time;		/* of the next one */
};

struct samples *single_samples__load(struct export *export, GError **err)
{
	struct samples *samples __free_samples = samples__new(&export->query, err);

	if (!samples)
		return NULL;
	if (samples->selected.samples > SINGLE_SAMPLES_MAX)
		return fail_null(err, "%" PRIu64 " samples are more than the %d that this format takes; narrow them with --time",
				 samples->selected.samples, SINGLE_SAMPLES_MAX);
	if (!samples->selected.samples)
		export__remark(export, samples->all.samples ? "no sample matches the filters" :
							      "nothing was sampled");
	samples__find_shared_names(samples);
	export__remark(export, "estimated: the time of each sample, as a recording keeps only its interval");
	return g_steal_pointer(&samples);
}

/* The ids of processes rise with time, so those that had one pid come in their order. */
static int by_thread(const void *left, const void *right)
{
	const struct thread *a = &(*(const struct profile_sample **)left)->task->thread;
	const struct thread *b = &(*(const struct profile_sample **)right)->task->thread;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->process, b->process) ?: COMPARE(a->id, b->id);
}

static int by_time(const void *left, const void *right, void *unused)
{
	const struct cursor *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->sum, b->sum);
}

static uint64_t part_way(struct interval interval, double fraction)
{
	return interval.start + (uint64_t)((interval.end - interval.start) * fraction);
}

static void set_time(struct cursor *cursor)
{
	cursor->time = part_way(cursor->during, (cursor->done + 0.5) / cursor->total);
}

/* The length of the run at the start of @sums in which @field of the thread is the same. */
#define run_length(sums, nr, field) ({						\
	size_t len_ = 1;							\
										\
	while (len_ < (nr) && (sums)[len_]->task->thread.field == (sums)[0]->task->thread.field) \
		len_++;								\
	len_;									\
})

static uint64_t count_samples(const struct profile_sample **sums, size_t nr)
{
	uint64_t count = 0;

	for (size_t i = 0; i < nr; i++)
		count += sums[i]->count;
	return count;
}

static void add_threads(GSequence *cursors, const struct profile_sample **sums, size_t nr,
			struct interval during)
{
	for (size_t len; nr; sums += len, nr -= len) {
		struct cursor *cursor = g_new(struct cursor, 1);

		len = run_length(sums, nr, id);
		*cursor = (struct cursor){ sums, .total = count_samples(sums, len), .during = during };
		set_time(cursor);
		g_sequence_insert_sorted(cursors, cursor, by_time, NULL);
	}
}

/* Programs that had one pid, through exec or reuse, share the interval and must not overlap. */
static void add_pid(GSequence *cursors, const struct profile_sample **sums, size_t nr,
		    struct interval interval)
{
	double total = count_samples(sums, nr), done = 0;

	for (size_t len; nr; sums += len, nr -= len) {
		struct interval during = { .start = part_way(interval, done / total) };

		len = run_length(sums, nr, process);
		done += count_samples(sums, len);
		during.end = part_way(interval, done / total);
		add_threads(cursors, sums, len, during);
	}
}

static struct single_sample take_sample(GSequenceIter *first, size_t interval)
{
	struct cursor *cursor = g_sequence_get(first);
	const struct profile_sample *sum = *cursor->sum;
	struct single_sample sample = { sum, cursor->time, sum->period / sum->count, interval };

	sample.period += cursor->done_of_sum < sum->period % sum->count;
	if (++cursor->done_of_sum == sum->count) {
		cursor->sum++;
		cursor->done_of_sum = 0;
	}
	if (++cursor->done == cursor->total) {
		g_sequence_remove(first);
	} else {
		set_time(cursor);
		g_sequence_sort_changed(first, by_time, NULL);
	}
	return sample;
}

static void each_of_interval(struct samples *samples, size_t interval, FILE *out,
			     void (*fn)(const struct single_sample *sample, void *arg), void *arg)
{
	g_autoptr(GSequence) cursors = g_sequence_new(g_free);
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	const struct profile_sample *sum, **sums;

	for_each_sample(sum, samples)
		if (sum->count)
			g_ptr_array_add(all, (void *)sum);
	g_ptr_array_sort(all, by_thread);
	sums = (const struct profile_sample **)all->pdata;
	for (size_t i = 0, len; i < all->len; i += len) {
		len = run_length(sums + i, all->len - i, pid);
		add_pid(cursors, sums + i, len, recording__interval(samples->query.rec, interval));
	}

	while (!g_sequence_is_empty(cursors) && !ferror(out)) {
		struct single_sample sample = take_sample(g_sequence_get_begin_iter(cursors), interval);

		fn(&sample, arg);
	}
}

int single_samples__each(struct samples *samples, const struct export *export,
			 void (*fn)(const struct single_sample *sample, void *arg), void *arg,
			 GError **err)
{
	struct span span = export->query.span;

	for (size_t i = span.first; i < span.end && !ferror(export->out); i++) {
		if (samples__select(samples, (struct span){ i, i + 1 }, err))
			return -1;
		each_of_interval(samples, i, export->out, fn, arg);
	}
	return 0;
}
