/* SPDX-License-Identifier: GPL-2.0 */
/* The reasons why the figures of a span may be incomplete, and the one rule for --strict. */
#ifndef PL_QUERY_CAVEATS_H
#define PL_QUERY_CAVEATS_H

#include "query/balance.h"
#include "query/query.h"

struct caveats {
	GPtrArray *lines;	/* sentences, in valid UTF-8 */
	bool in_span;		/* these intervals lost something themselves */
	bool any;		/* they or the recording did */
};

/* @balance is the span's. If it is NULL, unattributed counts and a wrong total go unnoticed. */
int caveats__init(struct caveats *caveats, struct recording *rec, struct span span,
		  const struct balance *balance, GError **err);
void caveats__release(struct caveats *caveats);

#define __release_caveats __attribute__((cleanup(caveats__release)))

/*
 * What --strict means in every view. Fails, with the reasons, if the query's span lost anything, has
 * unattributed counts or does not balance. It reads the counts itself if @balance is NULL.
 */
int query__check_strict(const struct query *query, const struct balance *balance, GError **err);

#endif
