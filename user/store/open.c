// SPDX-License-Identifier: GPL-2.0
/* Opens the files of a recording: all of them, or those that a range of time needs. */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "base/error.h"
#include "store/parts.h"
#include "store/reader.h"
#include "store/writer.h"

/* Each run numbers its threads and files from 1, and each boot its cgroups. */
#define IDS_PER_RUN (UINT64_C(1) << 40)

struct request {
	GPtrArray *files;
	const char *series;		/* the directory or run that @files are all of; or NULL */
	const struct time_range *range;
};

/* Every part is held open, so that --keep cannot take it away in the middle of a report. */
static void allow_many_files(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void set_name(struct recording *rec, const struct request *request)
{
	const char *first = request->series ?: input_at(rec, 0)->name;

	rec->name = request->series || rec->inputs->len == 1 ? g_strdup(first) :
		    g_strdup_printf("%s and %u more", first, rec->inputs->len - 1);
}

/* Without @wanted it opens all files. With it, the first, the last and those for that range. */
static int open_inputs(struct recording *rec, const struct request *request,
		       const struct clock_interval *wanted, GError **err)
{
	const GPtrArray *files = request->files;
	bool skipped = false;

	for (guint i = 0; i < files->len; i++) {
		GError *own = NULL;
		struct input_file *input;

		if (wanted && rec->inputs->len && i + 1 < files->len &&
		    !parts__may_cover(files, i, *wanted)) {
			skipped = true;
			continue;
		}
		input = part__open(files->pdata[i], &own);
		if (own) {
			g_propagate_error(err, own);
			return -1;
		}
		if (!input) {
			rec->removed_parts += !request->series;
			continue;
		}
		input->follows_unopened = skipped;
		skipped = false;
		g_ptr_array_add(rec->inputs, input);
	}
	if (!rec->inputs->len)
		return fail(err, "cannot read %s: %s; --keep may have removed it",
			    (char *)files->pdata[0], g_strerror(ENOENT));
	return 0;
}

/* The result has its intervals, and is not yet ready for anything else. */
static struct recording *open_timeline(const struct request *request,
				       const struct clock_interval *wanted, GError **err)
{
	struct recording *rec __close_recording = recording__new();

	if (open_inputs(rec, request, wanted, err))
		return NULL;
	g_ptr_array_sort(rec->inputs, part__compare);
	set_name(rec, request);
	for (guint i = 1; i < rec->inputs->len; i++)
		if (part__check_order(input_at(rec, i - 1), input_at(rec, i), err))
			return NULL;
	return recording__load_intervals(rec, err) ? NULL : g_steal_pointer(&rec);
}

static int64_t add_saturating(int64_t clock, uint64_t ns)
{
	return ns > (uint64_t)INT64_MAX - clock ? INT64_MAX : (int64_t)(clock + ns);
}

/* What the clock showed during @range, if it was never set. */
static struct clock_interval estimate_clock(const struct recording *rec,
					    const struct time_range *range)
{
	int64_t start = recording__clock(rec, rec->start);

	if (range->kind == RANGE_CLOCK)
		return time_range__on_clock(range, rec->clock);
	if (range->kind == RANGE_LAST)
		return (struct clock_interval){ rec->clock.end - range->length, INT64_MAX };
	return (struct clock_interval){ add_saturating(start, range->from),
					add_saturating(start, range->to) };
}

static bool clock_was_set_back(const struct recording *rec)
{
	for (guint i = 1; i < rec->inputs->len; i++)
		if (strcmp(input_at(rec, i - 1)->name, input_at(rec, i)->name) > 0)
			return true;
	for (guint i = 0; i < rec->intervals->len; i++)
		if (recording__clock_step(rec, i) < 0 ||
		    (i && interval_at(rec, i)->start_offset < interval_at(rec, i - 1)->end_offset))
			return true;
	return false;
}

/* Whether no part that was left unopened can have anything in @range. */
static bool covers(const struct recording *rec, const struct time_range *range)
{
	unsigned int first, last;
	struct span span;

	if (clock_was_set_back(rec) || recording__find_span(rec, range, &span, NULL) || !span.end)
		return false;
	first = span.first ? interval_at(rec, span.first - 1)->input : 0;
	last = span.end < rec->intervals->len ? interval_at(rec, span.end)->input :
						rec->inputs->len - 1;
	for (unsigned int i = first + 1; i <= last; i++)
		if (input_at(rec, i)->follows_unopened)
			return false;
	return true;
}

/*
 * Chooses parts by the times in their names. The first and the last are always opened, since a
 * range may count from either end. Returns NULL if the names cannot be relied on.
 */
static struct recording *open_by_names(const struct request *request)
{
	struct recording *ends __close_recording = NULL, *rec __close_recording = NULL;
	struct clock_interval wanted = {};

	ends = open_timeline(request, &wanted, NULL);
	if (!ends || ends->clock.end <= 0)
		return NULL;
	wanted = estimate_clock(ends, request->range);
	rec = open_timeline(request, &wanted, NULL);
	return rec && covers(rec, request->range) ? g_steal_pointer(&rec) : NULL;
}

/* Closes the files that have nothing in @range. */
static int narrow(struct recording *rec, const struct time_range *range, GError **err)
{
	unsigned int first, last, kept = 0;
	struct span span;

	if (recording__find_span(rec, range, &span, err))
		return -1;
	if (!span.end)
		return 0;
	first = interval_at(rec, span.first)->input;
	last = interval_at(rec, span.end - 1)->input;
	for (guint i = 0; i < rec->intervals->len; i++) {
		struct stored_interval interval = *interval_at(rec, i);

		if (interval.input < first || interval.input > last)
			continue;
		interval.input -= first;
		*interval_at(rec, kept++) = interval;
	}
	g_array_set_size(rec->intervals, kept);
	g_ptr_array_set_size(rec->inputs, last + 1);
	g_ptr_array_remove_range(rec->inputs, 0, first);
	rec->current_input = 0;
	return 0;
}

static int join_runs(struct recording *rec, GError **err)
{
	for (guint i = 1; i < rec->inputs->len; i++) {
		struct input_file *before = input_at(rec, i - 1), *input = input_at(rec, i);
		bool restarted = !part__same_run(before, input);

		if (part__check_settings(before, input, err))
			return -1;
		input->shifts[HOLDS_ID] = before->shifts[HOLDS_ID] + restarted * IDS_PER_RUN;
		input->shifts[HOLDS_CGROUP] = before->shifts[HOLDS_CGROUP] +
					      (restarted && !part__same_boot(before, input)) * IDS_PER_RUN;
	}
	return 0;
}

struct recording *recording__open_range(char *const *paths, const struct time_range *range,
					GError **err)
{
	struct recording *rec __close_recording = NULL;
	bool is_series, has_restart;
	g_autoptr(GPtrArray) files = parts__list(paths, &is_series, err);
	struct request request = { files, .range = range };

	if (!files)
		return NULL;
	if (is_series)
		request.series = paths && *paths ? *paths : DEFAULT_RECORDING;
	if (files->len > 1)
		allow_many_files();
	if (is_series && range->kind != RANGE_ALL)
		rec = open_by_names(&request);
	rec = rec ?: open_timeline(&request, NULL, err);
	if (!rec)
		return NULL;

	has_restart = rec->inputs->len > 1 &&
		      !part__same_run(input_at(rec, 0), input_at(rec, rec->inputs->len - 1));
	if ((is_series || has_restart) && range->kind != RANGE_ALL && narrow(rec, range, err))
		return NULL;
	rec->unread_parts = files->len - rec->removed_parts - rec->inputs->len;
	if (join_runs(rec, err) || recording__load_cgroups(rec, err))
		return NULL;
	return g_steal_pointer(&rec);
}

struct recording *recording__open(char *const *paths, GError **err)
{
	return recording__open_range(paths, &(struct time_range){}, err);
}

char **recording__list_files(char *const *paths)
{
	bool is_series;
	GPtrArray *files = parts__list(paths, &is_series, NULL) ?: g_ptr_array_new();

	g_ptr_array_add(files, NULL);
	return (char **)g_ptr_array_free(files, FALSE);
}
