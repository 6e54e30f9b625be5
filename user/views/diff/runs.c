// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "output/progress.h"
#include "views/diff/runs.h"

const char *const side_names[NR_SIDES] = { "old", "new" };

/* Returns a NULL-terminated array of paths for each run. */
static GPtrArray *group_by_run(const GPtrArray *paths, GError **err)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < paths->len; i++) {
		char *path = paths->pdata[i];
		struct recording *rec __close_recording = recording__open((char *[]){ path, NULL }, err);
		const char *id;
		GPtrArray *parts;

		if (!rec)
			return NULL;
		id = recording__meta(rec, "run_id") ?: path;
		parts = g_hash_table_lookup(by_id, id);
		if (!parts) {
			parts = g_ptr_array_new();
			g_ptr_array_add(parts, NULL);
			g_ptr_array_add(runs, parts);
			g_hash_table_insert(by_id, g_strdup(id), parts);
		}
		g_ptr_array_insert(parts, parts->len - 1, path);
	}
	return g_steal_pointer(&runs);
}

static int open_run(struct run *run, char *const *paths, uint64_t from, uint64_t to, GError **err)
{
	run->rec = recording__open(paths, err);
	if (!run->rec)
		return -1;
	recording__on_progress(run->rec, progress__show, "reading");

	run->span = recording__whole(run->rec);
	if (!run->span.end)
		return fail(err, "%s has no whole interval to compare; record it again",
			    recording__name(run->rec));
	if (from || to)
		run->span = recording__span(run->rec, from, to ?: UINT64_MAX);
	if (run->span.first == run->span.end)
		return fail(err, "--time: %s has nothing then; it is %.3f s long",
			    recording__name(run->rec),
			    recording__duration(run->rec, recording__whole(run->rec)) / 1e9);

	run->losses = losses__new(run->rec, run->span, err);
	return run->losses ? 0 : -1;
}

int runs__open(struct runs *runs, enum side side, const GPtrArray *paths, uint64_t from,
	       uint64_t to, GError **err)
{
	g_autoptr(GPtrArray) groups = group_by_run(paths, err);

	if (!groups)
		return -1;
	if (groups->len > RUNS_MAX)
		return fail(err, "--%s has %u runs; give at most %d", side_names[side], groups->len,
			    RUNS_MAX);
	for (guint i = 0; i < groups->len; i++) {
		const GPtrArray *parts = groups->pdata[i];
		struct run *run = &runs->all[runs->nr];

		*run = (struct run){ .side = side, .index = runs->nr++ };
		runs->nr_on[side]++;
		if (open_run(run, (char **)parts->pdata, from, to, err))
			return -1;
	}
	return 0;
}

void runs__close(struct runs *runs)
{
	for_each_run(run, runs) {
		profile__free(run->profile);
		g_free(run->balance);
		g_clear_pointer(&run->losses, losses__free);
		recording__close(run->rec);
	}
}

double runs__duration(const struct runs *runs, enum side side)
{
	double sum = 0;

	for_each_run(run, runs)
		if (run->side == side)
			sum += recording__duration(run->rec, run->span);
	return sum / runs->nr_on[side];
}
