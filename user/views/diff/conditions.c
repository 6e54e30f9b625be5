// SPDX-License-Identifier: GPL-2.0
/* Notes on the conditions of the runs that could also explain a difference. */
#include <math.h>
#include <string.h>

#include "query/caveats.h"
#include "views/diff/internal.h"

#define DURATION_TOLERANCE 0.05

static void note_difference(struct diff *diff, const char *key, const char *what)
{
	const struct recording *first = diff->runs.all[0].query.rec;
	const char *value = recording__meta(first, key);

	for_each_run(run, &diff->runs) {
		const char *other = recording__meta(run->query.rec, key);

		if (!value || !other || !strcmp(value, other))
			continue;
		add_sentence(diff->notes, "%s differs: %s in %s, %s in %s", what, value,
			     recording__name(first), other, recording__name(run->query.rec));
		return;
	}
}

static int note_caveats(struct diff *diff, const struct run *run, GError **err)
{
	const char *status = recording__meta(run->query.rec, "exit_status");
	const char *name = recording__name(run->query.rec);
	struct caveats caveats __release_caveats = {};

	if (caveats__init(&caveats, run->query.rec, run->query.span, run->balance, err))
		return -1;
	for (guint i = 0; i < caveats.lines->len; i++)
		add_sentence(diff->notes, "%s: %s", name, (char *)caveats.lines->pdata[i]);
	if (status && strcmp(status, "0"))
		add_sentence(diff->notes, "%s: its command exited with %s", name, status);
	return 0;
}

/* The length of a command's run is part of its result. In other runs it scales every amount. */
static void note_durations(struct diff *diff)
{
	double old = runs__duration(&diff->runs, OLD), new = runs__duration(&diff->runs, NEW);

	if (!recording__meta(diff->runs.all[0].query.rec, "exit_status") &&
	    fabs(new - old) > DURATION_TOLERANCE * old)
		add_sentence(diff->notes, "amounts are not scaled to time, and the runs last %.3f s and then %.3f s; --time can cut them alike",
			     old / 1e9, new / 1e9);
}

int diff__note_conditions(struct diff *diff, GError **err)
{
	note_difference(diff, "scope", "what was followed");
	note_difference(diff, "arch", "the architecture");
	note_difference(diff, "kernel", "the kernel");
	note_difference(diff, "nr_cpus", "the number of CPUs");
	note_durations(diff);
	for_each_run(run, &diff->runs)
		if (note_caveats(diff, run, err))
			return -1;
	return 0;
}
