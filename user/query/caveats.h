/* SPDX-License-Identifier: GPL-2.0 */
/* Why the figures of a span may be short, for a view that has no balance to show it. */
#ifndef PL_QUERY_CAVEATS_H
#define PL_QUERY_CAVEATS_H

#include "query/balance.h"
#include "store/recording.h"

struct caveats {
	GPtrArray *lines;	/* sentences, in valid UTF-8 */
	bool in_span;		/* these intervals lost something themselves */
	bool any;		/* they or the recording did: what --strict fails for */
};

/* Without @balance, that of the span, it cannot tell whether the counts add up. */
int caveats__init(struct caveats *caveats, struct recording *rec, struct span span,
		  const struct balance *balance, GError **err);
void caveats__release(struct caveats *caveats);

#define __release_caveats __attribute__((cleanup(caveats__release)))

/* Fails if @strict, and there are any. */
int caveats__judge(const struct caveats *caveats, bool strict, GError **err);

#endif
