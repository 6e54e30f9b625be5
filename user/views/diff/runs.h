/* SPDX-License-Identifier: GPL-2.0 */
/* The recordings on both sides of a comparison. */
#ifndef PL_VIEWS_DIFF_RUNS_H
#define PL_VIEWS_DIFF_RUNS_H

#include "query/balance.h"
#include "query/losses.h"
#include "views/diff/pairing.h"

/* On each side. All are open at once, each with up to three descriptors. */
#define RUNS_MAX 100

extern const char *const side_names[NR_SIDES];

struct run {
	enum side side;
	unsigned int index;		/* among the runs of both sides */
	struct recording *rec;
	struct span span;
	struct losses *losses;
	struct balance *balance;	/* if counts are compared */
	struct profile *profile;	/* if samples are compared */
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

/* Files that were rotated from one run make one run. @from and @to are as a report's. */
int runs__open(struct runs *runs, enum side side, const GPtrArray *paths, uint64_t from,
	       uint64_t to, GError **err);
void runs__close(struct runs *runs);

static inline const struct recording *runs__first(const struct runs *runs, enum side side)
{
	return runs->all[side == OLD ? 0 : runs->nr_on[OLD]].rec;
}

/* The mean length of one side's runs, in nanoseconds. */
double runs__duration(const struct runs *runs, enum side side);

#endif
