/* SPDX-License-Identifier: GPL-2.0 */
/* What was lost or left unmeasured in a span of a recording. */
#ifndef PL_QUERY_LOSSES_H
#define PL_QUERY_LOSSES_H

#include "output/listing.h"
#include "query/timeline_breaks.h"

/* One kind of loss on one CPU, over intervals that follow one another. */
struct gap {
	int cpu;
	enum loss_kind kind;
	uint64_t amount;
	struct span span;
	int64_t start, end;	/* of those intervals, from the start of the recording */
};

struct losses {
	uint64_t amounts[NR_LOSS_KINDS];
	GArray *gaps;
	struct timeline_breaks *breaks;
	struct recording_state state;
	char **warnings;	/* what the collector said at the start; these are no losses */
};

struct losses *losses__new(struct recording *rec, struct span span, GError **err);
void losses__free(struct losses *losses);

/* That a recording is still being written is no loss. */
bool losses__any(const struct losses *losses);

struct json_object *losses__to_json(const struct losses *losses);

/* Appends a sentence for each loss; free them with g_free(). */
void losses__describe(const struct losses *losses, GPtrArray *lines);

/* After the rows: says what was lost under a table, in JSON's "lost", or on stderr beside CSV. */
void losses__add_to_listing(const struct losses *losses, struct listing *listing);

#endif
