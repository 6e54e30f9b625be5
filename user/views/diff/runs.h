/* SPDX-License-Identifier: GPL-2.0 */
/* The recordings on both sides of a comparison, and the events that they have in common. */
#ifndef PL_VIEWS_DIFF_RUNS_H
#define PL_VIEWS_DIFF_RUNS_H

#include "query/balance.h"
#include "query/losses.h"
#include "views/diff/binary_pairs.h"

/* On each side. All are open at once, each with up to three descriptors. */
#define RUNS_MAX 100

extern const char *const side_names[NR_SIDES];

struct run {
	enum side side;
	unsigned int index;		/* among the runs of both sides */
	struct query query;
	struct losses *losses;
	struct balance *balance;	/* if counts are compared */
	struct samples *samples;	/* if samples are compared */
};

/* The old ones come first. */
struct runs {
	struct run all[NR_SIDES * RUNS_MAX];
	unsigned int nr, nr_on[NR_SIDES];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @run is declared */
#define for_each_run(run, runs) \
	for (typeof(&(runs)->all[0]) run = (runs)->all; run < (runs)->all + (runs)->nr; run++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Files that were rotated from one run make one run. */
int runs__open(struct runs *runs, enum side side, const GPtrArray *paths,
	       const struct filter *filter, GError **err);
void runs__close(struct runs *runs);

static inline const struct recording *runs__first(const struct runs *runs, enum side side)
{
	return runs->all[side == OLD ? 0 : runs->nr_on[OLD]].query.rec;
}

/* The mean length of one side's runs, in nanoseconds. */
double runs__duration(const struct runs *runs, enum side side);

/* query__check_strict() for each run. */
int runs__check_strict(const struct runs *runs, GError **err);

/* Events are the same however they are spelt. */
bool is_same_event(const char *a, const char *b);

/* NULL if @run did not count it. */
const struct recorded_event *run__event(const struct run *run, const char *name);

/* The first run that did not count it, or NULL. */
const struct run *runs__lacking(const struct runs *runs, const char *event);

bool runs__share_counter(const struct runs *runs);

/* The event that they all sampled, or NULL. */
const char *runs__sampled_event(const struct runs *runs);

/* "a.db has cycles, samples of cycles; b.db has page-faults", with each set of events once. */
char *runs__describe_events(const struct runs *runs);

#endif
