/* SPDX-License-Identifier: GPL-2.0 */
/* Sums a profile's samples by binary, symbol, instruction or line. It points into the profile. */
#ifndef PL_VIEWS_REPORT_HOTSPOTS_H
#define PL_VIEWS_REPORT_HOTSPOTS_H

#include "store/profile.h"
#include "views/report/report.h"

#define MAX_CALLER_DEPTH 64

struct weight {
	uint64_t samples, period;
};

/* A row, or one of its callers, which are binaries for a binary and else functions. */
struct hotspot {
	const struct profile_binary *binary;	/* one for all paths with its name and identity */
	const struct profile_location *location;	/* the heaviest of those it stands for */
	struct weight self;		/* of a caller: the row's samples that came this way */
	struct weight total;		/* of a row: with those in what it called */
	GPtrArray *callers;		/* the heaviest first; NULL for none */

	/* private */
	uint64_t heaviest;
	const struct profile_sample *last_seen;
};

struct hotspots {
	GPtrArray *rows;		/* sorted */
	struct weight all;		/* that pass the filters of threads and cgroups */
	struct weight filtered;		/* the rest */

	/* private */
	const struct report_options *opts;
	GHashTable *binaries, *names, *spots, *lines;
};

/* Finds a mistake in --sort. */
int hotspots__check(const struct report_options *opts, GError **err);

struct hotspots *hotspots__new(const struct profile *profile, const struct report_options *opts);
void hotspots__free(struct hotspots *hotspots);

/* Whether another binary among the samples has the same name. */
bool hotspots__is_ambiguous(const struct hotspots *hotspots, const struct profile_binary *binary);

#endif
